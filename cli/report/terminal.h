// Text for people.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/text/units.h"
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

// Shows a message for as long as it lives, if stderr is a terminal.
class Progress {
 public:
  explicit Progress(std::string_view message);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Replaces the message.
  static void Show(std::string_view message);
};

}  // namespace tailrace::cli
