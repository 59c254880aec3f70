// Ops that trade blocks of spatial positions for channels or for batch entries.

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

enum Direction { kFromSpace, kToSpace };

int64_t DivideDim(int64_t dim, int64_t divisor, std::string_view what) {
  if (dim < 0) return kUnknownDim;
  TR_REQUIRE(dim % divisor == 0, "{} is {}, but must be a multiple of {}", what, dim, divisor);
  return dim / divisor;
}

class SpaceAndDepth final : public Kernel {
 public:
  SpaceAndDepth(const Attrs& attrs, Direction direction)
      : direction_(direction),
        block_(attrs.Int("block_size")),
        rank_(attrs.String("data_format") == "NCHW_VECT_C" ? 5 : 4),
        channels_last_(attrs.String("data_format") == "NHWC") {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = WithRank(c.shape(0), rank_, "input");
    const int height = channels_last_ ? 1 : 2, depth = channels_last_ ? 3 : 1;
    const int64_t area = CheckedMul(block_, block_);
    const bool to_space = direction_ == kToSpace;
    for (int axis : {height, height + 1}) {
      shape.Set(axis, to_space ? MulDims(shape[axis], block_)
                               : DivideDim(shape[axis], block_, "the height or width"));
    }
    shape.Set(depth,
              to_space ? DivideDim(shape[depth], area, "the depth") : MulDims(shape[depth], area));
    c.set_shape(0, shape);
  }

  void Run(RunContext& c) const override {
    const bool to_space = direction_ == kToSpace;
    const Shape& space = to_space ? c.output_shape(0) : c.shape(0);
    const int64_t batch = space[0], b = block_;
    // The spatial tensor with its blocks split out, and those axes in the deep tensor's order.
    Dims dims, order;
    if (channels_last_) {
      dims = {batch, space[1] / b, b, space[2] / b, b, space[3]};
      order = {0, 1, 3, 2, 4, 5};
    } else {
      dims = {batch, space[1], space[2] / b, b, space[3] / b, b, rank_ == 5 ? space[4] : 1};
      order = {0, 3, 5, 1, 2, 4, 6};
    }
    if (!to_space) return Region(c.input(0), dims).Permute(order).CopyTo(c.output(0));
    Dims deep(dims.size()), inverse(dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      deep[axis] = dims[order[axis]];
      inverse[order[axis]] = axis;
    }
    Region(c.input(0), deep).Permute(inverse).CopyTo(c.output(0));
  }

 private:
  Direction direction_;
  int64_t block_;
  int rank_;
  bool channels_last_;
};

// The last input has the margins (paddings or crops). The block is input 1 or, in the forms for
// images alone, an attribute.
class SpaceAndBatch final : public Kernel {
 public:
  SpaceAndBatch(const Attrs& attrs, Direction direction) : direction_(direction) {
    if (attrs.Has("block_size")) image_block_ = Dims(2, attrs.Int("block_size"));
  }

