#include "kernels/strings/parse_number.h"

#include <fast_float/fast_float.h>

#include <charconv>

#include "kernels/strings/text.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

template <class T>
bool ParseMagnitude(std::string_view text, T& value) {
  const char* end = text.data() + text.size();
  if constexpr (kIsFloat<T>) {
    if (text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x' && text[2] != '-') {
      const auto [stop, error] =
          std::from_chars(text.data() + 2, end, value, std::chars_format::hex);
      return stop == end && error == std::errc();
    }
    // Overflow is no error: it gives infinity.
    const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
    return stop == end && error != std::errc::invalid_argument;
  } else {
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return stop == end && error == std::errc();
  }
}

template <class T>
bool ParseNumber(std::string_view text, void* element) {
  T& value = *static_cast<T*>(element);
  text = StripSpace(text);
  // An integer's minus stays with its digits, as the lowest value has no positive twin.
  const bool negate = kIsFloat<T> && text.starts_with('-');
  if (negate || text.starts_with('+')) {
    text.remove_prefix(1);
    if (text.starts_with('-') || text.starts_with('+')) return false;
  }
  if (text.empty() || !ParseMagnitude(text, value)) return false;
  if (negate) value = -value;
  return true;
}

bool StoreString(std::string_view text, void* element) {
  SetText(*static_cast<TString*>(element), text);
  return true;
}

}  // namespace

ElementParser FindElementParser(DType dtype) {
  if (dtype == DType::kString) return StoreString;
  constexpr DTypeSet kParsed =
      kIndexTypes | DType::kUInt32 | DType::kUInt64 | DType::kFloat32 | DType::kFloat64;
  return Dispatch<kParsed>(dtype, []<class T>() -> ElementParser { return ParseNumber<T>; });
}

}  // namespace tailrace
