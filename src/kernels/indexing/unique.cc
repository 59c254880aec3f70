// Ops that find equal elements by hashing.

#include <bit>
#include <cmath>
#include <vector>

#include "kernels/array/region.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Numbers the distinct items of a sequence in order of first appearance.
class Numbering {
 public:
  // Replaces each key by its item's number. Items with equal keys are the same item, unless
  // `texts` is given: then the keys are hashes of those. Items that first appear at `closed` or
  // later get no number, but kNoRow.
  Numbering(std::span<int64_t> keys, const std::string_view* texts, size_t closed = SIZE_MAX) {
    constexpr size_t kPrefetchDistance = 8;
    Resize(std::bit_ceil(std::clamp<size_t>(2 * keys.size(), 2, 1024)));
    for (size_t i = 0; i < keys.size(); ++i) {
      __builtin_prefetch(slots() + Home(keys[std::min(i + kPrefetchDistance, keys.size() - 1)]));
      size_t place = Home(keys[i]);
      for (; slots()[place].number >= 0; place = (place + 1) & mask_) {
        const Slot& slot = slots()[place];
        if (slot.key == keys[i] && (!texts || texts[firsts_[slot.number]] == texts[i])) break;
      }
      Slot& slot = slots()[place];
      if (slot.number < 0 && i < closed) {
        slot = {keys[i], std::ssize(firsts_)};
        firsts_.push_back(i);
      }
      keys[i] = slot.number;
      if (2 * firsts_.size() > mask_ + 1) Resize(4 * (mask_ + 1));
    }
  }

  // Where each number first appears.
  Rows firsts() const { return firsts_; }

 private:
  struct Slot {
    int64_t key;
    int64_t number;  // kNoRow if the slot is free.
  };

  Slot* slots() const { return table_.data<Slot>(); }
  size_t Home(int64_t key) const { return HashCombine(HashCombine(key, key >> 32), 1) & mask_; }

  void Resize(size_t size) {
    const AlignedBytes old = std::exchange(table_, AlignedBytes(size * sizeof(Slot)));
    mask_ = size - 1;
    std::fill_n(slots(), size, Slot{0, kNoRow});
    for (const Slot& slot : std::span(old.data<Slot>(), old.size() / sizeof(Slot))) {
      if (slot.number < 0) continue;
      size_t place = Home(slot.key);
      while (slots()[place].number >= 0) place = (place + 1) & mask_;
      slots()[place] = slot;
    }
  }

  AlignedBytes table_;
  size_t mask_ = 0;
  std::vector<int64_t> firsts_;
};

int64_t HashText(std::string_view text) { return std::hash<std::string_view>()(text); }

// Writes keys [start, start + size), which are equal where the elements are; for strings, hashes.
void MakeKeys(const Tensor& tensor, int64_t start, const RowList& keys, std::string_view* texts) {
  constexpr int64_t kQuietNan = 0x7ff8'0000'0000'0000;
  Dispatch<kRealTypes | DType::kBool | DType::kString>(tensor.dtype(), [&]<class T>() {
    int64_t* key = keys.begin();
    int64_t i = start;
    for (const T& element : tensor.span<T>()) {
      if constexpr (std::is_same_v<T, TString>) {
        texts[i] = element.view();
        key[i] = HashText(texts[i]);
      } else if constexpr (kIsFloat<T>) {
        // Both zeros are one value, and no two NaNs are.
        const double value = Wide<T>(element);
        key[i] = std::isnan(value) ? kQuietNan + i : value == 0 ? 0 : std::bit_cast<int64_t>(value);
      } else {
        key[i] = static_cast<int64_t>(element);
      }
      ++i;
    }
  });
}

// Numbers the elements of a tensor, then looks up those of `queries`, if given. `numbers` has a
// place for each element of both.
Numbering NumberElements(const Tensor& tensor, const RowList& numbers,
                         const Tensor* queries = nullptr) {
  const bool is_text = tensor.dtype() == DType::kString;
  const Scratch memory(is_text ? numbers.size() * sizeof(std::string_view) : 0);
  std::string_view* texts = is_text ? memory.data<std::string_view>() : nullptr;
  MakeKeys(tensor, 0, numbers, texts);
  if (queries) MakeKeys(*queries, tensor.size(), numbers, texts);
  return Numbering(numbers, texts, tensor.size());
}

