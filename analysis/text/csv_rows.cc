#include "analysis/text/csv_rows.h"

#include <algorithm>

#include "base/error.h"

namespace tailrace {
namespace {

class Splitter {
 public:
  Splitter(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  std::vector<CsvRow> Split() {
    std::vector<CsvRow> rows;
    for (; !rest_.empty(); ++line_) {
      CsvRow row{.line = line_};
      // A lone pair of quotes is how pandas writes a missing value in a single column.
      const bool is_quoted = rest_.starts_with('"');
      do {
        row.cells.push_back(TakeCell());
      } while (Accept(delimiter_));
      Accept('\r');
      Accept('\n');
      const bool is_blank = std::all_of(row.cells.begin(), row.cells.end(), [](const auto& cell) {
        return cell.find_first_not_of(" \t") == std::string::npos;
      });
      if (!is_blank || (is_quoted && row.cells.size() == 1)) rows.push_back(std::move(row));
    }
    return rows;
  }

 private:
  bool Accept(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view AfterSpaces() const {
    return rest_.substr(std::min(rest_.size(), rest_.find_first_not_of(' ')));
  }

  std::string_view TakeToCellEnd() {
    const char ends[] = {delimiter_, '\r', '\n'};
    const std::string_view text = rest_.substr(0, rest_.find_first_of(ends, 0, sizeof(ends)));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string TakeCell() {
    if (delimiter_ == ' ' || AfterSpaces().starts_with('"')) rest_ = AfterSpaces();
    if (!Accept('"')) return std::string(TakeToCellEnd());
    std::string cell;
    while (true) {
      const size_t quote = rest_.find('"');
      TR_REQUIRE(quote != rest_.npos, "line {}: a quote is never closed", line_);
      cell += rest_.substr(0, quote);
      rest_.remove_prefix(quote + 1);
      if (!Accept('"')) break;
      cell += '"';
    }
    line_ += std::count(cell.begin(), cell.end(), '\n');
    const std::string_view after = TakeToCellEnd();
    TR_REQUIRE(after.find_first_not_of(' ') == after.npos,
               "line {}: {} follows a closing quote; double a quote that is part of the text",
               line_, Quote(after));
    return cell;
  }

  std::string_view rest_;
  const char delimiter_;
  int64_t line_ = 1;
};

}  // namespace

std::vector<CsvRow> SplitCsv(std::string_view text, char delimiter) {
  return Splitter(text, delimiter).Split();
}

}  // namespace tailrace