  void InferShapes(ShapeContext& c) const override {
    const bool is_image = !image_block_.empty();
    const int last = c.num_inputs() - 1;
    const int64_t axes = is_image ? 2 : WithRank(c.shape(1), 1, "block_shape")[0];
    MergeShapes(c.shape(last), {axes, 2}, "the margins and a pair for each block dimension");
    Shape shape = is_image ? WithRank(c.shape(0), 4, "input") : c.shape(0);
    const Tensor* given_block = is_image ? nullptr : c.value(1);
    const Tensor* margins = c.value(last);
    if (!shape.has_rank()) return;
    if (axes < 0) return c.set_shape(0, Shape::OfRank(shape.rank()));
    TR_REQUIRE(shape.rank() > axes, "the shape {} has too few dimensions for a block of rank {}",
               shape, axes);
    const bool has_block = is_image || given_block;
    const Dims block = given_block ? given_block->AsIntegers() : image_block_;
    int64_t volume = 1;
    for (int64_t side : block) {
      TR_REQUIRE(side > 0, "block_shape must be positive, but is {}", block);
      volume = CheckedMul(volume, side);
    }
    for (int i = 0; i < axes; ++i) {
      shape.Set(i + 1, has_block && margins ? ResizedDim(shape[i + 1], block[i], *margins, i)
                                            : kUnknownDim);
    }
    shape.Set(0, !has_block                 ? kUnknownDim
                 : direction_ == kFromSpace ? MulDims(shape[0], volume)
                                            : DivideDim(shape[0], volume, "the batch size"));
    c.set_shape(0, shape);
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const bool to_space = direction_ == kToSpace;
    const Tensor& space = to_space ? output : c.input(0);
    const Tensor& batched = to_space ? c.input(0) : output;
    const Dims block = image_block_.empty() ? c.input(1).AsIntegers() : image_block_;
    const Tensor& margins = c.input(c.num_inputs() - 1);

    // Each position within the block has a batch of its own, holding a regular grid of the space.
    const int64_t batch = space.dim(0);
    for (int64_t position = 0; position * batch < batched.dim(0); ++position) {
      Region grid(space), entry(batched);
      entry.Narrow(0, position * batch, batch);
      int64_t rest = position;
      for (int i = static_cast<int>(block.size()) - 1; i >= 0; rest /= block[i--]) {
        const int64_t origin = rest % block[i] - margins.IntegerAt(2 * i);
        const int64_t first = CeilDiv(-origin, block[i]);
        const int64_t count = CeilDiv(space.dim(i + 1) - origin, block[i]) - first;
        grid.Narrow(i + 1, origin + first * block[i], count, block[i]);
        to_space ? entry.Narrow(i + 1, first, count)
                 : entry.FillOutside(i + 1, first, count, nullptr);
      }
      to_space ? entry.CopyTo(grid) : grid.CopyTo(entry);
    }
  }

 private:
  int64_t ResizedDim(int64_t dim, int64_t side, const Tensor& margins, int i) const {
    const int64_t before = margins.IntegerAt(2 * i), after = margins.IntegerAt(2 * i + 1);
    TR_REQUIRE(before >= 0 && after >= 0, "{} must not be negative, but are {} and {}",
               direction_ == kFromSpace ? "paddings" : "crops", before, after);
    if (dim < 0) return kUnknownDim;
    const int64_t margin = CheckedAdd(before, after);
    if (direction_ == kFromSpace) {
      return DivideDim(CheckedAdd(dim, margin), side, "a padded dimension");
    }
    const int64_t full = CheckedMul(dim, side);
    TR_REQUIRE(margin <= full, "cannot crop {} and {} from a dimension of {}", before, after, full);
    return full - margin;
  }

  Direction direction_;
  Dims image_block_;
};

constexpr std::string_view kUnary = "(input: T) -> (output: T)";
constexpr std::string_view kDepthAttrs =
    "T: type, block_size: int >= 2, data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'";

}  // namespace

OpTable BlockOps() {
  static constexpr OpDef kOps[] = {
      {"SpaceToDepth", kUnary, kDepthAttrs, Make<SpaceAndDepth, kFromSpace>},
      {"DepthToSpace", kUnary, kDepthAttrs, Make<SpaceAndDepth, kToSpace>},
      {"SpaceToBatchND",
       "(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> (output: T)",
       "T: type, Tblock_shape: index = int32, Tpaddings: index = int32",
       Make<SpaceAndBatch, kFromSpace>},
      {"BatchToSpaceND", "(input: T, block_shape: Tblock_shape, crops: Tcrops) -> (output: T)",
       "T: type, Tblock_shape: index = int32, Tcrops: index = int32",
       Make<SpaceAndBatch, kToSpace>},
      {"SpaceToBatch", "(input: T, paddings: Tpaddings) -> (output: T)",
       "T: type, Tpaddings: index = int32, block_size: int >= 2", Make<SpaceAndBatch, kFromSpace>},
      {"BatchToSpace", "(input: T, crops: Tidx) -> (output: T)",
       "T: type, block_size: int >= 2, Tidx: index = int32", Make<SpaceAndBatch, kToSpace>},
  };
  return kOps;
}

}  // namespace tailrace
