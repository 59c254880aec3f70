#include "analysis/profiles/ascend/decimal.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace tailrace::profiles::ascend {
namespace {

constexpr uint64_t kLargest = 4'500'000'000'000'000'000;
constexpr int kMostDigits = 19;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Multiplies by a power of ten.
bool Scale(uint64_t& value, int power) {
  for (; power > 0 && value > 0; --power) {
    if (value > kLargest / 10) return false;
    value *= 10;
  }
  for (; power < 0 && value > 0; ++power) value = (value + (power == -1 ? 5 : 0)) / 10;
  return value <= kLargest;
}

inline bool ParsePlain(std::string_view text, Decimal& number) {
  const char* at = text.begin();
  const char* const end = text.end();
  const bool is_negative = at != end && *at == '-';
  at += at != end && (*at == '-' || *at == '+');
  uint64_t digits = 0;
  ptrdiff_t room = kMostDigits;
  const auto take_digits = [&] {
    const char* const first = at;
    const char* const limit = at + std::min(room, end - at);
    for (; at != limit && IsDigit(*at); ++at) digits = digits * 10 + (*at - '0');
    room -= at - first;
    return static_cast<int>(at - first);
  };
  const int whole_digits = take_digits();
  if (at != end && (*at == '.' || *at == ',')) {
    number.decimal_mark = *at++;
    number.last_place = -take_digits();
    number.mark_may_group = number.last_place == -3 && whole_digits <= 3 && digits >= 1000;
    while (at != end && IsDigit(*at)) ++at;
  }
  if (room == kMostDigits) return false;
  if (at != end && (*at == 'e' || *at == 'E')) {
    ++at;
    int16_t exponent = 0;
    const auto result = std::from_chars(at + (at != end && *at == '+'), end, exponent);
    if (result.ec != std::errc()) return false;
    at = result.ptr;
    number.last_place += exponent;
    number.mark_may_group = false;
  }
  if (at != end || !Scale(digits, number.last_place + 3)) return false;
  number.thousandths = static_cast<int64_t>(digits) * (is_negative ? -1 : 1);
  return true;
}

// "1,234.5", "1.234,5", "1 234,5" or "1'234.5".
[[gnu::cold]] std::optional<Decimal> ParseGrouped(std::string_view text) {
  constexpr std::string_view kMarks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  const size_t first_group = text.find_first_not_of("0123456789");
  if (first_group == 0 || first_group > 3) return std::nullopt;
  std::string plain(text.substr(0, first_group));
  text.remove_prefix(first_group);
  for (const std::string_view mark : kMarks) {
    if (!text.starts_with(mark)) continue;
    for (; text.starts_with(mark); text.remove_prefix(mark.size() + 3)) {
      if (text.size() < mark.size() + 3) return std::nullopt;
      plain += text.substr(mark.size(), 3);
    }
    Decimal number = {.grouping_mark = mark == "," || mark == "." ? mark[0] : '\0'};
    if ((!text.empty() && IsDigit(text[0])) || !ParsePlain(plain.append(text), number)) break;
    return number;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Decimal> ParseDecimal(std::string_view text) {
  std::optional<Decimal> number(std::in_place);
  if (!ParsePlain(text, *number)) number = ParseGrouped(text);
  return number;
}

}  // namespace tailrace::profiles::ascend
