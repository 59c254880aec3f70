#pragma once

#include <cstddef>
#include <cstdint>

#include "base/ref.h"
#include "base/shared_bytes.h"
#include "tensor/dtype.h"

namespace tailrace {

// Keeps a tensor's elements alive. Subclass it to lend foreign memory to a tensor.
class Buffer : public RefCounted {
 public:
  enum class Kind {
    kOwned,      // Ours: a sole owner may overwrite it.
    kImmutable,  // A mapped file or a graph's bytes: nobody writes it.
    kForeign,    // A caller's: we never write it, but the caller may, between calls.
  };

  // The header and the 64-byte-aligned elements share one block. Strings and objects start
  // empty; plain elements start uninitialised.
  static Ref<Buffer> Allocate(DType dtype, int64_t count);
  static Ref<Buffer> Over(SharedBytes bytes);

  void* data() const { return data_; }
  Kind kind() const { return kind_; }
  // For a sole owner that is about to let a caller write to the elements.
  void MarkForeign() { kind_ = Kind::kForeign; }

 protected:
  Buffer(Kind kind, const void* data) : kind_(kind), data_(const_cast<void*>(data)) {}

 private:
  Kind kind_;
  void* data_;
};

}  // namespace tailrace
