// Quantities as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tailrace {

// "12.3 ms", "4.1 MB" and "3 nodes".
std::string FormatDuration(double milliseconds);
std::string FormatTime(int64_t nanoseconds);
std::string FormatSize(int64_t bytes);
std::string FormatCount(int64_t count, std::string_view noun);
// "12.5%", or "-" if the whole is nothing.
std::string FormatShare(int64_t part, int64_t whole);

}  // namespace tailrace
