// Splits CSV text into cells. It follows RFC 4180, with any line ending, and leaves out the spaces
// around a cell's quotes. A space as the delimiter stands for any run of spaces.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace {

class CsvSplitter {
 public:
  CsvSplitter(std::string_view text, char delimiter, int64_t first_line = 1);

  std::string_view rest() const { return {at_, end_}; }
  // Where the next row starts.
  int64_t line() const { return line_; }

  // The cells last until the next call, and those after the first `wanted` may be left out. A
  // misplaced quote is an error, after which the next row starts on the following line.
  std::span<const std::string_view> TakeRow(size_t wanted = SIZE_MAX);

 private:
  const char* Find(char c, const char* limit) const;
  void FindLineEnd();
  void TakeLineEnd();
  void TakePlainCells(size_t wanted);
  std::string_view TakeToCellEnd();
  std::string_view TakeCell();
  std::string_view TakeQuotedCell();
  [[noreturn]] void GiveUpRow(std::string_view problem);

  const char* at_;
  const char* end_;
  // The first LF, and the first LF or CR, from `at_` on.
  const char* line_feed_;
  const char* line_end_ = nullptr;
  const char* row_start_ = nullptr;
  char delimiter_;
  int64_t line_;
  int64_t row_line_ = 0;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_cells_;
};

bool IsBlank(std::span<const std::string_view> cells);

struct CsvRow {
  // Where the row starts, counting from 1.
  int64_t line = 0;
  std::vector<std::string> cells;
};

// Blank rows are left out.
std::vector<CsvRow> SplitCsv(std::string_view text, char delimiter);

}  // namespace tailrace
