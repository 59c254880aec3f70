// The table whose buckets are its checkpoint. TensorFlow searches restored buckets as they lie,
// so the hash and the order of probing must be its own.

#include <bit>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/mutex.h"
#include "base/parallel.h"
#include "kernels/array/region.h"
#include "kernels/lookup/table.h"
#include "kernels/sparse/pick_rows.h"
#include "kernels/strings/hashes.h"

namespace tailrace {
namespace {

// One key: a row of integers or strings in some tensor.
class Key {
 public:
  Key(const Tensor& keys, int64_t row, int64_t width)
      : keys_(keys), first_(row * width), width_(width) {}

  uint64_t Hash() const {
    if (width_ == 1) return HashPart(0);
    uint64_t hash = 0;
    for (int64_t i = 0; i < width_; ++i) {
      hash ^= HashPart(i) + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4);
    }
    return hash;
  }

  bool operator==(const Key& other) const {
    for (int64_t i = 0; i < width_; ++i) {
      if (is_text() ? Text(i) != other.Text(i) : Integer(i) != other.Integer(i)) return false;
    }
    return true;
  }

  void CopyTo(Tensor& keys, int64_t row) const {
    CopyRun(keys_, first_, keys, row * width_, width_);
  }

 private:
  bool is_text() const { return keys_.dtype() == DType::kString; }
  std::string_view Text(int64_t i) const { return keys_.data<TString>()[first_ + i]; }
  int64_t Integer(int64_t i) const {
    return keys_.dtype() == DType::kInt64 ? keys_.data<int64_t>()[first_ + i]
                                          : keys_.data<int32_t>()[first_ + i];
  }
  uint64_t HashPart(int64_t i) const { return is_text() ? MurmurHash(Text(i)) : Integer(i); }

  const Tensor& keys_;
  int64_t first_;
  int64_t width_;
};

class DenseTable final : public LookupTable {
 public:
  DenseTable(const Layout& layout, const Tensor& empty_key, const Tensor& deleted_key,
             int64_t buckets, float max_load)
      : LookupTable(layout),
        empty_key_(empty_key.Clone()),
        deleted_key_(deleted_key.Clone()),
        key_size_(empty_key.size()),
        max_load_(max_load) {
    TR_REQUIRE(max_load > 0 && max_load < 1, "max_load_factor must be between 0 and 1, but is {}",
               max_load);
    TR_REQUIRE(buckets >= 4 && std::has_single_bit<uint64_t>(buckets),
               "initial_num_buckets must be a power of two from 4 up, but is {}", buckets);
    TR_REQUIRE(empty() != deleted(), "empty_key and deleted_key must differ");
    ResetBuckets(buckets);
  }

  int64_t size() const override {
    const Lock lock(mutex_);
    return size_;
  }

  void Find(const Tensor& keys, const Tensor& fallback, Tensor& values) const override {
    const Lock lock(mutex_);
    ParallelFor(keys.size() / key_size_, 40.0 + value_size(), [&](int64_t begin, int64_t end) {
      const Scratch scratch((end - begin) * sizeof(int64_t));
      const std::span buckets(scratch.data<int64_t>(), end - begin);
      SearchEach(keys, begin, end,
                 [&](int64_t i, Search search) { buckets[i - begin] = search.found; });
      PickRows(values_, buckets, value_size(), values, begin, &fallback);
    });
  }

  void Insert(const Tensor& keys, const Tensor& values) override {
    const int64_t count = keys.size() / key_size_;
    const Lock lock(mutex_);
    int64_t buckets = bucket_count();
    while (size_ + count > buckets * max_load_) buckets = CheckedMul(buckets, 2);
    // Deleted buckets lengthen searches, so they must not crowd out the empty ones.
    constexpr int64_t kHarmlessDeleted = 64;
    const bool is_crowded = deleted_count_ > kHarmlessDeleted &&
                            size_ + count + deleted_count_ > buckets * (1 + max_load_) / 2;
    if (buckets > bucket_count() || is_crowded) Rebuild(buckets);
    SearchEach(keys, 0, count, [&](int64_t i, Search search) { Store(keys, values, i, search); });
  }

  void Remove(const Tensor& keys) override {
    const Lock lock(mutex_);
    SearchEach(keys, 0, keys.size() / key_size_, [&](int64_t, Search search) {
      if (search.found < 0) return;
      deleted().CopyTo(keys_, search.found);
      --size_;
      ++deleted_count_;
    });
  }

