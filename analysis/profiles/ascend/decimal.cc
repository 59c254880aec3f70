#include "analysis/profiles/ascend/decimal.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>

namespace tailrace::profiles::ascend {
namespace {

constexpr uint64_t kLargest = 4'500'000'000'000'000'000;
constexpr int kMostDigits = 19;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Appends eight characters to the number, if all are digits.
inline bool TakeEightDigits(const char* at, uint64_t& number) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, at, 8);
  if (((word + 0x46 * kOnes) | (word - '0' * kOnes)) & (0x80 * kOnes)) return false;
  word -= '0' * kOnes;
  // Each step joins neighbours, of which the lower byte is the more significant.
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  number = number * 100'000'000 + ((word * 10'000 + (word >> 32)) & 0xffffffff);
  return true;
}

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
    while (limit - at >= 8 && TakeEightDigits(at, digits)) at += 8;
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
[[gnu::cold]] bool ParseGrouped(std::string_view text, Decimal& number) {
  constexpr std::string_view kMarks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  const size_t first_group = text.find_first_not_of("0123456789");
  if (first_group == 0 || first_group > 3) return false;
  std::string plain(text.substr(0, first_group));
  text.remove_prefix(first_group);
  for (const std::string_view mark : kMarks) {
    if (!text.starts_with(mark)) continue;
    for (; text.starts_with(mark); text.remove_prefix(mark.size() + 3)) {
      if (text.size() < mark.size() + 3) return false;
      plain += text.substr(mark.size(), 3);
    }
    number = {.grouping_mark = mark == "," || mark == "." ? mark[0] : '\0'};
    return (text.empty() || !IsDigit(text[0])) && ParsePlain(plain.append(text), number);
  }
  return false;
}

}  // namespace

bool ParseDecimal(std::string_view text, Decimal& number) {
  number = {};
  return ParsePlain(text, number) || ParseGrouped(text, number);
}

std::optional<int64_t> ParseThousandths(std::string_view text) {
  Decimal number;
  if (!ParseDecimal(text, number)) return std::nullopt;
  return number.thousandths;
}

}  // namespace tailrace::profiles::ascend
