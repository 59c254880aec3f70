// Hash tables from integer or string keys to values of any dtype.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "tensor/tensor.h"

namespace tailrace {

// Callers check that dtypes and shapes fit the table. Any thread may call any method.
class LookupTable : public Object {
 public:
  static constexpr std::string_view kKind = "lookup table";

  struct Layout {
    DType key_dtype;
    DType value_dtype;
    // Of one key and of one value.
    Shape key_shape = {};
    Shape value_shape = {};
  };

  explicit LookupTable(Layout layout) : layout_(std::move(layout)) {}

  std::string_view kind() const override { return kKind; }
  const Layout& layout() const { return layout_; }
  // The shape of the values that go with these keys. Fails if they are not whole keys.
  Shape ValuesShape(const Shape& keys) const;
  // Fails unless the tensor has the keys' or the values' dtype.
  void RequireKeys(const Tensor& keys) const;
  void RequireValues(const Tensor& values) const;
  // Also fails unless there is one value for each key.
  void RequireEntries(const Tensor& keys, const Tensor& values) const;

  // Whether it is filled once, by Import, and never changes again.
  virtual bool is_static() const { return false; }
  virtual int64_t size() const = 0;
  // `fallback` is one value, or one for each key.
  virtual void Find(const Tensor& keys, const Tensor& fallback, Tensor& values) const = 0;
  virtual void Insert(const Tensor& keys, const Tensor& values) = 0;
  virtual void Remove(const Tensor& keys) = 0;
  // These two carry the whole contents, in the form that a checkpoint stores. Import checks it.
  virtual void Import(const Tensor& keys, const Tensor& values) = 0;
  virtual std::pair<Tensor, Tensor> Export() const = 0;

 protected:
  int64_t value_size() const { return layout_.value_shape.num_elements(); }

 private:
  const Layout layout_;
};

// Calls visit(i, hash(i)) for each i in [begin, end). `hash` runs a block ahead, so that it can
// prefetch and the cache misses of a large table overlap.
template <class Hash, class Visit>
void ForEachHashed(int64_t begin, int64_t end, const Hash& hash, const Visit& visit) {
  constexpr int64_t kBlock = 32;
  uint64_t hashes[kBlock];
  for (; begin < end; begin += kBlock) {
    const int64_t count = std::min(kBlock, end - begin);
    for (int64_t i = 0; i < count; ++i) hashes[i] = hash(begin + i);
    for (int64_t i = 0; i < count; ++i) visit(begin + i, hashes[i]);
  }
}

Ref<LookupTable> MakeStaticTable(const LookupTable::Layout& layout);
Ref<LookupTable> MakeMutableTable(const LookupTable::Layout& layout);
// A table whose checkpoint is its very buckets. The two given keys mark the unused ones.
Ref<LookupTable> MakeDenseTable(const LookupTable::Layout& layout, const Tensor& empty_key,
                                const Tensor& deleted_key, int64_t buckets, float max_load);

}  // namespace tailrace
