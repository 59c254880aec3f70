// Numbers as the vendor writes them and as spreadsheets save them. A double would resolve only
// 0.25 us of a Unix time, so they are read as integers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tailrace::profiles::ascend {

struct Decimal {
  // A thousand times the number, rounded: nanoseconds, if it is in microseconds.
  int64_t thousandths = 0;
  // The power of ten that its last written digit stands for.
  int last_place = 0;
  // Each is '.', ',' or NUL.
  char decimal_mark = '\0';
  char grouping_mark = '\0';
  // As in "1,234".
  bool mark_may_group = false;
};

// Takes either decimal mark, an exponent, and groups of thousands. Returns false for other text,
// and for a time so large that sums could overflow.
bool ParseDecimal(std::string_view text, Decimal& number);
// The same, where only the value matters.
std::optional<int64_t> ParseThousandths(std::string_view text);

// No kernel or step lasts this long: eleven days.
inline constexpr int64_t kLongestDurationNs = 1'000'000'000'000'000;

}  // namespace tailrace::profiles::ascend
