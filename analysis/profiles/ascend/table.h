// Streams one of the vendor's CSV files, also after a spreadsheet has saved it again.
#pragma once

#include <span>
#include <vector>

#include "analysis/profiles/ascend/decimal.h"
#include "analysis/text/csv_rows.h"
#include "analysis/text/text_file.h"
#include "base/function_ref.h"

namespace tailrace::profiles::ascend {

struct Column {
  // Only letters and digits are compared, in either case.
  std::string_view name;
  std::string_view other_name;
  bool is_required = false;
};

// Columns are named by their place in the list that the table was made with.
class Table {
 public:
  // Finds the header, below any title, and the delimiter.
  Table(const std::string& path, std::span<const Column> columns, const ByteCounter& counter);

  // Calls `read` for each row. One for which it throws is left out, and one warning tells of all
  // those. Fails if the numbers could be read in two ways, so that none can be trusted.
  void ForEachRow(std::vector<std::string>& warnings, FunctionRef<void()> read);

  bool Has(int column) const { return columns_[column].place != kAbsent; }
  // Without the space around it. Empty if there is no such column.
  std::string_view Text(int column) const {
    constexpr std::string_view kFixedSpace = "\u00a0";
    const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
    std::string_view text = Has(column) ? cells_[columns_[column].place] : "";
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    if (text.ends_with(kFixedSpace)) text.remove_suffix(kFixedSpace.size());
    return text;
  }
  // The vendor adds one to keep spreadsheets from reading the cell as a number.
  bool EndsInTab(int column) const { return cells_[columns_[column].place].ends_with('\t'); }
  bool HasValue(int column) const {
    const std::string_view text = Text(column);
    return !text.empty() && text != "N/A";
  }
  // These fail on a cell that holds something else.
  std::optional<int64_t> Integer(int column) const {
    if (!HasValue(column)) return std::nullopt;
    return ParseWhole(column);
  }
  const Decimal& Number(int column);
  int64_t Duration(int column);

 private:
  static constexpr size_t kAbsent = SIZE_MAX;

  struct Found {
    std::string_view name;
    size_t place = kAbsent;
    Decimal number;
    // Sets of marks that the column has used.
    int decimal_marks = 0;
    int certain_decimal_marks = 0;
    int grouping_marks = 0;
  };

  // Returns a required column that the row lacks, or null.
  const Column* TakeAsHeader(std::span<const std::string_view> cells,
                             std::span<const Column> columns);
  void TakeRow(bool is_whole);
  bool IsHeaderOrBlank() const;
  void CheckMarks() const;
  int64_t ParseWhole(int column) const;
  [[noreturn]] void FailOnCell(int column, std::string_view what) const;

  std::string path_;
  TextFile file_;
  char delimiter_ = ',';
  CsvSplitter splitter_;
  std::vector<Found> columns_;
  std::vector<std::string> header_;
  size_t wanted_cells_ = 0;
  std::span<const std::string_view> cells_;
  int64_t line_ = 0;
};

}  // namespace tailrace::profiles::ascend
