// Ops that take a sparse tensor and give a dense one.

#include <vector>

#include "kernels/array/region.h"
#include "kernels/kernel_support.h"
#include "kernels/math/cast.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/sparse/sparse_tensor.h"

namespace tailrace {
namespace {

void ToDenseShape(ShapeContext& c) {
  const Shape &indices = c.shape(0), &values = c.shape(2);
  RequireRankAtMost(indices, 2, "sparse_indices");
  RequireRankAtMost(values, 1, "sparse_values");
  RequireScalar(c.shape(3), "default_value");
  c.set_shape(0, c.ShapeValue(1));
  if (!indices.has_rank()) return;
  MergeDims(indices.rank() == 2 ? indices[1] : 1, c.shape(1)[0],
            "the ranks of the indices and the output");
  if (values.rank() == 1) {
    MergeDims(indices.rank() > 0 ? indices[0] : 1, values[0], "the numbers of indices and values");
  }
}

void RunToDense(RunContext& c) {
  const Tensor indices = AsInt64(c.input(0));
  const Tensor& values = c.input(2);
  Tensor& dense = c.output(0);
  const std::span<const int64_t> dims = dense.shape().dims();
  const bool must_rise = c.attrs().Bool("validate_indices");
  std::vector<int64_t> offsets(indices.rank() > 0 ? indices.dim(0) : 1);
  for (size_t i = 0; i < offsets.size(); ++i) {
    const std::span index(indices.data<int64_t>() + i * dims.size(), dims.size());
    int64_t offset = 0;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      TR_REQUIRE(InRange(index[axis], dims[axis]), "indices[{}] = {} is outside the shape {}", i,
                 index, dense.shape());
      offset = offset * dims[axis] + index[axis];
    }
    TR_REQUIRE(!must_rise || i == 0 || offset > offsets[i - 1], "indices[{}] = {} is {}", i, index,
               offset == offsets[i - 1] ? "repeated" : "out of order: reorder the sparse tensor");
    offsets[i] = offset;
  }
  Region(dense).Fill(c.input(3).bytes());
  DispatchBySize(dense.dtype(), [&]<class T>() {
    const T* value = values.data<T>();
    const int step = values.rank();
    for (const int64_t offset : offsets) {
      dense.data<T>()[offset] = *value;
      value += step;
    }
  });
}

// The dense shape with each reduced dimension as 1, or else left out.
Shape ReducedShape(const Shape& dense, const Tensor& axes, bool keep_dims,
                   Dims* strides = nullptr) {
  Dims is_reduced(dense.rank());
  for (const int32_t axis : axes.span<int32_t>()) is_reduced[NormalizeAxis(axis, dense.rank())] = 1;
  Shape shape = dense;
  if (strides) strides->resize(dense.rank());
  for (int64_t axis = dense.rank() - 1, stride = 1; axis >= 0; --axis) {
    if (is_reduced[axis]) {
      keep_dims ? shape.Set(axis, 1) : shape.Erase(axis);
    } else if (strides) {
      (*strides)[axis] = std::exchange(stride, stride * dense[axis]);
    }
  }
  return shape;
}

void ReduceSumShape(ShapeContext& c) {
  MergeSparseDims(c.shape(0), c.shape(1), c.shape(2));
  RequireRankAtMost(c.shape(3), 1, "reduction_axes");
  const Tensor *dense = c.value(2), *axes = c.value(3);
  if (!dense || !axes) return;
  c.set_shape(0, ReducedShape(ReadDenseShape(*dense), *axes, c.attrs().Bool("keep_dims")));
}

void RunReduceSum(RunContext& c) {
  Dims strides;
  ReducedShape(ReadDenseShape(c.input(2)), c.input(3), true, &strides);
  const Tensor values = Widened(c.input(1));
  Tensor sums = Tensor::Zeros(values.dtype(), c.output_shape(0));
  std::vector<int64_t> offsets(values.size());
  const int64_t* index = c.input(0).data<int64_t>();
  for (int64_t& offset : offsets) {
    for (const int64_t stride : strides) offset += stride * *index++;
    TR_CHECK(InRange(offset, sums.size()), kInternal, "the index {} is outside the shape {}",
             std::span(index - strides.size(), index), c.input(2).span<int64_t>());
  }
  Dispatch<kNumberTypes - kHalfTypes>(sums.dtype(), [&]<class T>() {
    const T* value = values.data<T>();
    for (const int64_t offset : offsets) sums.data<T>()[offset] += *value++;
  });
  c.set_output(0, CastTensor(sums, c.output_dtype(0)));
}

template <class T>
T Conjugate(T value) {
  if constexpr (kIsComplex<T>) return std::conj(value);
  return value;
}

template <class T>
Tensor Adjoint(const Tensor& matrix) {
  const int64_t rows = matrix.dim(0), columns = matrix.dim(1);
  Tensor adjoint(matrix.dtype(), {columns, rows});
  const T* from = matrix.data<T>();
  for (int64_t row = 0; row < rows && columns > 0; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      adjoint.data<T>()[column * rows + row] = Conjugate(*from++);
    }
  }
  return adjoint;
}

