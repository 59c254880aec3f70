#include "cli/values/number.h"

#include <strings.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "tensor/dispatch.h"

namespace tailrace::cli {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);

constexpr DTypeSet kStoredTypes = kRealTypes | DType::kBool;

template <class T>
std::optional<Number> ParseAs(std::string_view text) {
  T value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool IsWord(std::string_view text, std::string_view word) {
  return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
}

// Returns whether the value fits.
template <class T>
bool Store(Number value, T& element) {
  if constexpr (kIsFloat<T>) {
    element = T(static_cast<Wide<T>>(value));
    return std::isfinite(static_cast<Wide<T>>(element)) || !std::isfinite(value);
  } else {
    using Limits = std::numeric_limits<T>;
    if (!(value >= Limits::min() && value <= Limits::max())) return false;
    element = static_cast<T>(value);
    return element == value;
  }
}

}  // namespace

DType PartType(DType dtype) {
  constexpr std::pair<DType, DType> kParts[] = {
      {DType::kComplex64, DType::kFloat32}, {DType::kComplex128, DType::kFloat64},
      {DType::kQInt8, DType::kInt8},        {DType::kQUInt8, DType::kUInt8},
      {DType::kQInt16, DType::kInt16},      {DType::kQUInt16, DType::kUInt16},
      {DType::kQInt32, DType::kInt32}};
  for (const auto& [whole, part] : kParts) {
    if (whole == dtype) return part;
  }
  return dtype;
}

std::optional<Number> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (text == "-0") return -0.0;
  if (const auto value = ParseAs<int64_t>(text)) return value;
  if (const auto value = ParseAs<uint64_t>(text)) return value;
  if (const auto value = ParseAs<double>(text)) return value;
  return ParseAs<Number>(text);
}

std::string FormatNumber(Number value) {
  if (value != std::floor(value) || value < INT64_MIN || value > UINT64_MAX) {
    return Format("{}", static_cast<double>(value));
  }
  return value < 0 ? Format("{}", static_cast<int64_t>(value))
                   : Format("{}", static_cast<uint64_t>(value));
}

Number LoadNumber(const Tensor& tensor, int64_t i) {
  return Dispatch<kStoredTypes>(PartType(tensor.dtype()), [&]<class T>() {
    return static_cast<Number>(static_cast<Wide<T>>(tensor.data<T>()[i]));
  });
}

void StoreNumber(Number value, Tensor& tensor, int64_t i) {
  const bool is_complex = kComplexTypes.contains(tensor.dtype());
  const bool fits = Dispatch<kStoredTypes>(PartType(tensor.dtype()), [&]<class T>() {
    T* element = reinterpret_cast<T*>(tensor.bytes() + i * SizeOf(tensor.dtype()));
    return Store(value, element[0]) && (!is_complex || Store(0, element[1]));
  });
  TR_REQUIRE(fits, "{} cannot hold {}", tensor.dtype(), FormatNumber(value));
}

void StoreText(std::string_view text, Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kBool && (IsWord(text, "true") || IsWord(text, "false"))) {
    return StoreNumber(IsWord(text, "true"), tensor, i);
  }
  const std::optional<Number> value = ParseNumber(text);
  TR_REQUIRE(value, "{} is not a {}", Quote(text), dtype == DType::kBool ? "bool" : "number");
  // This is what a spreadsheet makes of a long identifier.
  const bool is_rounded = std::abs(*value) >= 0x1p53 && text.find_first_of(".eE") != text.npos;
  TR_REQUIRE(!is_rounded || !kIntegerTypes.contains(dtype),
             "{} may have lost digits: write this {} in full, without a point or an exponent",
             Quote(text), dtype);
  StoreNumber(*value, tensor, i);
}

Tensor ConvertTensor(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  if (kComplexTypes.contains(from) && kComplexTypes.contains(dtype)) {
    const Tensor parts = tensor.Reinterpreted(PartType(from), {2 * tensor.size()});
    return ConvertTensor(parts, PartType(dtype)).Reinterpreted(dtype, tensor.shape());
  }
  TR_REQUIRE(kStoredTypes.contains(from) && IsPlain(dtype), "it holds {}, but the model takes {}",
             from, dtype);
  const bool must_be_exact = !kFloatTypes.contains(from) && kFloatTypes.contains(dtype);
  Tensor converted(dtype, tensor.shape());
  int64_t i = 0;
  try {
    for (; i < tensor.size(); ++i) {
      const Number value = LoadNumber(tensor, i);
      StoreNumber(value, converted, i);
      TR_REQUIRE(!must_be_exact || LoadNumber(converted, i) == value, "{} cannot hold {} exactly",
                 dtype, FormatNumber(value));
    }
  } catch (const Error& error) {
    Fail(error.code(), "it holds {}, and {} (element {}); convert the data to {} yourself", from,
         error.message(), i, dtype);
  }
  return converted;
}

}  // namespace tailrace::cli
