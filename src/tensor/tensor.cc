#include "tensor/tensor.h"

#include <array>
#include <cstring>

#include "base/arithmetic.h"
#include "tensor/dispatch.h"
#include "tensor/owned_buffer.h"

namespace tailrace {
namespace {

int64_t CountElements(const Shape& shape) {
  const int64_t count = shape.num_elements();
  TR_REQUIRE(count >= 0, "a tensor cannot have the shape {}: a dimension is negative or unknown",
             shape);
  TR_REQUIRE(shape.rank() <= kMaxRank, "rank {} is over the limit of {}", shape.rank(), kMaxRank);
  return count;
}

// SizeOf for each plain dtype, and 0 for the rest.
constexpr auto kPlainSizes = [] {
  std::array<uint8_t, 32> sizes = {};
  for (size_t code = 0; code < sizes.size(); ++code) {
    const auto dtype = static_cast<DType>(code);
    sizes[code] = IsPlain(dtype) ? SizeOf(dtype) : 0;
  }
  return sizes;
}();

// The number of elements if it is surely valid and under 2^31, else -1.
[[gnu::always_inline]] inline int64_t QuickCount(const Shape& shape) {
  if (!shape.has_rank() || shape.rank() > kMaxRank) [[unlikely]] {
    return -1;
  }
  uint64_t count = 1;
  for (uint64_t dim : shape.dims()) {
    count *= dim;
    if ((count | dim) >> 31) [[unlikely]] {
      return -1;
    }
  }
  return static_cast<int64_t>(count);
}

void CopyStrings(const TString* from, TString* to, int64_t count) {
  for (const TString* end = from + count; from < end; ++from, ++to) {
    if (from->kind() == TString::Kind::kSmall && to->kind() == TString::Kind::kSmall) {
      std::memcpy(static_cast<void*>(to), static_cast<const void*>(from), sizeof(TString));
    } else {
      *to = *from;
    }
  }
}

}  // namespace

void Tensor::Allocate() {
  const auto code = static_cast<uint32_t>(dtype_);
  const int64_t count = QuickCount(shape_);
  if (count >= 0 && !buffer_ && code < kPlainSizes.size() && kPlainSizes[code] > 0) [[likely]] {
    size_ = count;
    buffer_ = OwnedBuffer::Make(count * kPlainSizes[code]);
  } else {
    size_ = CountElements(shape_);
    buffer_ = Buffer::Allocate(dtype_, size_);
  }
  data_ = buffer_->data();
}

Tensor Tensor::Zeros(DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  if (IsPlain(dtype)) std::memset(tensor.data_, 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::OfString(std::string_view text) {
  Tensor tensor(DType::kString, {});
  *tensor.data<TString>() = text;
  return tensor;
}

Tensor Tensor::OfIntegers(DType dtype, const Shape& shape, std::span<const int64_t> values) {
  Tensor tensor(dtype, shape);
  TR_REQUIRE(tensor.size() == values.size(), "{} values cannot fill {}", values.size(), shape);
  Dispatch<kIntegerTypes>(dtype, [&]<class T>() {
    for (size_t i = 0; i < values.size(); ++i) {
      TR_REQUIRE(std::in_range<T>(values[i]), "{} does not fit in {}", values[i], dtype);
      tensor.data<T>()[i] = static_cast<T>(values[i]);
    }
  });
  return tensor;
}

Tensor Tensor::OfObject(DType dtype, ObjectRef object) {
  Tensor tensor(dtype, {});
  *tensor.data<ObjectRef>() = std::move(object);
  return tensor;
}

Tensor Tensor::Over(DType dtype, const Shape& shape, const void* data, Ref<Buffer> buffer) {
  Tensor tensor = Unallocated(dtype, shape);
  tensor.size_ = CountElements(shape);
  // An empty tensor still counts as allocated.
  alignas(64) static constexpr char kNothing = 0;
  tensor.data_ = const_cast<void*>(data ? data : &kNothing);
  tensor.buffer_ = std::move(buffer);
  return tensor;
}

Tensor Tensor::Unallocated(DType dtype, const Shape& shape) {
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.shape_ = shape;
  return tensor;
}

int64_t Tensor::IntegerAt(int64_t i) const {
  if (dtype_ == DType::kInt32) return data<int32_t>()[i];
  TR_REQUIRE(kIntegerTypes.contains(dtype_), "expected integers, but got {}", *this);
  return Dispatch<kIntegerTypes>(dtype_,
                                 [&]<class T>() { return static_cast<int64_t>(data<T>()[i]); });
}

int64_t Tensor::AsInteger() const {
  TR_REQUIRE(size_ == 1, "expected one integer, but got {}", *this);
  return IntegerAt(0);
}

Dims Tensor::AsIntegers() const {
  TR_REQUIRE(size_ <= INT32_MAX / 2, "expected a short list of integers, but got {}", *this);
  Dims values(size_);
  for (int64_t i = 0; i < size_; ++i) values[i] = IntegerAt(i);
  return values;
}

Tensor Tensor::Reshaped(const Shape& shape) const { return Reinterpreted(dtype_, shape); }

Tensor Tensor::Reinterpreted(DType dtype, const Shape& shape) const {
  Tensor view = Over(dtype, shape, data_, buffer_);
  TR_REQUIRE(CheckedMul(view.size_, SizeOf(dtype)) == byte_size() &&
                 (dtype == dtype_ || (IsPlain(dtype) && IsPlain(dtype_))),
             "cannot view {} as {}", *this, view);
  if (IsPlain(dtype) &&
      reinterpret_cast<uintptr_t>(data_) % std::clamp<size_t>(SizeOf(dtype), 1, 8)) {
    return view.Clone();
  }
  return view;
}

Tensor Tensor::Rows(int64_t begin, int64_t end) const {
  TR_REQUIRE(rank() > 0 && 0 <= begin && begin <= end && end <= dim(0),
             "rows {} to {} are not in {}", begin, end, *this);
  const size_t row_bytes = dim(0) > 0 ? byte_size() / dim(0) : 0;
  return Over(dtype_, Shape(shape_).Set(0, end - begin), bytes() + begin * row_bytes, buffer_);
}

Tensor Tensor::Row(int64_t index) const {
  Tensor row = Rows(index, index + 1);
  row.shape_.Erase(0);
  return row;
}

Tensor Tensor::Clone() const {
  Tensor copy(dtype_, shape_);
  CopyElements(dtype_, data_, copy.data_, size_);
  return copy;
}

void Tensor::FailNotScalar(DType wanted) const {
  Fail(Code::kInvalidArgument, "expected one {}, but got {}", wanted, *this);
}

std::string ToString(const Tensor& tensor) {
  return Format("{}{}", tensor.dtype(), tensor.shape());
}

void CopyElements(DType dtype, const void* from, void* to, int64_t count) {
  if (count == 0) return;
  if (IsPlain(dtype)) {
    std::memcpy(to, from, count * SizeOf(dtype));
  } else if (dtype == DType::kString) {
    CopyStrings(static_cast<const TString*>(from), static_cast<TString*>(to), count);
  } else {
    std::copy_n(static_cast<const ObjectRef*>(from), count, static_cast<ObjectRef*>(to));
  }
}

void ZeroElements(DType dtype, void* to, int64_t count) {
  if (count == 0) return;
  if (IsPlain(dtype)) {
    std::memset(to, 0, count * SizeOf(dtype));
  } else if (dtype == DType::kString) {
    std::fill_n(static_cast<TString*>(to), count, TString());
  } else {
    std::fill_n(static_cast<ObjectRef*>(to), count, ObjectRef());
  }
}

bool Identical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.bytes() == b.bytes() || a.size() == 0) return true;
  if (a.dtype() == DType::kString) {
    return std::equal(a.data<TString>(), a.data<TString>() + a.size(), b.data<TString>());
  }
  return std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0;
}

void FailWrongObject(const Tensor& handle, std::string_view wanted_kind) {
  const bool is_handle = kObjectTypes.contains(handle.dtype()) && handle.size() > 0;
  const Object* object = is_handle ? handle.data<ObjectRef>()->get() : nullptr;
  Fail(Code::kInvalidArgument, "expected a {}, but got {}", wanted_kind,
       object ? Format("a {}", object->kind())
              : Format("{}{}", is_handle ? "an empty " : "", handle));
}

}  // namespace tailrace
