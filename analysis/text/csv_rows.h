// Splits CSV text into cells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tailrace {

struct CsvRow {
  // Where the row starts, counting from 1.
  int64_t line = 0;
  std::vector<std::string> cells;
};

// Follows RFC 4180, with any line ending. Blank rows are left out, and so are the spaces around a
// cell's quotes. A space as the delimiter stands for any run of spaces.
std::vector<CsvRow> SplitCsv(std::string_view text, char delimiter);

}  // namespace tailrace
