#include "tensor/dtype.h"

#include <iterator>
#include <vector>

#include "base/error.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

// Indexed by code.
constexpr std::string_view kNames[] = {"invalid",
                                       "float32",
                                       "float64",
                                       "int32",
                                       "uint8",
                                       "int16",
                                       "int8",
                                       "string",
                                       "complex64",
                                       "int64",
                                       "bool",
                                       "qint8",
                                       "quint8",
                                       "qint32",
                                       "bfloat16",
                                       "qint16",
                                       "quint16",
                                       "uint16",
                                       "complex128",
                                       "float16",
                                       "resource",
                                       "variant",
                                       "uint32",
                                       "uint64",
                                       "float8_e5m2",
                                       "float8_e4m3fn",
                                       "float8_e4m3fnuz",
                                       "float8_e4m3b11fnuz",
                                       "float8_e5m2fnuz",
                                       "int4",
                                       "uint4"};

}  // namespace

std::string ToString(DType dtype) {
  const auto code = static_cast<uint32_t>(WithoutRef(dtype));
  if (code >= std::size(kNames)) return Format("dtype {}", static_cast<int>(dtype));
  return Format("{}{}", kNames[code], IsRef(dtype) ? "_ref" : "");
}

std::optional<DType> DTypeFromName(std::string_view name) {
  for (size_t code = 1; code < std::size(kNames); ++code) {
    if (kNames[code] == name) return static_cast<DType>(code);
  }
  return std::nullopt;
}

std::string ToString(DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (size_t code = 1; code < std::size(kNames); ++code) {
    if (dtypes.contains(static_cast<DType>(code))) names.push_back(kNames[code]);
  }
  return Join(names);
}

void FailUnsupportedDType(DType dtype, DTypeSet supported) {
  Fail(Code::kNotFound, "there is no kernel for {}; supported dtypes: {}", dtype, supported);
}

}  // namespace tailrace
