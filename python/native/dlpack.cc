// Shares tensors with other libraries through DLPack capsules.

#include "python/native/operand.h"

namespace tailrace::python {
namespace {

// DLManagedTensor, as the DLPack specification lays it out.
struct ManagedTensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t type_code;
  uint8_t type_bits;
  uint16_t type_lanes;
  const int64_t* shape;
  const int64_t* strides;
  uint64_t byte_offset;
  void* owner;
  void (*deleter)(ManagedTensor*);
};

constexpr int32_t kCpu = 1;
constexpr const char* kUnused = "dltensor";
constexpr const char* kUsed = "used_dltensor";

// Indexed by DLPack's type code.
constexpr DTypeSet kTypesOfCode[] = {kSignedTypes, kUnsignedTypes,   kFloatTypes - DType::kBFloat16,
                                     {},           DType::kBFloat16, kComplexTypes,
                                     DType::kBool};

struct Export {
  Tensor tensor;
  Dims strides;
  ManagedTensor managed;
};

void DeleteIfUnused(PyObject* capsule) {
  if (!PyCapsule_IsValid(capsule, kUnused)) return;
  auto* managed = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule, kUnused));
  managed->deleter(managed);
}

nb::object ToCapsule(const Tensor& tensor) {
  uint8_t code = 0;
  while (code < std::size(kTypesOfCode) && !kTypesOfCode[code].contains(tensor.dtype())) ++code;
  TR_REQUIRE(code < std::size(kTypesOfCode), "DLPack cannot hold {}", tensor);
  auto* exported = new Export{tensor, tensor.shape().Strides(), {}};
  exported->managed = {
      .data = exported->tensor.bytes(),
      .device_type = kCpu,
      .rank = tensor.rank(),
      .type_code = code,
      .type_bits = static_cast<uint8_t>(8 * SizeOf(tensor.dtype())),
      .type_lanes = 1,
      .shape = exported->tensor.shape().dims().data(),
      .strides = exported->strides.data(),
      .owner = exported,
      .deleter = [](ManagedTensor* managed) { delete static_cast<Export*>(managed->owner); }};
  return Checked(PyCapsule_New(&exported->managed, kUnused, DeleteIfUnused));
}

class ImportedBuffer final : public Buffer {
 public:
  ImportedBuffer(ManagedTensor* managed, const void* data)
      : Buffer(Kind::kForeign, data), managed_(managed) {}
  ~ImportedBuffer() override {
    if (managed_->deleter) managed_->deleter(managed_);
  }

 private:
  ManagedTensor* managed_;
};

DType DTypeOf(const ManagedTensor& managed) {
  const bool is_known = managed.type_lanes == 1 && managed.type_code < std::size(kTypesOfCode);
  for (int code = 1; is_known && code <= static_cast<int>(DType::kUInt64); ++code) {
    const auto dtype = static_cast<DType>(code);
    if (kTypesOfCode[managed.type_code].contains(dtype) && 8 * SizeOf(dtype) == managed.type_bits) {
      return dtype;
    }
  }
  Fail(Code::kInvalidArgument, "no dtype is DLPack's type {} with {} bits and {} lanes",
       managed.type_code, managed.type_bits, managed.type_lanes);
}

nb::object FromCapsule(nb::handle capsule) {
  TR_REQUIRE(PyCapsule_IsValid(capsule.ptr(), kUnused),
             "expected a DLPack capsule that has not been used yet");
  auto* managed = static_cast<ManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), kUnused));
  TR_REQUIRE(managed->device_type == kCpu, "the DLPack tensor is not in the CPU's memory");
  const DType dtype = DTypeOf(*managed);
  const Shape shape(std::span(managed->shape, managed->rank));
  if (shape.num_elements() == 0) return ToPython(Tensor(dtype, shape));
  const Dims strides = shape.Strides();
  for (int i = 0; managed->strides && i < shape.rank(); ++i) {
    TR_REQUIRE(shape[i] == 1 || managed->strides[i] == strides[i],
               "the DLPack tensor must be contiguous and row-major");
  }
  const std::byte* data = static_cast<std::byte*>(managed->data) + managed->byte_offset;
  PyCapsule_SetName(capsule.ptr(), kUsed);
  const Tensor tensor = Tensor::Over(dtype, shape, data, MakeRef<ImportedBuffer>(managed, data));
  const bool is_aligned = reinterpret_cast<uintptr_t>(data) % SizeOf(dtype) == 0;
  return Wrap(is_aligned ? tensor : tensor.Clone(), parts.tensor);
}

}  // namespace

void BindDlpack(nb::module_& module) {
  module.def("to_dlpack", ToCapsule);
  module.def("from_dlpack", FromCapsule);
}

}  // namespace tailrace::python
