// The static and the mutable table. Both keep their entries in arrays, and an index beside them.

#include <atomic>
#include <bit>
#include <vector>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/mutex.h"
#include "base/parallel.h"
#include "kernels/lookup/table.h"
#include "kernels/sparse/pick_rows.h"
#include "kernels/strings/hashes.h"
#include "kernels/strings/summary.h"

namespace tailrace {
namespace {

// Entries with scalar keys, numbered in the order of insertion until one is removed.
class EntryMap {
 public:
  explicit EntryMap(const LookupTable::Layout& layout)
      : keys_(layout.key_dtype, {0}),
        values_(layout.value_dtype, Shape{0}.Append(layout.value_shape)),
        width_(layout.value_shape.num_elements()),
        slots_(1) {}

  int64_t size() const { return size_; }
  Tensor keys() const { return keys_.Rows(0, size_); }
  Tensor values() const { return values_.Rows(0, size_); }

  // With `fallback_per_key`, key i falls back on row i, and otherwise on row 0.
  void Find(const Tensor& keys, const Tensor& fallback, bool fallback_per_key,
            Tensor& values) const {
    ParallelFor(keys.size(), 40.0 + width_, [&](int64_t begin, int64_t end) {
      const Scratch scratch((end - begin) * sizeof(int64_t));
      const std::span entries(scratch.data<int64_t>(), end - begin);
      ForEachSlot(keys, begin, end, [&](int64_t i, size_t slot, uint32_t) {
        entries[i - begin] = slots_[slot].entry;
      });
      PickRows(values_, entries, width_, values, begin, &fallback);
      for (int64_t i = begin; fallback_per_key && i < end; ++i) {
        if (entries[i - begin] < 0) CopyRun(fallback, i * width_, values, i * width_, width_);
      }
    });
  }

  // Adds the new keys with their values, and calls on_known(i, entry) for each of the others.
  void Add(const Tensor& keys, const Tensor& values, FunctionRef<void(int64_t, int64_t)> on_known) {
    Reserve(keys.size());
    ForEachSlot(keys, 0, keys.size(), [&](int64_t i, size_t slot, uint32_t hash) {
      if (slots_[slot].entry >= 0) return on_known(i, slots_[slot].entry);
      CopyRun(keys, i, keys_, size_, 1);
      SetValue(size_, values, i);
      slots_[slot] = {hash, static_cast<int32_t>(size_++)};
    });
  }

  void SetValue(int64_t entry, const Tensor& values, int64_t row) {
    CopyRun(values, row * width_, values_, entry * width_, width_);
  }

  void Remove(const Tensor& keys, int64_t i) {
    const size_t slot = FindSlot(keys, i, Hash(keys, i));
    const int32_t entry = slots_[slot].entry;
    if (entry < 0) return;
    FreeSlot(slot);
    const int64_t last = --size_;
    if (entry != last) {
      slots_[FindSlot(keys_, last, Hash(keys_, last))].entry = entry;
      CopyRun(keys_, last, keys_, entry, 1);
      SetValue(entry, values_, last);
    }
    ZeroElements(values_.dtype(), values_.Row(last).bytes(), width_);
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t entry = -1;
  };

  // Makes room for `count` more entries.
  void Reserve(int64_t count) {
    if (size_ + count <= keys_.size()) return;
    TR_CHECK(size_ + count <= INT32_MAX, kResourceExhausted, "a table cannot hold {} entries",
             size_ + count);
    const int64_t capacity = std::max(size_ + count, 2 * size_);
    Tensor keys(keys_.dtype(), {capacity});
    Tensor values(values_.dtype(), Shape(values_.shape()).Set(0, capacity));
    CopyRun(keys_, 0, keys, 0, size_);
    CopyRun(values_, 0, values, 0, size_ * width_);
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(std::bit_ceil<size_t>(2 * capacity)));
    keys_ = std::move(keys);
    values_ = std::move(values);
    for (const Slot& slot : old) {
      if (slot.entry < 0) continue;
      size_t at = slot.hash & mask();
      while (slots_[at].entry >= 0) at = (at + 1) & mask();
      slots_[at] = slot;
    }
  }

  size_t mask() const { return slots_.size() - 1; }

  static int64_t IntegerKey(const Tensor& keys, int64_t i) {
    return keys.dtype() == DType::kInt64 ? keys.data<int64_t>()[i] : keys.data<int32_t>()[i];
  }

  static uint32_t Hash(const Tensor& keys, int64_t i) {
    if (keys.dtype() == DType::kString) return Fingerprint(keys.data<TString>()[i]);
    return HashCombine(HashCombine(0, IntegerKey(keys, i)), 0) >> 32;
  }

  // The slot that holds keys[i], or else the free one where it would go.
  size_t FindSlot(const Tensor& keys, int64_t i, uint32_t hash) const {
    for (size_t at = hash & mask();; at = (at + 1) & mask()) {
      const Slot slot = slots_[at];
      if (slot.entry < 0) return at;
      if (slot.hash != hash) continue;
      if (keys.dtype() == DType::kString
              ? keys.data<TString>()[i] == keys_.data<TString>()[slot.entry]
              : IntegerKey(keys, i) == IntegerKey(keys_, slot.entry)) {
        return at;
      }
    }
  }

