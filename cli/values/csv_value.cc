#include "cli/values/csv_value.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "analysis/text/csv_rows.h"
#include "analysis/text/encoding.h"
#include "cli/values/number.h"

namespace tailrace::cli {
namespace {

using Rows = std::vector<CsvRow>;

constexpr size_t kAbsent = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

std::string_view Trim(std::string_view text, std::string_view characters = " \t") {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

// Judges by one line, outside its quotes. The comma comes last, as it may be a decimal mark.
char DelimiterOf(std::string_view line, char fallback) {
  std::string unquoted;
  for (bool in_quotes = false; char c : Trim(line)) {
    in_quotes ^= c == '"';
    if (!in_quotes) unquoted += c;
  }
  for (char candidate : {';', '\t', '|', ','}) {
    if (unquoted.find(candidate) != kAbsent) return candidate;
  }
  return fallback;
}

bool HasCell(std::string_view line, char delimiter, std::string_view wanted) {
  for (size_t start = 0, end = 0; end != kAbsent; start = end + 1) {
    end = line.find(delimiter, start);
    if (Trim(line.substr(start, end - start), " \"") == wanted) return true;
  }
  return false;
}

// Removes a line such as "sep=;", with which Excel declares the delimiter.
char TakeDelimiter(std::string_view& text, std::string_view key, DType dtype) {
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5) {
    return std::exchange(text, text.substr(5))[4];
  }
  const std::string_view lines = Trim(text, " \t\r\n");
  const std::string_view first = lines.substr(0, lines.find_first_of("\r\n"));
  // Where there may be text, only a header can be trusted to hold no stray delimiter.
  const char in_header = DelimiterOf(first, '\0');
  if (in_header && HasCell(first, in_header, key)) return in_header;
  if (dtype == DType::kString) return ',';
  // Numbers may have a title above them, so their last line is the one to judge by.
  const std::string_view last = lines.substr(lines.find_last_of("\r\n") + 1);
  return DelimiterOf(last, Trim(last).find(' ') == kAbsent ? ',' : ' ');
}

// Returns whether the first row names the column.
bool KeepNamedColumn(std::string_view key, Rows& rows) {
  const std::vector<std::string>& header = rows[0].cells;
  const auto is_key = [&](const std::string& cell) { return Trim(cell) == key; };
  const size_t column = std::find_if(header.begin(), header.end(), is_key) - header.begin();
  if (column == header.size()) return false;
  TR_REQUIRE(std::count_if(header.begin(), header.end(), is_key) == 1,
             "several columns are named {}: rename all but one, or all to read them together",
             Quote(key));
  const size_t width = header.size();
  rows.erase(rows.begin());
  for (CsvRow& row : rows) {
    while (row.cells.size() > width && Trim(row.cells.back()).empty()) row.cells.pop_back();
    TR_REQUIRE(row.cells.size() == width,
               "line {} has {} cells, but the header has {}; put quotes around a cell with a comma",
               row.line, row.cells.size(), width);
    row.cells = {row.cells[column]};
  }
  return true;
}

void TidyNumbers(Rows& rows) {
  constexpr std::string_view kTypesetMinus = "\u2212";
  for (CsvRow& row : rows) {
    for (std::string& cell : row.cells) {
      cell = std::string(Trim(cell));
      if (cell.starts_with(kTypesetMinus)) cell.replace(0, kTypesetMinus.size(), "-");
    }
  }
}

// A bad number, such as "1.5kg", "N/A" or "#DIV/0!", must not pass for a heading.
bool IsHeading(const CsvRow& row) {
  if (row.cells[0] == "#" || row.cells[0].starts_with("# ")) return true;
  bool has_word = false;
  for (std::string cell : row.cells) {
    for (char& c : cell) c = c == ',' ? '.' : static_cast<char>(std::tolower(c & 0xff));
    if (ParseNumber(cell) || cell == "true" || cell == "false") return false;
    const bool is_missing = cell == "na" || cell == "n/a" || cell == "null" || cell == "none";
    has_word |= !is_missing && (std::isalpha(cell[0] & 0xff) || cell[0] == '_' || (cell[0] & 0x80));
  }
  return has_word;
}

// What pandas writes for columns without names.
bool CountsFromZero(std::span<const std::string> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != Format("{}", i)) return false;
  }
  return !cells.empty();
}

void RemoveHeadings(Rows& rows, std::vector<std::string>& notes) {
  const std::span<const std::string> top = rows[0].cells;
  auto data = std::find_if_not(rows.begin(), rows.end(), IsHeading);
  if (data == rows.begin() && top[0].empty() && CountsFromZero(top.subspan(1))) ++data;
  if (data == rows.begin()) {
    if (rows.size() == 1 || top.size() == 1 || !CountsFromZero(top)) return;
    return notes.push_back(
        Format("line {} is read as data; remove it if it numbers the columns", rows[0].line));
  }
  TR_REQUIRE(data != rows.end(), "it holds no numbers: line {} starts with {}", rows.back().line,
             Quote(rows.back().cells[0]));
  if (data - rows.begin() > 1)
    notes.push_back(Format("the lines before line {} are skipped as headings", data->line));

  const CsvRow& header = data[-1];
  const bool has_index = header.cells[0].empty() && header.cells.size() == data->cells.size() &&
                         !data->cells[0].empty();
  rows.erase(rows.begin(), data);
  if (!has_index) return;
  notes.push_back("its first column has no name, so it is skipped as an index");
  for (CsvRow& row : rows) row.cells.erase(row.cells.begin());
}

