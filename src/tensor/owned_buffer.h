// What Buffer::Allocate makes, for the callers that inline it.
#pragma once

#include "base/free_lists.h"
#include "tensor/buffer.h"

namespace tailrace {

// A header, followed in the same block by plain elements.
class OwnedBuffer : public Buffer {
 public:
  // T is this class or one derived from it.
  template <class T = OwnedBuffer>
  [[gnu::always_inline]] static Ref<Buffer> Make(size_t bytes) {
    static_assert(sizeof(T) <= kAlignment);
    return Ref<Buffer>::Adopt(new (FreeLists::Allocate(kAlignment + bytes)) T(bytes));
  }

 protected:
  explicit OwnedBuffer(size_t bytes)
      : Buffer(Kind::kOwned, reinterpret_cast<char*>(this) + kAlignment), bytes_(bytes) {}
  void Destroy() const override;

  size_t bytes_;
};

}  // namespace tailrace
