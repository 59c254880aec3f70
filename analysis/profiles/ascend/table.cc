#include "analysis/profiles/ascend/table.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "analysis/text/units.h"
#include "base/error.h"

namespace tailrace::profiles::ascend {
namespace {

constexpr int kMostTitleLines = 100;
constexpr size_t kLongestRow = 64 << 10;
constexpr int kPoint = 1;
constexpr int kComma = 2;

int MarkSet(char mark) { return (mark == '.' ? kPoint : 0) | (mark == ',' ? kComma : 0); }

std::string Essence(std::string_view name) {
  std::string essence;
  for (const char c : name) {
    if (std::isalnum(c & 0xff)) essence += static_cast<char>(std::tolower(c & 0xff));
  }
  return essence;
}

// People write '1 or ="1" to make a spreadsheet keep a long number's digits.
bool ParseGuarded(std::string_view text, Decimal& number) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of("'=\"")));
  return ParseDecimal(text.substr(0, text.find_last_not_of("\"\t") + 1), number);
}

}  // namespace

Table::Table(const std::string& path, std::span<const Column> columns, const ByteCounter& counter)
    : path_(path), file_(path, counter), splitter_({}, ',') {
  TR_REQUIRE(!file_.window().starts_with("PK\3\4") && !file_.window().starts_with("\xd0\xcf\x11"),
             "it is a spreadsheet's workbook or an archive; save it as CSV");
  const Column* nearest_miss = nullptr;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    splitter_ = CsvSplitter(file_.window(), delimiter);
    while (!splitter_.rest().empty() && splitter_.line() <= kMostTitleLines) {
      try {
        cells_ = splitter_.TakeRow();
      } catch (const Error&) {
        continue;  // A title may hold anything.
      }
      const Column* missing = TakeAsHeader(cells_, columns);
      delimiter_ = delimiter;
      if (!missing) return;
      if (!nearest_miss || missing > nearest_miss) nearest_miss = missing;
    }
  }
  Fail(Code::kDataLoss, "it has no header with the column {}",
       Quote((nearest_miss ? *nearest_miss : columns[0]).name));
}

const Column* Table::TakeAsHeader(std::span<const std::string_view> cells,
                                  std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const std::string_view cell : cells) names.push_back(Essence(cell));
  columns_.clear();
  wanted_cells_ = 0;
  for (const Column& column : columns) {
    auto found = std::find(names.begin(), names.end(), Essence(column.name));
    if (found == names.end() && !column.other_name.empty()) {
      found = std::find(names.begin(), names.end(), Essence(column.other_name));
    }
    columns_.push_back({column.name});
    if (found != names.end()) {
      columns_.back().place = found - names.begin();
      wanted_cells_ = std::max(wanted_cells_, columns_.back().place + 1);
    } else if (column.is_required) {
      return &column;
    }
  }
  header_.assign(cells.begin(), cells.end());
  return nullptr;
}

void Table::TakeRow(bool is_whole) {
  cells_ = {};
  line_ = splitter_.line();
  cells_ = splitter_.TakeRow(is_whole ? SIZE_MAX : wanted_cells_);
  // Spreadsheets leave out a row's last cells if they are empty, but they do end the line.
  const bool lacks_line_end = is_whole && splitter_.rest().empty() &&
                              file_.window().back() != '\n' && file_.window().back() != '\r';
  TR_CHECK(cells_.size() >= (lacks_line_end ? header_.size() : wanted_cells_), kDataLoss,
           "line {} is cut short", line_);
  TR_CHECK(cells_.size() <= header_.size() || IsBlank(cells_.subspan(header_.size())),
           kFailedPrecondition,
           "line {} has more cells than the header; is the decimal mark also the delimiter?",
           line_);
}

bool Table::IsHeaderOrBlank() const {
  if (cells_.empty()) return false;
  // Joining slices by hand repeats the header.
  const size_t last = wanted_cells_ - 1;
  return IsBlank(cells_) || (cells_.size() > last && cells_[last] == header_[last]);
}

void Table::ForEachRow(std::vector<std::string>& warnings, FunctionRef<void()> read) {
  int64_t good_rows = 0;
  int64_t bad_rows = 0;
  std::string first_problem;
  // A crash leaves blocks of them, which may hide rows without spoiling the one they begin in.
  const auto has_nul = [&] { return file_.window().find('\0') != std::string_view::npos; };
  bool has_hole = has_nul();
  while (true) {
    if (splitter_.rest().size() < kLongestRow && file_.has_more()) {
      file_.Advance(splitter_.rest().size());
      splitter_ = CsvSplitter(file_.window(), delimiter_, splitter_.line());
      has_hole |= has_nul();
    }
    if (splitter_.rest().empty()) break;
    try {
      // Splitting all of a row is slow, so it is done only at the file's ends and after damage.
      const bool is_near_end = !file_.has_more() && splitter_.rest().size() < kLongestRow;
      TakeRow(/*is_whole=*/good_rows == 0 || bad_rows > 0 || is_near_end);
      if (IsHeaderOrBlank()) continue;
      read();
      ++good_rows;
    } catch (const Error& error) {
      if (!IsHeaderOrBlank() && bad_rows++ == 0) first_problem = error.message();
    }
  }
  CheckMarks();
  if (has_hole && bad_rows == 0) {
    warnings.push_back(Format("'{}': it holds NUL bytes, so rows may be missing", path_));
  }
  if (bad_rows == 0) return;
  warnings.push_back(Format("'{}': {} of {} left out: {}", path_, FormatCount(bad_rows, "row"),
                            good_rows + bad_rows, first_problem));
}

void Table::CheckMarks() const {
  for (const Found& column : columns_) {
    const bool is_mixed =
        column.decimal_marks == (kPoint | kComma) || (column.decimal_marks & column.grouping_marks);
    // Where commas part the cells, one inside a number most often groups thousands.
    const bool is_doubtful =
        delimiter_ == ',' && (column.decimal_marks & ~column.certain_decimal_marks & kComma);
    TR_REQUIRE(!is_mixed && !is_doubtful,
               "in the column {}, decimal marks cannot be told from thousands separators; save it "
               "without separators, or use the original file",
               Quote(column.name));
  }
}

int64_t Table::ParseWhole(int column) const {
  const std::string_view text = Text(column);
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem == std::errc() && end == text.end()) return value;
  if (Decimal number; ParseGuarded(text, number)) {
    if (number.thousandths % 1000 == 0) return number.thousandths / 1000;
    // A mark before three digits, in what must be whole, groups thousands.
    if (number.mark_may_group) return number.thousandths;
  }
  FailOnCell(column, "a whole number");
}

const Decimal& Table::Number(int column) {
  const std::string_view text = Text(column);
  Found& found = columns_[column];
  Decimal& number = found.number;
  if (!ParseDecimal(text, number) && !ParseGuarded(text, number)) FailOnCell(column, "a time");
  found.decimal_marks |= MarkSet(number.decimal_mark);
  if (!number.mark_may_group) found.certain_decimal_marks |= MarkSet(number.decimal_mark);
  found.grouping_marks |= MarkSet(number.grouping_mark);
  return number;
}

int64_t Table::Duration(int column) {
  const int64_t ns = Number(column).thousandths;
  if (ns < 0 || ns > kLongestDurationNs) FailOnCell(column, "a duration");
  return ns;
}

void Table::FailOnCell(int column, std::string_view what) const {
  Fail(Code::kDataLoss, "on line {}, {} is {}, which is not {}", line_, columns_[column].name,
       Quote(Text(column)), what);
}

}  // namespace tailrace::profiles::ascend
