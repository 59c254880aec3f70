// Ops that read or write one rectangular, possibly strided, part of a tensor.

#include "kernels/array/slices.h"

#include <bit>

#include "kernels/array/arguments.h"

#include "kernels/array/variable_access.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void SliceShape(ShapeContext& c) {
  const int64_t rank =
      MergeDims(WithRank(c.shape(1), 1, "begin")[0], WithRank(c.shape(2), 1, "size")[0],
                "the lengths of begin and size");
  const Shape input =
      Shape::OfRank(rank).has_rank() ? WithRank(c.shape(0), rank, "input") : c.shape(0);
  const Tensor* begins = c.value(1);
  const bool has_sizes = c.value(2) != nullptr;
  Shape output = MergeShapes(c.ShapeValue(2, /*allow_unknown=*/true), Shape::OfRank(input.rank()),
                             "the input and the slice");
  for (int axis = 0; axis < input.rank() && begins; ++axis) {
    const int64_t begin = begins->IntegerAt(axis), dim = input[axis];
    TR_REQUIRE(begin >= 0 && (dim < 0 || (begin <= dim && output[axis] <= dim - begin)),
               "a slice of size {} from {} does not fit in dimension {} of the shape {}",
               output[axis], begin, axis, input);
    if (has_sizes && output[axis] < 0 && dim >= 0) output.Set(axis, dim - begin);
  }
  c.set_shape(0, output);
}

void RunSlice(RunContext& c) {
  Region region(c.input(0));
  for (int axis = 0; axis < region.rank(); ++axis) {
    region.Narrow(axis, c.input(1).IntegerAt(axis), c.output_shape(0)[axis]);
  }
  region.SetAsOutput(c, 0);
}

// The positions that a Python slice picks from an axis.
struct Positions {
  int64_t first;
  int64_t count;
};

Positions ResolveRange(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                       int64_t dim) {
  const int64_t low = step > 0 ? 0 : -1, high = dim + low;
  const auto clamp = [&](int64_t i) { return std::clamp(i < 0 ? i + dim : i, low, high); };
  const int64_t first = begin ? clamp(*begin) : step > 0 ? low : high;
  const int64_t last = end ? clamp(*end) : step > 0 ? high : low;
  if (step > 0 ? last <= first : last >= first) return {0, 0};
  return {first, step == 1 ? last - first : (last - first + (step > 0 ? -1 : 1)) / step + 1};
}

// An op whose inputs 1 to 3 and five masks spell a Python subscript, such as [1:, ..., None, 0].
class Subscripted : public Kernel {
 public:
  explicit Subscripted(const Attrs& attrs)
      : open_begin_(attrs.Int("begin_mask")),
        open_end_(attrs.Int("end_mask")),
        ellipsis_(attrs.Int("ellipsis_mask")),
        new_axis_(attrs.Int("new_axis_mask")),
        shrink_(attrs.Int("shrink_axis_mask")) {}

  Region Part(const Tensor& whole, const Tensor& begin, const Tensor& end,
              const Tensor& strides) const {
    Region region(whole);
    Resolve(whole.shape(), &begin, &end, strides, &region);
    return region;
  }

 protected:
  // The shape of the subscripted part of a tensor.
  Shape PartShape(ShapeContext& c, const Shape& whole) const {
    CheckSubscript(c);
    const Tensor *begin = c.value(1), *end = c.value(2), *strides = c.value(3);
    if (!whole.has_rank() || !strides) return Shape::Unknown();
    return Resolve(whole, begin, end, *strides, nullptr);
  }

  Region Part(const RunContext& c, const Tensor& whole) const {
    return Part(whole, c.input(1), c.input(2), c.input(3));
  }

  // Writes input 4 to the subscripted part.
  void Assign(const RunContext& c, Tensor& whole) const {
    const Region part = Part(c, whole);
    if (Shape(part.dims()).num_elements() == 0) return;
    // As in NumPy, the value may have extra leading dimensions of 1.
    Region value(c.input(4));
    while (value.rank() > part.rank() && value.dim(0) == 1) value.Select(0, 0);
    value.BroadcastTo(part.dims()).CopyTo(part);
  }

 private:
  static constexpr int kMaxEntries = 31;

  void CheckSubscript(const ShapeContext& c) const {
    int64_t entries = kUnknownDim;
    for (int i = 1; i <= 3; ++i) {
      entries = MergeDims(entries, WithRank(c.shape(i), 1, "each of begin, end and strides")[0],
                          "the lengths of begin, end and strides");
    }
    TR_REQUIRE(entries <= kMaxEntries, "a subscript may have {} entries, but this one has {}",
               kMaxEntries, entries);
    TR_REQUIRE((ellipsis_ & (ellipsis_ - 1)) == 0,
               "a subscript may have one ellipsis, but ellipsis_mask is {}", ellipsis_);
  }