  void Import(const Tensor& keys, const Tensor& values) override {
    RequireKeys(keys);
    RequireValues(values);
    const int64_t buckets = keys.rank() > 0 ? keys.dim(0) : 0;
    TR_REQUIRE(
        (std::has_single_bit<uint64_t>(buckets) && keys.shape() == Shape{buckets, key_size_} &&
         values.shape() == Shape{buckets, value_size()}),
        "buckets must have the shapes [n,{}] and [n,{}], where n is a power of two, but have "
        "{} and {}",
        key_size_, value_size(), keys.shape(), values.shape());
    Tensor new_keys = keys.Clone(), new_values = values.Clone();
    const Lock lock(mutex_);
    keys_ = std::move(new_keys);
    values_ = std::move(new_values);
    size_ = deleted_count_ = 0;
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      const Key key(keys_, bucket, key_size_);
      if (key != empty()) ++(key == deleted() ? deleted_count_ : size_);
    }
  }

  std::pair<Tensor, Tensor> Export() const override {
    const Lock lock(mutex_);
    return {keys_.Clone(), values_.Clone()};
  }

 private:
  // Buckets, or -1.
  struct Search {
    int64_t found = -1;
    int64_t first_unused = -1;
  };

  int64_t bucket_count() const { return keys_.dim(0); }
  Key empty() const { return {empty_key_, 0, key_size_}; }
  Key deleted() const { return {deleted_key_, 0, key_size_}; }

  // Calls visit(i, search) for a caller's keys [begin, end).
  void SearchEach(const Tensor& keys, int64_t begin, int64_t end,
                  FunctionRef<void(int64_t, Search)> visit) const {
    const auto hash_key = [&](int64_t i) {
      const uint64_t hash = Key(keys, i, key_size_).Hash(), bucket = hash & (bucket_count() - 1);
      for (const Tensor* rows : {&keys_, &values_}) {
        __builtin_prefetch(rows->bytes() + bucket * rows->dim(1) * SizeOf(rows->dtype()));
      }
      return hash;
    };
    ForEachHashed(begin, end, hash_key, [&](int64_t i, uint64_t hash) {
      const Key key(keys, i, key_size_);
      TR_REQUIRE(key != empty() && key != deleted(), "key {} is the table's {}, which is reserved",
                 i, key == empty() ? "empty_key" : "deleted_key");
      visit(i, Probe(key, hash));
    });
  }

  // Steps of 1, 2, 3 and so on reach every bucket once.
  Search Probe(const Key& key, uint64_t hash) const {
    Search search;
    const int64_t count = bucket_count();
    uint64_t bucket = hash;
    for (int64_t step = 1; step <= count; bucket += step++) {
      bucket &= count - 1;
      const Key held(keys_, bucket, key_size_);
      if (held == key) return {.found = static_cast<int64_t>(bucket)};
      const bool is_empty = held == empty();
      if (search.first_unused < 0 && (is_empty || held == deleted())) search.first_unused = bucket;
      if (is_empty) break;
    }
    return search;
  }

  void Store(const Tensor& keys, const Tensor& values, int64_t row, Search search) {
    auto [bucket, unused] = search;
    if (bucket < 0) {
      TR_CHECK(unused >= 0, kInternal, "all {} buckets are in use", bucket_count());
      bucket = unused;
      deleted_count_ -= Key(keys_, bucket, key_size_) == deleted();
      Key(keys, row, key_size_).CopyTo(keys_, bucket);
      ++size_;
    }
    const int64_t width = values_.dim(1);
    CopyRun(values, row * width, values_, bucket * width, width);
  }

  void ResetBuckets(int64_t count) {
    Tensor keys(layout().key_dtype, {count, key_size_});
    Region(empty_key_).BroadcastTo(keys.shape().dims()).CopyTo(keys);
    values_ = Tensor::Zeros(layout().value_dtype, {count, value_size()});
    keys_ = std::move(keys);
    size_ = deleted_count_ = 0;
  }

  void Rebuild(int64_t count) {
    const Tensor old_keys = keys_, old_values = values_;
    ResetBuckets(count);
    for (int64_t bucket = 0; bucket < old_keys.dim(0); ++bucket) {
      const Key key(old_keys, bucket, key_size_);
      if (key == empty() || key == deleted()) continue;
      Store(old_keys, old_values, bucket, Probe(key, key.Hash()));
    }
  }

  const Tensor empty_key_;
  const Tensor deleted_key_;
  const int64_t key_size_;
  const float max_load_;
  mutable Mutex mutex_;
  Tensor keys_;
  Tensor values_;
  int64_t size_ = 0;
  int64_t deleted_count_ = 0;
};

}  // namespace

Ref<LookupTable> MakeDenseTable(const LookupTable::Layout& layout, const Tensor& empty_key,
                                const Tensor& deleted_key, int64_t buckets, float max_load) {
  return MakeRef<DenseTable>(layout, empty_key, deleted_key, buckets, max_load);
}

}  // namespace tailrace