  // Calls visit(i, slot, hash) for keys [begin, end).
  template <class Visit>
  void ForEachSlot(const Tensor& keys, int64_t begin, int64_t end, const Visit& visit) const {
    const auto hash_key = [&](int64_t i) {
      const uint32_t hash = Hash(keys, i);
      __builtin_prefetch(&slots_[hash & mask()]);
      return hash;
    };
    ForEachHashed(begin, end, hash_key,
                  [&](int64_t i, uint32_t hash) { visit(i, FindSlot(keys, i, hash), hash); });
  }

  // Later slots move back into the hole, so that no search stops short at it.
  void FreeSlot(size_t hole) {
    for (size_t at = (hole + 1) & mask(); slots_[at].entry >= 0; at = (at + 1) & mask()) {
      if (((at - slots_[at].hash) & mask()) < ((at - hole) & mask())) continue;
      slots_[hole] = slots_[at];
      hole = at;
    }
    slots_[hole] = {};
  }

  Tensor keys_;
  Tensor values_;
  int64_t width_;
  int64_t size_ = 0;
  std::vector<Slot> slots_;  // A power of two of them, at most half in use.
};

// Once filled it never changes, so lookups take no lock.
class StaticTable final : public LookupTable {
 public:
  explicit StaticTable(const Layout& layout) : LookupTable(layout), entries_(layout) {}

  bool is_static() const override { return true; }
  int64_t size() const override { return is_filled_ ? entries_.size() : 0; }

  void Find(const Tensor& keys, const Tensor& fallback, Tensor& values) const override {
    TR_CHECK(is_filled_, kFailedPrecondition,
             "the table is not initialized: run its initializer first");
    entries_.Find(keys, fallback, false, values);
  }

  void Insert(const Tensor&, const Tensor&) override { FailToChange(); }
  void Remove(const Tensor&) override { FailToChange(); }

  void Import(const Tensor& keys, const Tensor& values) override {
    RequireEntries(keys, values);
    TR_REQUIRE(keys.size() > 0, "a static table cannot be initialized with no keys");
    const Lock lock(mutex_);
    if (is_filled_) {
      // Initializers often run twice. Like TensorFlow, take equal sizes for equal contents.
      TR_CHECK(keys.size() == entries_.size(), kFailedPrecondition,
               "the table is already initialized with {} keys, not these {}", entries_.size(),
               keys.size());
      return;
    }
    EntryMap entries(layout());
    entries.Add(keys, values, [&](int64_t i, int64_t entry) {
      const Tensor first = entries.values().Row(entry);
      const Tensor second = values.Reshaped({values.size()}).Row(i);
      TR_CHECK(Identical(first, second), kFailedPrecondition,
               "the key {} has two values: {} and {}", SummarizeEnds(entries.keys().Row(entry), 1),
               SummarizeEnds(first, 1), SummarizeEnds(second, 1));
    });
    entries_ = std::move(entries);
    is_filled_ = true;
  }

  std::pair<Tensor, Tensor> Export() const override {
    TR_CHECK(is_filled_, kAborted, "the table is not initialized: run its initializer first");
    return {entries_.keys(), entries_.values()};
  }

 private:
  [[noreturn]] static void FailToChange() {
    Fail(Code::kUnimplemented, "a static table cannot change: use a mutable one");
  }

  Mutex mutex_;
  std::atomic<bool> is_filled_ = false;
  EntryMap entries_;
};

class MutableTable final : public LookupTable {
 public:
  explicit MutableTable(const Layout& layout) : LookupTable(layout), entries_(layout) {}

  int64_t size() const override {
    const Lock lock(mutex_);
    return entries_.size();
  }

  void Find(const Tensor& keys, const Tensor& fallback, Tensor& values) const override {
    const Lock lock(mutex_);
    entries_.Find(keys, fallback, fallback.size() > value_size(), values);
  }

  void Insert(const Tensor& keys, const Tensor& values) override {
    const Lock lock(mutex_);
    InsertAll(entries_, keys, values);
  }

  void Remove(const Tensor& keys) override {
    const Lock lock(mutex_);
    for (int64_t i = 0; i < keys.size(); ++i) entries_.Remove(keys, i);
  }

  void Import(const Tensor& keys, const Tensor& values) override {
    RequireEntries(keys, values);
    EntryMap entries(layout());
    InsertAll(entries, keys, values);
    const Lock lock(mutex_);
    std::swap(entries_, entries);
  }

  std::pair<Tensor, Tensor> Export() const override {
    const Lock lock(mutex_);
    return {entries_.keys().Clone(), entries_.values().Clone()};
  }

 private:
  static void InsertAll(EntryMap& entries, const Tensor& keys, const Tensor& values) {
    entries.Add(keys, values,
                [&](int64_t i, int64_t entry) { entries.SetValue(entry, values, i); });
  }

  mutable Mutex mutex_;
  EntryMap entries_;
};

}  // namespace

Ref<LookupTable> MakeStaticTable(const LookupTable::Layout& layout) {
  return MakeRef<StaticTable>(layout);
}

Ref<LookupTable> MakeMutableTable(const LookupTable::Layout& layout) {
  return MakeRef<MutableTable>(layout);
}

}  // namespace tailrace
