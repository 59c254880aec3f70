#include "capi/tensor.h"

#include <cstring>

#include "base/arithmetic.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "tensorflow/c/tf_tstring.h"

namespace tailrace::capi {
namespace {

// What TF_NewTensor was given. Going out of scope gives it back.
class CallerBytes {
 public:
  using Deallocator = void (*)(void*, size_t, void*);

  CallerBytes(void* data, size_t length, Deallocator deallocator, void* argument)
      : data_(data), length_(length), deallocator_(deallocator), argument_(argument) {}
  CallerBytes(CallerBytes&& other) noexcept
      : CallerBytes(other.data_, other.length_, std::exchange(other.deallocator_, nullptr),
                    other.argument_) {}
  ~CallerBytes() {
    if (deallocator_) deallocator_(data_, length_, argument_);
  }

  void* data() const { return data_; }

 private:
  void* data_;
  size_t length_;
  Deallocator deallocator_;
  void* argument_;
};

class CallerBuffer final : public Buffer, public Pooled {
 public:
  explicit CallerBuffer(CallerBytes&& bytes)
      : Buffer(Kind::kForeign, bytes.data()), bytes_(std::move(bytes)) {}

 private:
  CallerBytes bytes_;
};

bool IsAligned(const void* data, size_t alignment) {
  return reinterpret_cast<uintptr_t>(data) % alignment == 0;
}

// The shape of a tensor that a caller makes of `length` bytes.
Shape CheckedShape(DType dtype, const int64_t* dims, int num_dims, size_t length) {
  TR_REQUIRE(SizeOf(dtype) > 0 && !kObjectTypes.contains(dtype),
             "a tensor of {} cannot be made of bytes", dtype);
  Shape shape = ShapeFrom(dims, num_dims);
  TR_REQUIRE(shape.is_known(), "a tensor cannot have the shape {}", shape);
  TR_REQUIRE(static_cast<int64_t>(length) >= CheckedMul(shape.num_elements(), SizeOf(dtype)),
             "{} bytes cannot hold {}{}", length, dtype, shape);
  return shape;
}

TF_Tensor* NewTensor(const char* call, Tensor value, size_t byte_size,
                     TF_Tensor::Origin origin = TF_Tensor::Origin::kLibrary) {
  auto* tensor = new TF_Tensor{{}, std::move(value), byte_size, origin};
  return HandOut(kTensorKind, tensor, call, &tensor->tensor);
}

// The memory is plain bytes even for strings. As in TensorFlow, the caller frees those, and some
// callers do it through a copy of the TF_TString, which leaves no trace in the tensor.
TF_Tensor* Allocate(const char* call, DType dtype, const Shape& shape, size_t length) {
  Ref<Buffer> buffer = Buffer::Allocate(DType::kUInt8, static_cast<int64_t>(length));
  buffer->MarkForeign();
  void* data = buffer->data();
  if (dtype == DType::kString) std::memset(data, 0, length);
  return NewTensor(call, Tensor::Over(dtype, shape, data, std::move(buffer)), length);
}

}  // namespace

Shape ShapeFrom(const int64_t* dims, int num_dims) {
  if (num_dims < 0) return Shape::Unknown();
  TR_REQUIRE(num_dims <= kMaxRank, "rank {} is over the limit of {}", num_dims, kMaxRank);
  const std::span<const int64_t> values = Array(dims, num_dims, "the array of dimensions");
  for (int64_t dim : values) {
    TR_REQUIRE(dim >= kUnknownDim, "the shape {} has a dimension below -1", values);
  }
  return Shape(values);
}

TF_Tensor* Export(Tensor value, const char* call) {
  // Callers expect TensorFlow's alignment, which a slice may lack.
  if (!value.is_exclusive() || !IsAligned(value.bytes(), kAlignment)) value = value.Clone();
  const size_t byte_size = value.byte_size();
  value.buffer()->MarkForeign();
  return NewTensor(call, std::move(value), byte_size);
}

TF_Tensor* ExportSharing(const Tensor& value, const char* call) {
  const bool is_foreign = value.buffer() && value.buffer()->kind() == Buffer::Kind::kForeign;
  if (!is_foreign || !IsAligned(value.bytes(), kAlignment)) return Export(value, call);
  return NewTensor(call, value, value.byte_size(), TF_Tensor::Origin::kAdopted);
}

void ExportAll(std::span<Tensor> results, std::span<TF_Tensor*> outputs, const char* call) {
  try {
    for (size_t i = 0; i < results.size(); ++i) outputs[i] = Export(std::move(results[i]), call);
  } catch (...) {
    for (TF_Tensor*& output : outputs) TF_DeleteTensor(std::exchange(output, nullptr));
    throw;
  }
}

Tensor Retain(const TF_Tensor& tensor) {
  const bool dies_with_tensor =
      tensor.origin == TF_Tensor::Origin::kBorrowed || tensor.tensor.dtype() == DType::kString;
  return dies_with_tensor ? tensor.tensor.Clone() : tensor.tensor;
}

}  // namespace tailrace::capi