// A slice is compared as the text of its elements' numbers.
Numbering NumberSlices(const Tensor& tensor, int axis, const RowList& numbers) {
  const int64_t count = numbers.size(), length = count > 0 ? tensor.size() / count : 0;
  if (length == 1) return NumberElements(tensor, numbers);
  const Shape& shape = tensor.shape();
  Tensor slices(tensor.dtype(), {count, length});
  Region(tensor, Dims{shape.Product(0, axis), count, shape.Product(axis + 1, shape.rank())})
      .Permute(Dims{1, 0, 2})
      .CopyTo(slices);
  const RowList elements(slices.size());
  NumberElements(slices, elements);
  const Scratch memory(count * sizeof(std::string_view));
  auto* texts = memory.data<std::string_view>();
  for (int64_t i = 0; i < count; ++i) {
    texts[i] = {reinterpret_cast<const char*>(elements.begin() + i * length),
                length * sizeof(int64_t)};
    numbers[i] = HashText(texts[i]);
  }
  return {numbers, texts};
}

void UniqueShape(ShapeContext& c) {
  const int64_t axes = c.num_inputs() > 1 ? WithRank(c.shape(1), 1, "axis")[0] : 0;
  TR_REQUIRE(axes <= 1, "axis must have at most one element, but has {}", axes);
  for (int i = 1; i < c.num_outputs(); ++i) c.set_shape(i, {kUnknownDim});
  Shape shape = axes == 0 ? WithRank(c.shape(0), 1, "x") : c.shape(0);
  const Tensor* given_axis = axes == 0 ? nullptr : c.value(1);
  if (!shape.has_rank() || (axes != 0 && !given_axis)) {
    return c.set_shape(0, Shape::OfRank(shape.rank()));
  }
  const int axis = given_axis ? NormalizeAxis(given_axis->AsInteger(), shape.rank()) : 0;
  c.set_shape(1, {shape[axis]});
  c.set_shape(0, shape.Set(axis, kUnknownDim));
}

void RunUnique(RunContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = input.shape();
  const bool has_axis = c.num_inputs() > 1 && c.input(1).size() > 0;
  const int axis = has_axis ? NormalizeAxis(c.input(1).AsInteger(), shape.rank()) : 0;
  const RowList numbers(shape[axis]);
  const Numbering numbering = NumberSlices(input, axis, numbers);
  const int64_t distinct = std::ssize(numbering.firsts());
  GatherRows(input, numbering.firsts(),
             {1, shape.Product(0, axis), shape[axis], shape.Product(axis + 1, shape.rank())},
             c.AllocateOutput(0, Shape(shape).Set(axis, distinct)));
  numbers.StoreIn(c.output(1));
  if (c.num_outputs() < 3) return;
  const RowList counts(distinct);
  std::fill(counts.begin(), counts.end(), 0);
  for (const int64_t number : numbers) ++counts[number];
  counts.StoreIn(c.AllocateOutput(2, {distinct}));
}

void ListDiffShape(ShapeContext& c) {
  WithRank(c.shape(0), 1, "x");
  WithRank(c.shape(1), 1, "y");
  c.set_shape(0, {kUnknownDim});
  c.set_shape(1, {kUnknownDim});
}

void RunListDiff(RunContext& c) {
  const Tensor &x = c.input(0), &y = c.input(1);
  const RowList numbers(y.size() + x.size());
  NumberElements(y, numbers, &x);
  int64_t count = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    const bool is_kept = numbers[y.size() + i] == kNoRow;
    numbers[count] = i;
    count += is_kept;
  }
  GatherRows(x, Rows(numbers).first(count), 1, c.AllocateOutput(0, {count}));
  numbers.StoreIn(c.AllocateOutput(1, {count}));
}

constexpr auto kUnique = MakeFrom<UniqueShape, RunUnique>;
constexpr std::string_view kAttrs = "T: type, out_idx: index = int32";
constexpr std::string_view kAxisAttrs = "T: type, Taxis: index = int64, out_idx: index = int32";

}  // namespace

OpTable UniqueOps() {
  static constexpr OpDef kOps[] = {
      {"Unique", "(x: T) -> (y: T, idx: out_idx)", kAttrs, kUnique},
      {"UniqueV2", "(x: T, axis: Taxis) -> (y: T, idx: out_idx)", kAxisAttrs, kUnique},
      {"UniqueWithCounts", "(x: T) -> (y: T, idx: out_idx, count: out_idx)", kAttrs, kUnique},
      {"UniqueWithCountsV2", "(x: T, axis: Taxis) -> (y: T, idx: out_idx, count: out_idx)",
       kAxisAttrs, kUnique},
      {"ListDiff", "(x: T, y: T) -> (out: T, idx: out_idx)", kAttrs,
       MakeFrom<ListDiffShape, RunListDiff>},
  };
  return kOps;
}

}  // namespace tailrace
