// Text for people.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/format.h"

namespace tailrace::cli {

// Fails if stdout cannot take it. The caller escapes what came from a user.
void WriteToStdout(std::string_view text);

template <class... Args>
void PrintLine(std::string_view pattern, const Args&... args) {
  WriteToStdout(Format(pattern, args...) + "\n");
}

// These two escape their text.
using Table = std::vector<std::vector<std::string>>;
void PrintTable(Table rows);
void PrintWrappedList(std::span<const std::string> items);

// "12.3 ms", "4.1 MB" and "3 nodes".
std::string FormatDuration(double milliseconds);
std::string FormatSize(int64_t bytes);
std::string FormatCount(int64_t count, std::string_view noun);

// Shows a message for as long as it lives, if stderr is a terminal.
class Progress {
 public:
  explicit Progress(std::string_view message);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
};

}  // namespace tailrace::cli