using namespace tailrace;
using namespace tailrace::capi;

size_t TF_DataTypeSize(TF_DataType dtype) {
  if (dtype >= TF_FLOAT8_E5M2 && dtype <= TF_UINT4) return 1;
  return IsPlain(static_cast<DType>(dtype)) ? SizeOf(static_cast<DType>(dtype)) : 0;
}

TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int num_dims, size_t length) {
  return Guard(nullptr, [&] {
    const auto dtype = static_cast<DType>(type);
    return Allocate("TF_AllocateTensor", dtype, CheckedShape(dtype, dims, num_dims, length),
                    length);
  });
}

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int num_dims, void* data,
                        size_t length, void (*deallocator)(void*, size_t, void*), void* argument) {
  return Guard(nullptr, [&] {
    CallerBytes bytes(data, length, deallocator, argument);
    const auto dtype = static_cast<DType>(type);
    const Shape shape = CheckedShape(dtype, dims, num_dims, length);
    const std::string_view source = Bytes(data, length, "the data");
    // Programs that work on TensorFlow may rely on its copy of adopted bytes that are not aligned.
    const bool needs_full_alignment = deallocator && IsPlain(dtype);
    if (!IsAligned(data, needs_full_alignment ? kAlignment : std::min<size_t>(SizeOf(dtype), 8))) {
      TR_REQUIRE(IsPlain(dtype), "the strings are misaligned");
      TF_Tensor* copy = Allocate("TF_NewTensor", dtype, shape, length);
      source.copy(reinterpret_cast<char*>(copy->tensor.bytes()), length);
      return copy;
    }
    return NewTensor(
        "TF_NewTensor", Tensor::Over(dtype, shape, data, MakeRef<CallerBuffer>(std::move(bytes))),
        length, deallocator ? TF_Tensor::Origin::kAdopted : TF_Tensor::Origin::kBorrowed);
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { TakeBack(kTensorKind, tensor, __func__); }

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return static_cast<TF_DataType>(tensor ? tensor->tensor.dtype() : DType::kInvalid);
}

int TF_NumDims(const TF_Tensor* tensor) { return tensor ? tensor->tensor.rank() : 0; }

int64_t TF_Dim(const TF_Tensor* tensor, int index) {
  return tensor && InRange(index, tensor->tensor.rank()) ? tensor->tensor.dim(index) : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return tensor ? tensor->tensor.size() : 0;
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor ? tensor->byte_size : 0; }

void* TF_TensorData(const TF_Tensor* tensor) {
  return tensor ? const_cast<std::byte*>(tensor->tensor.bytes()) : nullptr;
}

size_t TF_TensorDefaultAlignment() { return kAlignment; }

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return tensor && IsAligned(tensor->tensor.bytes(), kAlignment);
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  const bool is_ours = tensor && tensor->origin == TF_Tensor::Origin::kLibrary;
  return is_ours && tensor->tensor.buffer()->is_unique() ? tensor : nullptr;
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status) {
  Guard(status, [&] {
    const TF_Tensor& source = Deref(from, "the tensor to cast");
    TF_Tensor& target = Deref(to, "the tensor to set");
    Tensor view = source.tensor.Reinterpreted(static_cast<DType>(dtype), ShapeFrom(dims, num_dims));
    // A view that would be misaligned is a copy.
    if (view.is_exclusive()) view.buffer()->MarkForeign();
    target.tensor = std::move(view);
    target.byte_size = target.tensor.byte_size();
    target.origin = source.origin;
  });
}

static_assert(sizeof(TF_TString) == sizeof(TString));

static TString& Unwrap(TF_TString* string) { return *reinterpret_cast<TString*>(string); }
static const TString& Unwrap(const TF_TString* string) {
  static constexpr TF_TString kEmpty = {};
  return *reinterpret_cast<const TString*>(string ? string : &kEmpty);
}

void TF_StringInit(TF_TString* string) {
  if (string) *string = {};
}

void TF_StringDealloc(TF_TString* string) {
  if (string) Unwrap(string).Clear();
}

void TF_StringCopy(TF_TString* string, const char* bytes, size_t size) {
  if (string) Guard(nullptr, [&] { Unwrap(string) = Bytes(bytes, size, "the text"); });
}

void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size) {
  if (string) Guard(nullptr, [&] { Unwrap(string).AssignView(Bytes(bytes, size, "the text")); });
}

const char* TF_StringGetDataPointer(const TF_TString* string) { return Unwrap(string).data(); }

size_t TF_StringGetSize(const TF_TString* string) { return Unwrap(string).size(); }

size_t TF_StringGetCapacity(const TF_TString* string) { return Unwrap(string).capacity(); }

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(Unwrap(string).kind());
}
