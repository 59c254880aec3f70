#include "kernels/matmul/product.h"

#include "base/memory.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

using simd::BatchAxis;
using simd::GemmShape;

// One task's part of the result, and the slice of the depth that it takes at a time.
constexpr int64_t kBlockRows = 96, kBlockColumns = 128, kBlockDepth = 256;

// The operator's recovery of infinities is a library call, which TensorFlow does not make either.
template <class T>
T Times(T a, T b) {
  if constexpr (kIsComplex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

// Adds kRows rows of A times a dense panel of B to the first `columns` columns of C.
template <class T, int kRows, int kColumns>
void AddTile(const GemmShape& shape, const T* a, const T* panel, int64_t depth, T* c,
             int64_t columns) {
  T sums[kRows][kColumns] = {};
  for (int64_t k = 0; k < depth; ++k, a += shape.a_column_stride, panel += kColumns) {
#pragma GCC unroll 4
    for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
      for (int j = 0; j < kColumns; ++j) sums[i][j] += Times(a[i * shape.a_row_stride], panel[j]);
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (int64_t j = 0; j < columns; ++j) c[i * shape.c_row_stride + j] += sums[i][j];
  }
}

template <class T>
void MultiplyBlock(const GemmShape& shape, const void* a_data, const void* b_data, void* c_data,
                   int64_t rows, int64_t columns) {
  constexpr int kRows = 3, kColumns = sizeof(T) == 16 ? 2 : sizeof(T) == 8 ? 4 : 8;
  auto* c = static_cast<T*>(c_data);
  for (int64_t i = 0; i < rows; ++i) std::fill_n(c + i * shape.c_row_stride, columns, T());
  const Scratch scratch(kBlockDepth * kColumns * sizeof(T));
  T* panel = scratch.data<T>();
  for (int64_t top = 0; top < shape.k; top += kBlockDepth) {
    const int64_t depth = std::min(kBlockDepth, shape.k - top);
    const T* a = static_cast<const T*>(a_data) + top * shape.a_column_stride;
    const T* b = static_cast<const T*>(b_data) + top * shape.b_row_stride;
    for (int64_t left = 0; left < columns; left += kColumns) {
      const int64_t width = std::min<int64_t>(kColumns, columns - left);
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t j = 0; j < kColumns; ++j) {
          panel[k * kColumns + j] =
              j < width ? b[k * shape.b_row_stride + (left + j) * shape.b_column_stride] : T();
        }
      }
      for (int64_t i = 0; i < rows;) {
        const bool is_whole = i + kRows <= rows;
        (is_whole ? AddTile<T, kRows, kColumns>
                  : AddTile<T, 1, kColumns>)(shape, a + i * shape.a_row_stride, panel, depth,
                                             c + i * shape.c_row_stride + left, width);
        i += is_whole ? kRows : 1;
      }
    }
  }
}

auto BlockMultiplier(DType dtype) {
  return Dispatch<kProductTypes - kHalfTypes - DType::kFloat32>(dtype, []<class T>() {
    // Wrapping products have the same bits whether they are signed or not.
    if constexpr (kIsInteger<T>) {
      return &MultiplyBlock<std::make_unsigned_t<T>>;
    } else {
      return &MultiplyBlock<T>;
    }
  });
}

template <class From, class To>
void ConvertElements(const Tensor& from, Tensor& to) {
  ParallelFor(from.size(), 3, [&](int64_t begin, int64_t end) {
    const From* source = from.data<From>();
    To* target = to.data<To>();
    for (int64_t i = begin; i < end; ++i) target[i] = To(source[i]);
  });
}

}  // namespace

void AppendBatchAxis(GemmShape& shape, BatchAxis axis) {
  if (axis.size == 1) return;
  if (!shape.batch.empty()) {
    const BatchAxis outer = shape.batch.back();
    if (outer.a == axis.a * axis.size && outer.b == axis.b * axis.size &&
        outer.c == axis.c * axis.size) {
      axis.size *= outer.size;
      shape.batch.pop_back();
    }
  }
  shape.batch.push_back(axis);
}

const simd::PackedMatrices* PackIfConstant(PrepareContext& c, const GemmShape& shape, int b,
                                           int scale) {
  const Tensor* weights = c.constant(b);
  if (!weights || weights->dtype() != DType::kFloat32 || weights->size() == 0) return nullptr;
  if ((scale >= 0 && !c.constant(scale)) || !simd::GainsFromPacking(shape)) return nullptr;
  for (const BatchAxis& axis : shape.batch) {
    if (axis.b != 0) return nullptr;
  }
  GemmShape matrix = shape;
  matrix.batch.clear();
  auto layout = static_cast<uint64_t>(simd::ActiveIsa());
  for (int64_t value : {shape.k, shape.n, shape.b_row_stride, shape.b_column_stride}) {
    layout = HashCombine(HashCombine(layout, 1), value);
  }
  const int inputs[] = {b, scale};
  return c.Packed<simd::PackedMatrices>(std::span(inputs, scale < 0 ? 1 : 2), layout, [&] {
    return simd::PackedMatrices(matrix, weights->data<float>(),
                                scale < 0 ? nullptr : c.constant(scale)->data<float>());
  });
}

void Multiply(const GemmShape& shape, const Tensor& a, const Tensor& b, Tensor& c,
              const simd::PackedMatrices* packed_b) {
  if (c.dtype() == DType::kFloat32) {
    return simd::Gemm(shape, {a.data<float>(), b.data<float>(), c.data<float>(), packed_b});
  }
  const auto multiply = BlockMultiplier(c.dtype());
  const int64_t size = SizeOf(c.dtype());
  const int64_t down = CeilDiv(shape.m, kBlockRows), across = CeilDiv(shape.n, kBlockColumns);
  const double cycles =
      0.5 * std::min(shape.m, kBlockRows) * std::min(shape.n, kBlockColumns) * shape.k + 100;
  ParallelFor(shape.batch_size() * down * across, cycles, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const BatchAxis at = shape.Offsets(task / across / down);
      const int64_t top = task / across % down * kBlockRows, left = task % across * kBlockColumns;
      multiply(shape, a.bytes() + (at.a + top * shape.a_row_stride) * size,
               b.bytes() + (at.b + left * shape.b_column_stride) * size,
               c.bytes() + (at.c + top * shape.c_row_stride + left) * size,
               std::min(kBlockRows, shape.m - top), std::min(kBlockColumns, shape.n - left));
    }
  });
}

Tensor Widened(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  Tensor wide(dtype, tensor.shape());
  Dispatch<kHalfTypes | DType::kInt8 | DType::kUInt8>(tensor.dtype(), [&]<class T>() {
    if constexpr (kIsInteger<T>) {
      if (dtype == DType::kInt32) return ConvertElements<T, int32_t>(tensor, wide);
    }
    ConvertElements<T, float>(tensor, wide);
  });
  return wide;
}

void ComputeWide(const Tensor& a, const Tensor& b, Tensor& output,
                 FunctionRef<void(const Tensor&, const Tensor&, Tensor&)> compute) {
  const DType wide = WideDType(output.dtype());
  if (a.dtype() == wide && b.dtype() == wide) return compute(a, b, output);
  if (output.dtype() == wide) return compute(Widened(a, wide), Widened(b, wide), output);
  Tensor result(wide, output.shape());
  compute(Widened(a, wide), Widened(b, wide), result);
  Dispatch<kHalfTypes>(output.dtype(),
                       [&]<class T>() { ConvertElements<float, T>(result, output); });
}

}  // namespace tailrace
