#include "tensor/tensor_proto.h"

#include <cstring>
#include <iterator>
#include <vector>

#include "base/arithmetic.h"
#include "tensor/dispatch.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

enum TensorField {
  kDTypeField = 1,
  kShapeField = 2,
  kContent = 4,
  kFloatValues = 5,
  kDoubleValues = 6,
  kIntValues = 7,
  kStringValues = 8,
  kComplex64Values = 9,
  kInt64Values = 10,
  kBoolValues = 11,
  kComplex128Values = 12,
  kHalfValues = 13,
  kUInt32Values = 16,
  kUInt64Values = 17,
};

constexpr size_t kSmallestSharedContent = 4096;

TensorField ValuesField(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
      return kFloatValues;
    case DType::kFloat64:
      return kDoubleValues;
    case DType::kString:
      return kStringValues;
    case DType::kComplex64:
      return kComplex64Values;
    case DType::kComplex128:
      return kComplex128Values;
    case DType::kInt64:
      return kInt64Values;
    case DType::kBool:
      return kBoolValues;
    case DType::kFloat16:
    case DType::kBFloat16:
      return kHalfValues;
    case DType::kUInt32:
      return kUInt32Values;
    case DType::kUInt64:
      return kUInt64Values;
    default:
      return kIntValues;
  }
}

// Fills from the typed repeated field. Returns how many whole elements it held.
int64_t ReadListedValues(std::string_view proto, Tensor& tensor) {
  const TensorField field = ValuesField(tensor.dtype());
  const size_t element_size = SizeOf(tensor.dtype());
  size_t used = 0;
  // On a little-endian machine, a narrower integer is a prefix of the 64-bit one.
  const auto append = [&](const void* value, size_t size) {
    if (used == tensor.byte_size()) return;
    std::memcpy(tensor.bytes() + used, value, size);
    used += size;
  };
  const auto append_real = [&](auto value) { append(&value, sizeof(value)); };
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() != field) continue;
    if (field == kFloatValues || field == kComplex64Values) {
      r.ForEachReal<float>(append_real);
    } else if (field == kDoubleValues || field == kComplex128Values) {
      r.ForEachReal<double>(append_real);
    } else if (field != kStringValues) {
      r.ForEachInt([&](int64_t value) {
        if (field == kBoolValues) value = value != 0;
        append(&value, element_size);
      });
    } else if (used < tensor.byte_size()) {
      tensor.data<TString>()[used / element_size] = r.Bytes();
      used += element_size;
    }
  }
  return static_cast<int64_t>(used / element_size);
}

Tensor FromListedValues(const Tensor& header, std::string_view proto) {
  Tensor tensor(header.dtype(), header.shape());
  const int64_t count = ReadListedValues(proto, tensor);
  if (count == 0) {
    ZeroElements(tensor.dtype(), tensor.bytes(), tensor.size());
  } else if (count < tensor.size()) {
    // The last listed value stands for all the rest.
    DispatchBySize(tensor.dtype(), [&]<class T>() {
      T* values = tensor.data<T>();
      std::fill(values + count, values + tensor.size(), values[count - 1]);
    });
  }
  return tensor;
}

// All the lengths as varints, then all the bytes.
Tensor StringsFromContent(const Shape& shape, std::string_view content) {
  TR_REQUIRE(shape.num_elements() <= content.size(), "a string tensor's content is cut short");
  Tensor tensor(DType::kString, shape);
  std::vector<uint64_t> lengths(tensor.size());
  for (uint64_t& length : lengths) length = wire::Reader::TakeVarint(content);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    TR_REQUIRE(lengths[i] <= content.size(), "a string tensor's content is cut short");
    tensor.data<TString>()[i] = content.substr(0, lengths[i]);
    content.remove_prefix(lengths[i]);
  }
  TR_REQUIRE(content.empty(), "a string tensor's content has {} bytes too many", content.size());
  return tensor;
}