template <class T>
void AddScaledRow(T* __restrict sum, const T* __restrict row, T scale, int64_t count) {
  // The compiler vectorises a block of a fixed size.
  constexpr int kBlock = 64 / sizeof(T);
  for (; count >= kBlock; count -= kBlock, sum += kBlock, row += kBlock) {
#pragma GCC unroll 16
    for (int i = 0; i < kBlock; ++i) sum[i] += scale * row[i];
  }
  for (int64_t i = 0; i < count; ++i) sum[i] += scale * row[i];
}

class SparseDenseMatMul final : public Kernel {
 public:
  explicit SparseDenseMatMul(const Attrs& attrs)
      : adjoint_a_(attrs.Bool("adjoint_a")), adjoint_b_(attrs.Bool("adjoint_b")) {}

  void InferShapes(ShapeContext& c) const override {
    MergeDims(MergeSparseDims(c.shape(0), c.shape(1), c.shape(2)).rank, 2, "a's rank and 2");
    const Shape a = WithRank(c.ShapeValue(2), 2, "a"), b = WithRank(c.shape(3), 2, "b");
    MergeDims(a[!adjoint_a_], b[adjoint_b_], "the inner dimensions");
    c.set_shape(0, {a[adjoint_a_], b[!adjoint_b_]});
  }

  void Run(RunContext& c) const override {
    const Tensor indices = AsInt64(c.input(0)), a = Widened(c.input(1)), b = Widened(c.input(3));
    Tensor product = Tensor::Zeros(a.dtype(), c.output_shape(0));
    constexpr DTypeSet kTypes = kComplexTypes | DType::kFloat32 | DType::kFloat64 | DType::kInt32;
    Dispatch<kTypes>(a.dtype(), [&]<class T>() {
      if (product.size() == 0 || b.size() == 0) return;
      Multiply<T>(indices.data<int64_t>(), a, adjoint_b_ ? Adjoint<T>(b) : b, product);
    });
    c.set_output(0, CastTensor(product, c.output_dtype(0)));
  }

 private:
  template <class T>
  void Multiply(const int64_t* index, const Tensor& a, const Tensor& b, Tensor& product) const {
    const int64_t rows = product.dim(0), width = product.dim(1), depth = b.dim(0);
    for (const T value : a.span<T>()) {
      const int64_t row = index[adjoint_a_], k = index[!adjoint_a_];
      TR_REQUIRE(InRange(row, rows) && InRange(k, depth), "the index {} is outside a's shape",
                 std::span<const int64_t>(index, 2));
      AddScaledRow(product.data<T>() + row * width, b.data<T>() + k * width,
                   adjoint_a_ ? Conjugate(value) : value, width);
      index += 2;
    }
  }

  bool adjoint_a_;
  bool adjoint_b_;
};

}  // namespace

OpTable SparseDensifyOps() {
  static constexpr OpDef kOps[] = {
      {"SparseToDense",
       "(sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, default_value: T) -> "
       "(dense: T)",
       "validate_indices = true, T: type, Tindices: index", MakeFrom<ToDenseShape, RunToDense>},
      {"SparseReduceSum",
       "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32) -> "
       "(output: T)",
       "keep_dims = false, T: numeric", MakeFrom<ReduceSumShape, RunReduceSum>},
      {"SparseTensorDenseMatMul",
       "(a_indices: Tindices, a_values: T, a_shape: int64, b: T) -> (product: T)",
       "T: type, Tindices: index = int64, adjoint_a = false, adjoint_b = false",
       Make<SparseDenseMatMul>},
  };
  return kOps;
}

}  // namespace tailrace
