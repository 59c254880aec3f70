// Ops that pick slices of a tensor or a variable by index.

#include "kernels/array/arguments.h"
#include "kernels/array/variable_access.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Where an op finds the tensor that it picks from.
enum Source { kTensor, kVariable };

Shape SourceShape(const ShapeContext& c, Source source) {
  return source == kTensor ? c.shape(0) : c.ContentShape(0);
}

Tensor ReadVariable(const RunContext& c) {
  return VariableOf(c.input(0), c.output_dtype(0)).Read();
}

// The axis is input 2 if there is one, and otherwise the first after the batch dimensions.
class Gather final : public Kernel {
 public:
  Gather(const Attrs& attrs, Source source)
      : source_(source), batch_dims_(attrs.Has("batch_dims") ? attrs.Int("batch_dims") : 0) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape params = SourceShape(c, source_);
    const Shape& indices = c.shape(1);
    RequireRankAtLeast(params, 1, "params");
    const bool has_axis = c.num_inputs() > 2;
    const std::optional<int64_t> axis = has_axis ? KnownScalar(c, 2, "axis") : std::nullopt;
    if (!params.has_rank() || !indices.has_rank()) return;
    const int batch_dims = BatchDims(indices);
    if (has_axis && !axis) {
      return c.set_shape(0, Shape::OfRank(params.rank() + indices.rank() - batch_dims - 1));
    }
    c.set_shape(0, ResultShape(params, indices, axis.value_or(batch_dims)));
  }

  void Run(RunContext& c) const override {
    const int batch_dims = BatchDims(c.shape(1));
    if (source_ == kTensor) {
      const int64_t axis = c.num_inputs() > 2 ? c.input(2).AsInteger() : batch_dims;
      return Pick(c.input(0), c.input(1), NormalizeAxis(axis, c.shape(0).rank()), c.output(0));
    }
    const Tensor params = ReadVariable(c);
    RequireRankAtLeast(params.shape(), 1, "params");
    Pick(params, c.input(1), batch_dims,
         c.AllocateOutput(0, ResultShape(params.shape(), c.shape(1), batch_dims)));
  }

 private:
  int BatchDims(const Shape& indices) const {
    TR_REQUIRE(batch_dims_ >= -indices.rank() && batch_dims_ <= indices.rank(),
               "batch_dims is {}, but indices has shape {}", batch_dims_, indices);
    return static_cast<int>(batch_dims_ < 0 ? batch_dims_ + indices.rank() : batch_dims_);
  }

  Shape ResultShape(const Shape& params, const Shape& indices, int64_t given_axis) const {
    const int axis = NormalizeAxis(given_axis, params.rank()), batch_dims = BatchDims(indices);
    TR_REQUIRE(batch_dims <= axis, "batch_dims is {}, but must not exceed the axis, {}", batch_dims,
               axis);
    Shape result;
    for (int i = 0; i < axis; ++i) {
      result.Append(i < batch_dims ? MergeDims(params[i], indices[i],
                                               "the batch dimensions of params and indices")
                                   : params[i]);
    }
    for (int i = batch_dims; i < indices.rank(); ++i) result.Append(indices[i]);
    for (int i = axis + 1; i < params.rank(); ++i) result.Append(params[i]);
    return result;
  }

  void Pick(const Tensor& params, const Tensor& indices, int axis, Tensor& output) const {
    if (output.size() == 0) return;
    const RowList rows(indices);
    rows.RequireBelow(params.dim(axis), "indices");
    const Shape& shape = params.shape();
    const int batch_dims = BatchDims(indices.shape());
    GatherRows(params, rows,
               {shape.Product(0, batch_dims), shape.Product(batch_dims, axis), shape[axis],
                shape.Product(axis + 1, shape.rank())},
               output);
  }

  Source source_;
  int64_t batch_dims_;
};

class GatherNd final : public Kernel {
 public:
  GatherNd(const Attrs& attrs, Source source)
      : source_(source), ignore_bad_(IgnoresBadIndices(attrs)) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, ResultShape(SourceShape(c, source_), c.shape(1)));
  }

  void Run(RunContext& c) const override {
    const Tensor params = source_ == kTensor ? c.input(0) : ReadVariable(c);
    const Tensor& indices = c.input(1);
    Tensor& output = source_ == kTensor
                         ? c.output(0)
                         : c.AllocateOutput(0, ResultShape(params.shape(), indices.shape()));
    if (indices.shape().Product(0, indices.rank() - 1) == 0) return;
    TR_REQUIRE(params.size() > 0, "cannot gather from the empty tensor {}", params);
    const RowList rows(indices, params.shape(), ignore_bad_);
    GatherRows(params, rows, output.size() / rows.size(), output);
  }

 private:
  static Shape ResultShape(const Shape& params, const Shape& indices) {
    RequireRankAtLeast(params, 1, "params");
    RequireRankAtLeast(indices, 1, "indices");
    const int64_t depth = indices[-1];
    if (depth < 0 || !params.has_rank()) return Shape::Unknown();
    TR_REQUIRE(depth <= params.rank(), "indices of length {} are too long for the shape {}", depth,
               params);
    return indices.Slice(0, indices.rank() - 1).Append(params.Slice(depth));
  }

  Source source_;
  bool ignore_bad_;
};