Tensor Decode(std::string_view proto, const SharedBytes* owner) {
  const Tensor header = DecodeTensorHeader(proto);
  const DType dtype = header.dtype();
  TR_CHECK(!kObjectTypes.contains(dtype) || header.shape().num_elements() == 0, kUnimplemented,
           "a stored tensor of dtype {} cannot be read", dtype);
  const std::string_view content = wire::FindBytes(proto, kContent);
  if (content.empty()) return FromListedValues(header, proto);
  if (dtype == DType::kString) return StringsFromContent(header.shape(), content);

  const int64_t needed = CheckedMul(header.shape().num_elements(), SizeOf(dtype));
  TR_REQUIRE(content.size() == needed, "a stored {} needs {} bytes, but has {}", header, needed,
             content.size());
  if (owner && dtype != DType::kBool && content.size() >= kSmallestSharedContent &&
      reinterpret_cast<uintptr_t>(content.data()) % SizeOf(dtype) == 0) {
    return Tensor::Over(dtype, header.shape(), content.data(), Buffer::Over(owner->Part(content)));
  }
  Tensor tensor(dtype, header.shape());
  if (dtype == DType::kBool) {
    std::transform(content.begin(), content.end(), tensor.data<bool>(),
                   [](char c) { return c != 0; });
  } else {
    std::memcpy(tensor.bytes(), content.data(), content.size());
  }
  return tensor;
}

}  // namespace

Shape DecodeShape(std::string_view proto) {
  Shape shape;
  bool unknown_rank = false;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 3) unknown_rank = r.Bool();
    if (r.field() != 2) continue;
    int64_t size = 0;
    for (wire::Reader dim(r.Bytes()); dim.Next();) {
      if (dim.field() == 1) size = dim.Int();
    }
    TR_REQUIRE(size >= kUnknownDim, "a stored shape has the dimension {}", size);
    TR_REQUIRE(shape.rank() < kMaxRank, "a stored shape has over {} dimensions", kMaxRank);
    shape.Append(size);
  }
  return unknown_rank ? Shape::Unknown() : shape;
}

std::string EncodeShape(const Shape& shape) {
  std::string proto;
  wire::Writer writer(proto);
  if (!shape.has_rank()) writer.add_bool(3, true);
  for (int64_t size : shape.dims()) {
    std::string dim;
    if (size != 0) wire::Writer(dim).add_int64(1, size);
    wire::AddBytes(writer, 2, dim);
  }
  return proto;
}

Tensor DecodeTensorHeader(std::string_view proto) {
  DType dtype = DType::kInvalid;
  std::string shape_proto;  // Joining the occurrences of a message merges them.
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == kDTypeField) dtype = static_cast<DType>(r.Int32());
    if (r.field() == kShapeField) shape_proto += r.Bytes();
  }
  const Shape shape = DecodeShape(shape_proto);
  TR_REQUIRE(shape.num_elements() >= 0, "a stored tensor has the incomplete shape {}", shape);
  return Tensor::Unallocated(dtype, shape);
}

Tensor DecodeTensor(std::string_view proto) { return Decode(proto, nullptr); }

Tensor DecodeTensor(const SharedBytes& proto) { return Decode(proto.view(), &proto); }

std::string EncodeTensor(const Tensor& tensor) {
  TR_CHECK(!kObjectTypes.contains(tensor.dtype()), kUnimplemented,
           "a tensor of dtype {} cannot be serialized", tensor.dtype());
  std::string strings;
  std::string_view content(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  if (tensor.dtype() == DType::kString) {
    for (const TString& item : tensor.span<TString>()) {
      protozero::write_varint(std::back_inserter(strings), item.size());
    }
    for (const TString& item : tensor.span<TString>()) strings += item.view();
    content = strings;
  }
  TR_REQUIRE(content.size() <= INT32_MAX, "{} is over protobuf's limit of 2 GiB", tensor);
  std::string proto;
  wire::Writer writer(proto);
  writer.add_enum(kDTypeField, static_cast<int>(tensor.dtype()));
  wire::AddBytes(writer, kShapeField, EncodeShape(tensor.shape()));
  if (!content.empty()) wire::AddBytes(writer, kContent, content);
  return proto;
}

}  // namespace tailrace
