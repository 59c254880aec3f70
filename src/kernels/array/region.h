// Strided regions of tensors, and the one copy that slices, pads, tiles and transposes share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "op/kernel.h"
#include "tensor/tensor.h"

namespace tailrace {

// Some of a tensor's elements, seen as an array. It starts as the whole tensor, which must outlive
// it. Nothing here checks bounds.
class Region {
 public:
  explicit Region(const Tensor& tensor) : Region(tensor, tensor.shape().dims()) {}
  // The tensor as if reshaped to `dims`.
  Region(const Tensor& tensor, std::span<const int64_t> dims);

  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t dim(int axis) const { return dims_[axis]; }
  const Dims& dims() const { return dims_; }
  int64_t byte_offset() const { return offset_; }
  int64_t byte_stride(int axis) const { return strides_[axis]; }

  // Keeps `count` positions of an axis: begin, begin + step and so on. The step may be negative,
  // or zero to repeat one position.
  Region& Narrow(int axis, int64_t begin, int64_t count, int64_t step = 1) {
    offset_ += begin * strides_[axis];
    dims_[axis] = count;
    strides_[axis] *= step;
    return *this;
  }
  // Keeps one position, and drops the axis.
  Region& Select(int axis, int64_t index);
  // Adds an axis along which the elements repeat.
  Region& Repeat(int axis, int64_t count);
  // Axis i becomes what axis order[i] was.
  Region& Permute(std::span<const int64_t> order);
  // Repeats elements to reach `dims`, by NumPy's rules. Fails if it cannot.
  Region& BroadcastTo(std::span<const int64_t> dims);

  // The target has the same dims and dtype, and no element in common with this region.
  void CopyTo(const Region& target) const;
  // Writes the elements in row-major order. The target has as many, in any shape.
  void CopyTo(Tensor& target) const { CopyTo(Region(target, dims_)); }
  // Makes these elements an output, without a copy if they are adjacent and in order.
  void SetAsOutput(RunContext& c, int output) const;

  // Sets every element to the one at `value`, or to zero if that is null.
  void Fill(const std::byte* value) const;
  // Narrows an axis, and fills what that leaves out.
  Region& FillOutside(int axis, int64_t begin, int64_t count, const std::byte* value);

 private:
  std::byte* data() const { return const_cast<std::byte*>(tensor_->bytes()) + offset_; }

  const Tensor* tensor_;
  Dims dims_;
  // Both in bytes.
  Dims strides_;
  int64_t offset_ = 0;
};

// Copies `rows` runs of `row_size` elements. Strides are in elements.
void CopyMatrix(DType dtype, int64_t rows, int64_t row_size, const std::byte* from,
                int64_t from_stride, std::byte* to, int64_t to_stride);

// Copies all the elements, on several threads if there are many.
inline void CopyTensor(const Tensor& from, Tensor& to) {
  CopyMatrix(from.dtype(), 1, from.size(), from.bytes(), 0, to.bytes(), 0);
}

// Sets every element of a numeric or boolean tensor to one.
void FillWithOnes(Tensor& tensor);

// Output 0, holding a copy of input 0 that the kernel may change.
Tensor& OutputAsCopyOfInput(RunContext& c);

}  // namespace tailrace
