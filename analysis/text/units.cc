#include "analysis/text/units.h"

#include "base/format.h"

namespace tailrace {

std::string FormatDuration(double milliseconds) {
  if (milliseconds < 0.9995) return Format("{:.3g} us", milliseconds * 1000);
  if (milliseconds < 999.5) return Format("{:.3g} ms", milliseconds);
  return Format("{:.2f} s", milliseconds / 1000);
}

std::string FormatTime(int64_t nanoseconds) { return FormatDuration(nanoseconds / 1e6); }

std::string FormatShare(int64_t part, int64_t whole) {
  return whole > 0 ? Format("{:.1f}%", 100.0 * part / whole) : "-";
}

std::string FormatSize(int64_t bytes) {
  if (bytes < 1000) return FormatCount(bytes, "byte");
  if (bytes < 1'000'000) return Format("{:.1f} kB", bytes / 1e3);
  if (bytes < 1'000'000'000) return Format("{:.1f} MB", bytes / 1e6);
  return Format("{:.1f} GB", bytes / 1e9);
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return Format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace tailrace
