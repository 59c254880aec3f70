#include "cli/report/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/file.h"

namespace tailrace::cli {

void WriteToStdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    FailWithErrno("write to", "stdout");
  }
}

void PrintTable(Table rows) {
  std::vector<size_t> widths;
  for (std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = EscapeForTerminal(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (std::vector<std::string>& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) row[i] = Format("{:{}}", row[i], widths[i]);
    PrintLine("{}", Join(row, "  "));
  }
}

void PrintWrappedList(std::span<const std::string> items) {
  constexpr size_t kWidth = 96;
  std::string line;
  for (size_t i = 0; i < items.size(); ++i) {
    line += " " + EscapeForTerminal(items[i]) + (i + 1 < items.size() ? "," : "");
    if (i + 1 < items.size() && line.size() + items[i + 1].size() < kWidth) continue;
    PrintLine(" {}", line);
    line.clear();
  }
}

Progress::Progress(std::string_view message) { Show(message); }

Progress::~Progress() { Show(""); }

void Progress::Show(std::string_view message) {
  constexpr const char* kEraseLine = "\r\x1b[K";
  if (isatty(STDERR_FILENO)) std::fputs(Format("{}{}", kEraseLine, message).c_str(), stderr);
}

}  // namespace tailrace::cli
