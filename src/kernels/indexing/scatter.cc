// Ops that write slices of a tensor or a variable by index.

#include "kernels/array/region.h"
#include "kernels/array/variable_access.h"
#include "kernels/indexing/combine.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Indices are vectors along the last axis, and there is one slice of `updates` for each.
void CheckNdShapes(const Shape& target, const Shape& indices, const Shape& updates) {
  RequireRankAtLeast(target, 1, "the tensor to write to");
  RequireRankAtLeast(indices, indices.rank() == 1 && indices[0] <= 0 ? 1 : 2, "indices");
  const Shape slice =
      ShapeAfterIndices(updates, indices.Slice(0, indices.rank() - 1), "the indices");
  const int64_t depth = indices[-1];
  if (depth < 0 || !target.has_rank()) return;
  TR_REQUIRE(depth <= target.rank(), "indices of length {} are too long for the shape {}", depth,
             target);
  MergeShapes(slice, target.Slice(depth), "an update and the slice that it goes to");
  if (!target.is_known() || !indices.is_known() || !updates.is_known()) return;
  TR_REQUIRE(indices.num_elements() == 0 ? updates.num_elements() == 0 : target.num_elements() > 0,
             "cannot scatter updates {} by indices {} into the shape {}", updates, indices, target);
}

class NdScatter : public Kernel {
 public:
  NdScatter(const Attrs& attrs, Combiner combiner)
      : combiner_(combiner), ignore_bad_(IgnoresBadIndices(attrs)) {}

 protected:
  void Scatter(const Tensor& indices, const Tensor& updates, Tensor& target) const {
    if (updates.size() == 0) return;
    const RowList rows(indices, target.shape(), ignore_bad_);
    CombineRows(combiner_, updates, {rows}, updates.size() / rows.size(), target);
  }

 private:
  Combiner combiner_;
  bool ignore_bad_;
};

class ScatterNd final : public NdScatter {
 public:
  using NdScatter::NdScatter;
  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, c.ShapeValue(2));
    CheckNdShapes(c.output_shape(0), c.shape(0), c.shape(1));
  }
  void Run(RunContext& c) const override {
    Region(c.output(0)).Fill(nullptr);
    Scatter(c.input(0), c.input(1), c.output(0));
  }
};

class TensorScatter final : public NdScatter {
 public:
  using NdScatter::NdScatter;
  void InferShapes(ShapeContext& c) const override {
    CheckNdShapes(c.shape(0), c.shape(1), c.shape(2));
    SameShapeAsInput(c);
  }
  void Run(RunContext& c) const override {
    Scatter(c.input(1), c.input(2), OutputAsCopyOfInput(c));
  }
};

class ResourceScatterNd final : public NdScatter {
 public:
  using NdScatter::NdScatter;
  void InferShapes(ShapeContext& c) const override { RequireRankAtLeast(c.shape(1), 1, "indices"); }
  void Run(RunContext& c) const override {
    // Here alone, a vector is a list of indices into the first dimension.
    const Tensor& given = c.input(1);
    const Tensor indices = given.rank() == 1 ? given.Reshaped({given.size(), 1}) : given;
    VariableOf(c.input(0), c.dtype(2)).Update([&](Tensor& value) {
      CheckNdShapes(value.shape(), indices.shape(), c.shape(2));
      Scatter(indices, c.input(2), value);
    });
  }
};

class ResourceScatter final : public Kernel {
 public:
  ResourceScatter(const Attrs&, Combiner combiner) : combiner_(combiner) {}

  void InferShapes(ShapeContext& c) const override {
    CheckShapes(c.ContentShape(0), c.shape(1), c.shape(2));
  }
  void Run(RunContext& c) const override {
    const RowList rows(c.input(1));
    VariableOf(c.input(0), c.dtype(2)).Update([&](Tensor& value) {
      CheckShapes(value.shape(), c.shape(1), c.shape(2));
      rows.RequireBelow(value.dim(0), "indices");
      CombineRows(combiner_, c.input(2), {rows}, value.shape().Product(1, value.rank()), value);
    });
  }

 private:
  static void CheckShapes(const Shape& target, const Shape& indices, const Shape& updates) {
    RequireRankAtLeast(target, 1, "the variable");
    if (updates.rank() == 0) return;
    MergeShapes(ShapeAfterIndices(updates, indices, "the indices"), target.Slice(1),
                "an update and a row of the variable");
  }

  Combiner combiner_;
};

constexpr std::string_view kTensor = "(tensor: T, indices: Tindices, updates: T) -> (output: T)";
constexpr std::string_view kTensorAttrs = "T: type, Tindices: index, bad_indices_policy = ''";
constexpr std::string_view kRows = "(resource: resource, indices: Tindices, updates: dtype) -> ()";
constexpr std::string_view kRowsAttrs = "dtype: numeric, Tindices: index";
constexpr std::string_view kSlices = "(ref: resource, indices: Tindices, updates: T) -> ()";
constexpr std::string_view kSlicesAttrs =
    "T: type, Tindices: index, use_locking = true, bad_indices_policy = ''";

}  // namespace

OpTable ScatterOps() {
  using enum Combiner;
  static constexpr OpDef kOps[] = {
      {"ScatterNd", "(indices: Tindices, updates: T, shape: Tindices) -> (output: T)",
       "T: type, Tindices: {index, int16}, bad_indices_policy = ''", Make<ScatterNd, kAdd>},
      {"TensorScatterUpdate", kTensor,
       "T: type, Tindices: {index, int16, uint16}, bad_indices_policy = ''",
       Make<TensorScatter, kReplace>},
      {"TensorScatterAdd", kTensor, kTensorAttrs, Make<TensorScatter, kAdd>},
      {"TensorScatterSub", kTensor, kTensorAttrs, Make<TensorScatter, kSubtract>},
      {"TensorScatterMin", kTensor, kTensorAttrs, Make<TensorScatter, kMin>},
      {"TensorScatterMax", kTensor, kTensorAttrs, Make<TensorScatter, kMax>},
      {"ResourceScatterUpdate", kRows, "dtype: type, Tindices: index",
       Make<ResourceScatter, kReplace>, kStateful},
      {"ResourceScatterAdd", kRows, kRowsAttrs, Make<ResourceScatter, kAdd>, kStateful},
      {"ResourceScatterSub", kRows, kRowsAttrs, Make<ResourceScatter, kSubtract>, kStateful},
      {"ResourceScatterMul", kRows, kRowsAttrs, Make<ResourceScatter, kMultiply>, kStateful},
      {"ResourceScatterMin", kRows, kRowsAttrs, Make<ResourceScatter, kMin>, kStateful},
      {"ResourceScatterMax", kRows, kRowsAttrs, Make<ResourceScatter, kMax>, kStateful},
      {"ResourceScatterNdUpdate", kSlices, kSlicesAttrs, Make<ResourceScatterNd, kReplace>,
       kStateful},
      {"ResourceScatterNdAdd", kSlices, kSlicesAttrs, Make<ResourceScatterNd, kAdd>, kStateful},
      {"ResourceScatterNdSub", kSlices, kSlicesAttrs, Make<ResourceScatterNd, kSubtract>,
       kStateful},
      {"ResourceScatterNdMin", kSlices, kSlicesAttrs, Make<ResourceScatterNd, kMin>, kStateful},
      {"ResourceScatterNdMax", kSlices, kSlicesAttrs, Make<ResourceScatterNd, kMax>, kStateful},
  };
  return kOps;
}

}  // namespace tailrace