class ReverseSequence final : public Kernel {
 public:
  explicit ReverseSequence(const Attrs& attrs)
      : time_axis_(attrs.Int("seq_dim")), batch_axis_(attrs.Int("batch_dim")) {
    TR_REQUIRE(time_axis_ >= 0 && batch_axis_ >= 0 && time_axis_ != batch_axis_,
               "seq_dim and batch_dim must be two different axes, but are {} and {}", time_axis_,
               batch_axis_);
  }

  void InferShapes(ShapeContext& c) const override {
    const int64_t batch = WithRank(c.shape(1), 1, "seq_lengths")[0];
    Shape shape = c.shape(0);
    if (!shape.has_rank()) return;
    NormalizeAxis(time_axis_, shape.rank(), "seq_dim");
    NormalizeAxis(batch_axis_, shape.rank(), "batch_dim");
    c.set_shape(0, shape.Set(batch_axis_, MergeDims(shape[batch_axis_], batch,
                                                    "the batch size and the number of lengths")));
  }

  void Run(RunContext& c) const override {
    const Shape& shape = c.shape(0);
    const RowList lengths(c.input(1));
    lengths.RequireBelow(shape[time_axis_] + 1, "seq_lengths");
    if (c.input(0).size() == 0) return;
    // The axes from the first of the two to the second number the rows of one gather.
    const int first = std::min(time_axis_, batch_axis_), second = std::max(time_axis_, batch_axis_);
    const int64_t between = shape.Product(first + 1, second);
    const bool is_time_major = time_axis_ == first;
    const int64_t time_stride = is_time_major ? between * shape[second] : 1;
    const RowList rows(shape.Product(first, second + 1));
    int64_t row = 0;
    for (int64_t i = 0, majors = shape[first], minors = shape[second]; i < majors; ++i) {
      for (int64_t middle = 0; middle < between; ++middle) {
        for (int64_t j = 0; j < minors; ++j, ++row) {
          const int64_t time = is_time_major ? i : j, length = lengths[is_time_major ? j : i];
          rows[row] = time < length ? row + (length - 1 - 2 * time) * time_stride : row;
        }
      }
    }
    GatherRows(c.input(0), rows,
               {1, shape.Product(0, first), rows.size(), shape.Product(second + 1, shape.rank())},
               c.output(0));
  }

 private:
  int64_t time_axis_, batch_axis_;
};

}  // namespace

OpTable GatherOps() {
  static constexpr std::string_view kFromTensor =
      "(params: Tparams, indices: Tindices) -> (output: Tparams)";
  static constexpr std::string_view kFromVariable =
      "(resource: resource, indices: Tindices) -> (output: dtype)";
  static constexpr OpDef kOps[] = {
      {"GatherV2", "(params: Tparams, indices: Tindices, axis: Taxis) -> (output: Tparams)",
       "batch_dims = 0, Tparams: type, Tindices: {index, int16}, Taxis: index",
       Make<Gather, kTensor>},
      {"Gather", kFromTensor, "validate_indices = true, Tparams: type, Tindices: index",
       Make<Gather, kTensor>},
      {"ResourceGather", kFromVariable,
       "batch_dims = 0, validate_indices = true, dtype: type, Tindices: index",
       Make<Gather, kVariable>, kStateful},
      {"GatherNd", kFromTensor, "Tparams: type, Tindices: {index, int16}, bad_indices_policy = ''",
       Make<GatherNd, kTensor>},
      {"ResourceGatherNd", kFromVariable, "dtype: type, Tindices: index", Make<GatherNd, kVariable>,
       kStateful},
      {"ReverseSequence", "(input: T, seq_lengths: Tlen) -> (output: T)",
       "seq_dim: int, batch_dim = 0, T: type, Tlen: index = int64", Make<ReverseSequence>},
  };
  return kOps;
}

}  // namespace tailrace