  // Gives the part's shape and, if there is a region, narrows that to it.
  Shape Resolve(const Shape& whole, const Tensor* begin, const Tensor* end, const Tensor& strides,
                Region* region) const {
    const int entries = static_cast<int>(strides.size());
    const int indexed = std::popcount(~(ellipsis_ | new_axis_) & ((uint32_t{1} << entries) - 1));
    TR_REQUIRE(indexed <= whole.rank(), "{} indices are too many for the shape {}", indexed, whole);
    Shape part;
    int axis = 0;
    for (int i = 0; i < entries; ++i) {
      const uint32_t bit = uint32_t{1} << i;
      if (ellipsis_ & bit) {
        for (int kept = indexed; kept < whole.rank(); ++kept) part.Append(whole[axis++]);
        continue;
      }
      if (new_axis_ & bit) {
        if (region) region->Repeat(part.rank(), 1);
        part.Append(1);
        continue;
      }
      const int64_t dim = whole[axis++], step = strides.IntegerAt(i);
      TR_REQUIRE(step != 0, "strides[{}] must not be 0", i);
      if (shrink_ & bit) {
        TR_REQUIRE(step > 0, "strides[{}] belongs to a single index, but is {}", i, step);
        if (!begin || dim < 0) continue;
        const int64_t index = begin->IntegerAt(i);
        TR_REQUIRE(index >= -dim && index < dim,
                   "the index {} is out of bounds for dimension {} of the shape {}", index,
                   axis - 1, whole);
        if (region) region->Select(part.rank(), index < 0 ? index + dim : index);
        continue;
      }
      const bool has_begin = !(open_begin_ & bit), has_end = !(open_end_ & bit);
      if (dim < 0 || (has_begin && !begin) || (has_end && !end)) {
        part.Append(kUnknownDim);
        continue;
      }
      const Positions positions =
          ResolveRange(has_begin ? std::optional(begin->IntegerAt(i)) : std::nullopt,
                       has_end ? std::optional(end->IntegerAt(i)) : std::nullopt, step, dim);
      if (region) region->Narrow(part.rank(), positions.first, positions.count, step);
      part.Append(positions.count);
    }
    while (axis < whole.rank()) part.Append(whole[axis++]);
    return part;
  }

  uint32_t open_begin_, open_end_, ellipsis_, new_axis_, shrink_;
};

class StridedSlice final : public Subscripted {
 public:
  using Subscripted::Subscripted;
  void InferShapes(ShapeContext& c) const override { c.set_shape(0, PartShape(c, c.shape(0))); }
  void Run(RunContext& c) const override { Part(c, c.input(0)).SetAsOutput(c, 0); }
};

class StridedSliceGrad final : public Subscripted {
 public:
  using Subscripted::Subscripted;
  void InferShapes(ShapeContext& c) const override {
    const Shape whole = c.ShapeValue(0);
    MergeShapes(PartShape(c, whole), c.shape(4), "the slice and dy");
    c.set_shape(0, whole);
  }
  void Run(RunContext& c) const override {
    Region(c.output(0)).Fill(nullptr);
    Assign(c, c.output(0));
  }
};

class TensorStridedSliceUpdate final : public Subscripted {
 public:
  using Subscripted::Subscripted;
  void InferShapes(ShapeContext& c) const override {
    PartShape(c, c.shape(0));
    SameShapeAsInput(c);
  }
  void Run(RunContext& c) const override { Assign(c, OutputAsCopyOfInput(c)); }
};

class ResourceStridedSliceAssign final : public Subscripted {
 public:
  using Subscripted::Subscripted;
  void InferShapes(ShapeContext& c) const override { PartShape(c, Shape::Unknown()); }
  void Run(RunContext& c) const override {
    VariableOf(c.input(0), c.dtype(4)).Update([&](Tensor& value) { Assign(c, value); });
  }
};

}  // namespace

#define TR_MASKS \
  "begin_mask = 0, end_mask = 0, ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0"

Region SubscriptedPart(const Attrs& attrs, const Tensor& whole, const Tensor& begin,
                       const Tensor& end, const Tensor& strides) {
  return StridedSlice(attrs).Part(whole, begin, end, strides);
}

OpTable SliceOps() {
  static constexpr std::string_view kAttrs = "T: type, Index: index, " TR_MASKS;
  static constexpr OpDef kOps[] = {
      {"Slice", "(input: T, begin: Index, size: Index) -> (output: T)", "T: type, Index: index",
       MakeFrom<SliceShape, RunSlice>},
      {"StridedSlice", "(input: T, begin: Index, end: Index, strides: Index) -> (output: T)",
       "T: type, Index: {index, int16}, " TR_MASKS, Make<StridedSlice>},
      {"StridedSliceGrad",
       "(shape: Index, begin: Index, end: Index, strides: Index, dy: T) -> (output: T)", kAttrs,
       Make<StridedSliceGrad>},
      {"TensorStridedSliceUpdate",
       "(input: T, begin: Index, end: Index, strides: Index, value: T) -> (output: T)", kAttrs,
       Make<TensorStridedSliceUpdate>},
      {"ResourceStridedSliceAssign",
       "(ref: resource, begin: Index, end: Index, strides: Index, value: T) -> ()", kAttrs,
       Make<ResourceStridedSliceAssign>, kStateful},
  };
  return kOps;
}

}  // namespace tailrace
