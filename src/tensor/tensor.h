#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "tensor/buffer.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

namespace tailrace {

// A contiguous row-major array. Copies share their elements, so write only to a tensor that you
// made or that is_exclusive(). Elements are aligned to their own size, and no further.
class Tensor {
 public:
  Tensor() = default;
  // Plain elements start uninitialised. Fails on an unknown, negative or overflowing shape.
  Tensor(DType dtype, const Shape& shape) : dtype_(dtype), shape_(shape) { Allocate(); }

  static Tensor Zeros(DType dtype, const Shape& shape);
  template <class T>
  static Tensor Of(const Shape& shape, std::span<const T> values) {
    Tensor tensor(kDTypeOf<T>, shape);
    TR_REQUIRE(tensor.size() == values.size(), "{} values cannot fill {}", values.size(), shape);
    std::copy(values.begin(), values.end(), tensor.data<T>());
    return tensor;
  }
  template <class T>
  static Tensor Of(const Shape& shape, std::initializer_list<T> values) {
    return Of<T>(shape, std::span(values.begin(), values.size()));
  }
  template <class T>
  static Tensor Scalar(const T& value) {
    return Of<T>({}, std::span(&value, 1));
  }
  template <class T>
  static Tensor Vector(std::span<const T> values) {
    return Of<T>({static_cast<int64_t>(values.size())}, values);
  }
  static Tensor OfString(std::string_view text);
  // `dtype` is any integer dtype.
  static Tensor OfIntegers(DType dtype, const Shape& shape, std::span<const int64_t> values);
  // A scalar resource or variant.
  static Tensor OfObject(DType dtype, ObjectRef object);

  // Elements at `data`, which `buffer` keeps alive. With no buffer, the tensor is transient.
  static Tensor Over(DType dtype, const Shape& shape, const void* data, Ref<Buffer> buffer);
  // A dtype and a possibly unknown shape, with no elements yet.
  static Tensor Unallocated(DType dtype, const Shape& shape);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int64_t axis) const { return shape_[axis]; }
  // The number of elements.
  int64_t size() const { return size_; }
  size_t byte_size() const { return size_ * SizeOf(dtype_); }

  // T has the element's size; it need not be its very type.
  template <class T>
  T* data() {
    assert(sizeof(T) == SizeOf(dtype_));
    return static_cast<T*>(data_);
  }
  template <class T>
  const T* data() const {
    assert(sizeof(T) == SizeOf(dtype_));
    return static_cast<const T*>(data_);
  }
  template <class T>
  std::span<T> span() {
    return {data<T>(), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<const T> span() const {
    return {data<T>(), static_cast<size_t>(size_)};
  }
  std::byte* bytes() { return static_cast<std::byte*>(data_); }
  const std::byte* bytes() const { return static_cast<const std::byte*>(data_); }

  // The only element. Fails unless there is exactly one, of type T.
  template <class T>
  const T& scalar() const {
    if (size_ != 1 || dtype_ != kDTypeOf<T>) [[unlikely]] {
      FailNotScalar(kDTypeOf<T>);
    }
    return *data<T>();
  }

  // Element i of a tensor of any integer dtype.
  int64_t IntegerAt(int64_t i) const;
  // The only element of an integer tensor. Fails unless there is exactly one.
  int64_t AsInteger() const;
  // All the elements of a small integer tensor, such as axes or a shape.
  Dims AsIntegers() const;

  // These share the elements.
  Tensor Reshaped(const Shape& shape) const;
  Tensor Reinterpreted(DType dtype, const Shape& shape) const;
  Tensor Rows(int64_t begin, int64_t end) const;
  Tensor Row(int64_t index) const;

  Tensor Clone() const;

  bool is_allocated() const { return data_ != nullptr; }
  // Whether nothing else can see the elements, so that they may be overwritten.
  bool is_exclusive() const {
    return buffer_ && buffer_->kind() == Buffer::Kind::kOwned && buffer_->is_unique();
  }
  // Whether the elements live in a plan's arena, and so only until the current kernel returns.
  bool is_transient() const { return data_ && !buffer_; }
  Buffer* buffer() const { return buffer_.get(); }

  // For code that runs kernels: a slot keeps its dtype and shape while elements come and go.
  void Describe(DType dtype) { dtype_ = dtype; }
  void Describe(const Shape& shape) { shape_ = shape; }
  void Allocate();
  void Deallocate() {
    buffer_ = nullptr;
    data_ = nullptr;
  }

 private:
  [[noreturn]] void FailNotScalar(DType wanted) const;

  DType dtype_ = DType::kInvalid;
  Shape shape_;
  int64_t size_ = 0;
  void* data_ = nullptr;
  Ref<Buffer> buffer_;
};

// "float32[2,3]".
std::string ToString(const Tensor& tensor);

// Copies `count` elements of any dtype. The ranges must not overlap.
void CopyElements(DType dtype, const void* from, void* to, int64_t count);
// Sets elements to zero, the empty string or no object.
void ZeroElements(DType dtype, void* to, int64_t count);

// Whether dtype, shape and every element's bits are the same.
bool Identical(const Tensor& a, const Tensor& b);

[[noreturn]] void FailWrongObject(const Tensor& handle, std::string_view wanted_kind);

// The object that a resource or variant tensor's first element points at. Fails unless it is a T.
template <class T>
T& ObjectAs(const Tensor& handle) {
  const bool is_handle = kObjectTypes.contains(handle.dtype()) && handle.size() > 0;
  T* object = is_handle ? dynamic_cast<T*>(handle.data<ObjectRef>()->get()) : nullptr;
  if (!object) FailWrongObject(handle, T::kKind);
  return *object;
}

}  // namespace tailrace
