#include "cli/values/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "analysis/text/encoding.h"
#include "cli/values/number.h"
#include "eager/eager_op.h"

namespace tailrace::cli {
namespace {

constexpr std::pair<std::string_view, DType> kTypeCodes[] = {
    {"b1", DType::kBool},      {"i1", DType::kInt8},       {"i2", DType::kInt16},
    {"i4", DType::kInt32},     {"i8", DType::kInt64},      {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},    {"u4", DType::kUInt32},     {"u8", DType::kUInt64},
    {"f2", DType::kFloat16},   {"f4", DType::kFloat32},    {"f8", DType::kFloat64},
    {"c8", DType::kComplex64}, {"c16", DType::kComplex128}};

// The text is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
struct Header {
  explicit Header(std::string_view literal) : text(literal) {
    const std::string_view descr = Value("descr");
    TR_REQUIRE(!descr.starts_with('['), "it holds records with named fields: save a plain array");
    RequireValid(descr.size() > 3);
    is_big_endian = descr[1] == '>';
    type_code = descr.substr(2, descr.find(descr[0], 2) - 2);
    is_fortran_order = Value("fortran_order").starts_with("True");

    std::string_view dims = Value("shape");
    RequireValid(dims.starts_with('(') && dims.find(')') != dims.npos);
    for (dims.remove_prefix(1); Skip(dims, " ,L"), !dims.starts_with(')');) {
      int64_t dim = -1;
      dims = {std::from_chars(dims.begin(), dims.end(), dim).ptr, dims.end()};
      RequireValid(dim >= 0 && shape.rank() < kMaxRank);
      shape.Append(dim);
    }
  }

  static void Skip(std::string_view& rest, std::string_view characters) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(characters)));
  }

  void RequireValid(bool is_valid) const {
    TR_REQUIRE(is_valid, "its .npy header is damaged: {}", Quote(text));
  }

  // From the start of the key's value to the header's end.
  std::string_view Value(std::string_view key) const {
    const size_t colon = text.find(':', text.find(key));
    RequireValid(colon != text.npos);
    std::string_view value = text.substr(colon + 1);
    Skip(value, " ");
    return value;
  }

  std::string_view text;
  std::string_view type_code;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
};

std::string_view Take(std::string_view& bytes, size_t size) {
  TR_REQUIRE(size <= bytes.size(), "it is cut short inside its .npy header");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

void RequireDataSize(const Header& header, int64_t item_size, std::string_view data) {
  const size_t needed = Shape(header.shape).Append(item_size).num_elements();
  TR_REQUIRE(data.size() == needed, "{}: shape {} needs {} bytes of data, but there are {}",
             data.size() < needed ? "it is cut short" : "it holds more than one array",
             header.shape, needed, data.size());
}

Tensor DecodeStrings(const Header& header, std::string_view data) {
  const bool is_unicode = header.type_code[0] == 'U';
  int32_t width = 0;
  std::from_chars(header.type_code.begin() + 1, header.type_code.end(), width);
  header.RequireValid(width > 0);
  const int64_t item_size = int64_t{width} * (is_unicode ? 4 : 1);
  RequireDataSize(header, item_size, data);
  Tensor tensor(DType::kString, header.shape);
  for (TString& element : tensor.span<TString>()) {
    const std::string_view item = Take(data, item_size);
    const std::optional<std::string> padded =
        is_unicode ? Recode(item, header.is_big_endian ? "UTF-32BE" : "UTF-32LE", "UTF-8")
                   : std::string(item);
    TR_REQUIRE(padded, "one of its strings is not valid Unicode");
    element = std::string_view(*padded).substr(0, padded->find_last_not_of('\0') + 1);
  }
  return tensor;
}

Tensor DecodeNumbers(const Header& header, std::string_view data) {
  TR_REQUIRE(!header.type_code.starts_with('O'),
             "it holds pickled Python objects: save it with a dtype of numbers, str or bytes");
  const auto* type = std::find_if(std::begin(kTypeCodes), std::end(kTypeCodes),
                                  [&](const auto& one) { return one.first == header.type_code; });
  TR_REQUIRE(type != std::end(kTypeCodes),
             "no tensor has NumPy's dtype {}: save it with a dtype such as float32",
             Quote(header.type_code));
  const DType dtype = type->second;
  RequireDataSize(header, SizeOf(dtype), data);
  Tensor tensor(dtype, header.shape);
  auto* bytes = reinterpret_cast<uint8_t*>(tensor.bytes());
  std::memcpy(bytes, data.data(), data.size());
  const size_t word = SizeOf(PartType(dtype));
  for (size_t at = 0; header.is_big_endian && at < data.size(); at += word) {
    std::reverse(bytes + at, bytes + at + word);
  }
  for (size_t at = 0; dtype == DType::kBool && at < data.size(); ++at) bytes[at] = bytes[at] != 0;
  return tensor;
}

// `tensor` has the right shape, but its elements are stored with the first axis fastest.
Tensor FromFortranOrder(const Tensor& tensor) {
  Shape reversed;
  Dims axes;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    reversed.Append(tensor.dim(axis));
    axes.push_back(axis);
  }
  const Tensor inputs[] = {tensor.Reshaped(reversed), Tensor::Vector<int64_t>(axes)};
  return RunOp(*MakeRef<EagerContext>(), "Transpose", inputs)[0];
}

}  // namespace

Tensor DecodeNpy(std::string_view bytes) {
  Take(bytes, kNpyMagic.size());
  const int version = Take(bytes, 2)[0];
  TR_REQUIRE(version >= 1 && version <= 3, "it has the unknown .npy version {}", version);
  const std::string_view size_field = Take(bytes, version == 1 ? 2 : 4);
  uint32_t header_size = 0;
  std::memcpy(&header_size, size_field.data(), size_field.size());
  const Header header(Take(bytes, header_size));
  const bool is_string = header.type_code.starts_with('S') || header.type_code.starts_with('U');
  const Tensor tensor = is_string ? DecodeStrings(header, bytes) : DecodeNumbers(header, bytes);
  return header.is_fortran_order ? FromFortranOrder(tensor) : tensor;
}

std::string EncodeNpy(const Tensor& tensor) {
  if (tensor.dtype() == DType::kBFloat16) return EncodeNpy(ConvertTensor(tensor, DType::kFloat32));
  const DType dtype =
      kQuantizedTypes.contains(tensor.dtype()) ? PartType(tensor.dtype()) : tensor.dtype();
  const auto* type = std::find_if(std::begin(kTypeCodes), std::end(kTypeCodes),
                                  [&](const auto& one) { return one.second == dtype; });
  TR_REQUIRE(type != std::end(kTypeCodes), "a .npy file cannot hold {}", dtype);
  std::string header = Format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                              SizeOf(dtype) == 1 ? '|' : '<', type->first,
                              Join(tensor.shape().dims()), tensor.rank() == 1 ? "," : "");
  // The magic, a version and the header's size come first. The data is aligned.
  constexpr size_t kPreambleSize = kNpyMagic.size() + 4;
  constexpr size_t kAlignment = 64;
  header.append(kAlignment - 1 - (kPreambleSize + header.size()) % kAlignment, ' ').append("\n");
  std::string file(kNpyMagic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(reinterpret_cast<const char*>(tensor.bytes()),
                                    tensor.byte_size());
}

}  // namespace tailrace::cli