// Spreadsheets write the empty columns around a table.
void RemoveEmptyMargins(Rows& rows, std::vector<std::string>& notes) {
  size_t left = SIZE_MAX;
  size_t right = 0;
  for (const CsvRow& row : rows) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      left = std::min(left, i);
      right = std::max(right, i + 1);
    }
  }
  // In a single row, an empty cell is as likely to be a missing value.
  if (rows.size() == 1) left = 0;
  if (left >= right) return;
  if (left > 0) notes.push_back(Format("the empty columns before column {} are skipped", left + 1));
  for (CsvRow& row : rows) {
    row.cells.resize(std::min(row.cells.size(), right));
    row.cells.erase(row.cells.begin(), row.cells.begin() + std::min(left, row.cells.size() - 1));
  }
}

// Whether the mark in "1,234" or "12.345" could be grouping thousands.
bool MayGroupThousands(std::string_view cell, char mark) {
  const std::string_view digits = Trim(cell, "+-");
  const size_t at = digits.find_first_not_of(kDigits);
  return at >= 1 && at <= 3 && digits[0] != '0' && digits[at] == mark && digits.size() == at + 4 &&
         digits.find_first_not_of(kDigits, at + 1) == kAbsent;
}

// A mark is known to be the decimal one once any cell can be read in no other way.
void ResolveDecimalMarks(Rows& rows, bool may_group_with_points) {
  struct Uses {
    std::string first;
    bool is_decimal = false;
  } comma, point;
  for (CsvRow& row : rows) {
    for (std::string& cell : row.cells) {
      const size_t at = cell.find_first_of(".,");
      if (at == kAbsent) continue;
      TR_REQUIRE(at == cell.find_last_of(".,"),
                 "line {}: {} is not a plain number; save it without thousands separators",
                 row.line, Quote(cell));
      Uses& uses = cell[at] == ',' ? comma : point;
      if (uses.first.empty()) uses.first = Format("{} on line {}", Quote(cell), row.line);
      uses.is_decimal |= !MayGroupThousands(cell, cell[at]);
      cell[at] = '.';
    }
  }
  TR_REQUIRE(comma.first.empty() || point.first.empty(),
             "it has both {} and {}; use one decimal mark, and no thousands separators",
             comma.first, point.first);
  point.is_decimal |= !may_group_with_points;
  for (const Uses& uses : {comma, point}) {
    TR_REQUIRE(
        uses.first.empty() || uses.is_decimal,
        "{} is ambiguous: its mark may be a decimal one or group thousands; add a trailing 0 "
        "to a decimal, or remove the separators",
        uses.first);
  }
}

Tensor ToTensor(const Rows& rows, DType dtype) {
  TR_REQUIRE(!rows.empty(), "it has a header but no rows");
  const int64_t width = rows[0].cells.size();
  for (const CsvRow& row : rows) {
    TR_REQUIRE(row.cells.size() == width, "line {} has {} values, but line {} has {}", row.line,
               row.cells.size(), rows[0].line, width);
  }
  Tensor tensor(dtype, {static_cast<int64_t>(rows.size()), width});
  int64_t i = 0;
  for (const CsvRow& row : rows) {
    try {
      for (const std::string& cell : row.cells) {
        if (dtype == DType::kString) {
          tensor.data<TString>()[i] = cell;
        } else {
          TR_REQUIRE(!cell.empty(), "the cell is empty; fill it, with nan if the value is missing");
          StoreText(cell, tensor, i);
        }
        ++i;
      }
    } catch (Error& error) {
      error.AddContext(Format("line {}, value {}", row.line, i % width + 1));
      throw;
    }
  }
  return tensor;
}

}  // namespace

Tensor ParseCsvTensor(std::string_view text, std::string_view key, DType dtype,
                      std::vector<std::string>& notes) {
  const char delimiter = TakeDelimiter(text, key, dtype);
  Rows rows = SplitCsv(text, delimiter);
  TR_REQUIRE(!rows.empty(), "it holds no values");
  const size_t width = rows[0].cells.size();
  const bool is_named = KeepNamedColumn(key, rows);
  if (is_named && width > 1) notes.push_back(Format("only its column {} is read", Quote(key)));
  if (dtype == DType::kString) {
    TR_REQUIRE(IsUtf8(text), "it is not UTF-8: save it as \"CSV UTF-8\"");
    if (!is_named)
      notes.push_back(
          Format("no column is named {}, so the first row is read as data", Quote(key)));
    return ToTensor(rows, dtype);
  }
  TidyNumbers(rows);
  if (!is_named) {
    RemoveEmptyMargins(rows, notes);
    RemoveHeadings(rows, notes);
  }
  // Semicolons come from places where a point groups thousands.
  ResolveDecimalMarks(rows, delimiter == ';');
  return ToTensor(rows, dtype);
}

}  // namespace tailrace::cli
