#include "analysis/text/csv_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"

namespace tailrace {
namespace {

bool HasOpenQuote(std::string_view text) {
  uint8_t quotes = 0;
  for (const char c : text) quotes += c == '"';
  return quotes % 2 == 1;
}

}  // namespace

CsvSplitter::CsvSplitter(std::string_view text, char delimiter, int64_t first_line)
    : at_(text.begin()),
      end_(text.end()),
      line_feed_(Find('\n', end_)),
      delimiter_(delimiter),
      line_(first_line) {}

std::span<const std::string_view> CsvSplitter::TakeRow(size_t wanted) {
  cells_.clear();
  if (!unescaped_cells_.empty()) unescaped_cells_.clear();
  row_start_ = at_;
  row_line_ = line_;
  FindLineEnd();
  TakePlainCells(wanted);
  while (cells_.size() != wanted || HasOpenQuote({at_, line_end_})) {
    const std::string_view cell = TakeCell();
    cells_.emplace_back(cell.data(), cell.size());
    if (at_ == line_end_) break;
    ++at_;
  }
  TakeLineEnd();
  return cells_;
}

// Finds delimiters eight bytes at a time, and leaves the first cell that needs care to TakeCell.
inline void CsvSplitter::TakePlainCells(size_t wanted) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLowBits = 0x7f * kOnes;
  const uint64_t delimiters = static_cast<uint8_t>(delimiter_) * kOnes;
  for (const char* word = at_; line_end_ - word >= 8; word += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, word, 8);
    bytes ^= delimiters;
    for (uint64_t zeros = ~(((bytes & kLowBits) + kLowBits) | bytes | kLowBits); zeros;
         zeros &= zeros - 1) {
      if (*at_ == ' ' || *at_ == '"') return;
      const char* end = word + std::countr_zero(zeros) / 8;
      cells_.emplace_back(at_, end);
      at_ = end + 1;
      if (cells_.size() == wanted) return;
    }
  }
}

inline const char* CsvSplitter::Find(char c, const char* limit) const {
  const void* found = at_ == limit ? nullptr : std::memchr(at_, c, limit - at_);
  return found ? static_cast<const char*>(found) : limit;
}

void CsvSplitter::FindLineEnd() {
  if (line_feed_ < at_) line_feed_ = Find('\n', end_);
  line_end_ = Find('\r', line_feed_);
}

void CsvSplitter::TakeLineEnd() {
  at_ = line_end_;
  if (at_ != end_ && *at_ == '\r') ++at_;
  if (at_ != end_ && *at_ == '\n') ++at_;
  ++line_;
}

inline std::string_view CsvSplitter::TakeToCellEnd() {
  const char* start = at_;
  at_ = Find(delimiter_, line_end_);
  return {start, at_};
}

inline std::string_view CsvSplitter::TakeCell() {
  const char* first = at_;
  while (first != line_end_ && *first == ' ') ++first;
  const bool is_quoted = first != line_end_ && *first == '"';
  if (is_quoted || delimiter_ == ' ') at_ = first;
  return is_quoted ? TakeQuotedCell() : TakeToCellEnd();
}

std::string_view CsvSplitter::TakeQuotedCell() {
  const char* start = ++at_;
  bool has_quotes = false;
  for (;; at_ += 2, has_quotes = true) {
    at_ = Find('"', end_);
    if (at_ == end_) GiveUpRow("a quote is never closed");
    if (!rest().starts_with("\"\"")) break;
  }
  const std::string_view cell(start, at_++);
  if (at_ > line_end_) {
    line_ += std::count(cell.begin(), cell.end(), '\n');
    FindLineEnd();
  }
  if (const std::string_view after = TakeToCellEnd(); after.find_first_not_of(' ') != after.npos) {
    GiveUpRow(Format("{} follows a closing quote; double a quote that is part of the text",
                     Quote(after)));
  }
  if (!has_quotes) return cell;
  std::string& text = unescaped_cells_.emplace_back();
  for (size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) text += cell[i];
  return text;
}

void CsvSplitter::GiveUpRow(std::string_view problem) {
  at_ = row_start_;
  line_ = row_line_;
  line_feed_ = Find('\n', end_);
  FindLineEnd();
  TakeLineEnd();
  Fail(Code::kInvalidArgument, "line {}: {}", row_line_, problem);
}

bool IsBlank(std::span<const std::string_view> cells) {
  return std::all_of(cells.begin(), cells.end(), [](std::string_view cell) {
    return cell.find_first_not_of(" \t") == cell.npos;
  });
}

std::vector<CsvRow> SplitCsv(std::string_view text, char delimiter) {
  std::vector<CsvRow> rows;
  for (CsvSplitter splitter(text, delimiter); !splitter.rest().empty();) {
    const int64_t line = splitter.line();
    // A lone pair of quotes is how pandas writes a missing value in a single column.
    const bool is_quoted = splitter.rest().starts_with('"');
    const std::span<const std::string_view> cells = splitter.TakeRow();
    if (!IsBlank(cells) || (is_quoted && cells.size() == 1)) {
      rows.push_back({line, {cells.begin(), cells.end()}});
    }
  }
  return rows;
}

}  // namespace tailrace
