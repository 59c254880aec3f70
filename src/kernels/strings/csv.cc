// Records of comma-separated values, as RFC 4180 describes them.

#include <optional>
#include <string>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/strings/parse_number.h"

namespace tailrace {
namespace {

class FieldReader {
 public:
  FieldReader(std::string_view record, char delimiter, bool allow_quotes)
      : record_(record), rest_(record), delimiter_(delimiter), allow_quotes_(allow_quotes) {}

  // The result lasts until the next call.
  std::optional<std::string_view> Next() {
    while (rest_.starts_with('\n') || rest_.starts_with('\r')) rest_.remove_prefix(1);
    if (rest_.empty()) {
      if (!record_.ends_with(delimiter_) || std::exchange(gave_last_, true)) return std::nullopt;
      return "";
    }
    const std::string_view field = allow_quotes_ && rest_[0] == '"' ? TakeQuoted() : TakePlain();
    if (!rest_.empty()) rest_.remove_prefix(1);
    return field;
  }

 private:
  std::string_view TakePlain() {
    size_t length = 0;
    for (; length < rest_.size() && rest_[length] != delimiter_; ++length) {
      const char c = rest_[length];
      TR_REQUIRE(c != '\n' && c != '\r' && (c != '"' || !allow_quotes_),
                 "a field with a quote or a line break must be quoted, in {}", Quote(record_));
    }
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }

  std::string_view TakeQuoted() {
    unquoted_.clear();
    while (true) {
      const size_t quote = rest_.find('"', 1);
      TR_REQUIRE(quote != rest_.npos, "a quoted field is not closed, in {}", Quote(record_));
      unquoted_ += rest_.substr(1, quote - 1);
      rest_.remove_prefix(quote + 1);
      if (rest_.empty() || rest_[0] == delimiter_) return unquoted_;
      TR_REQUIRE(rest_[0] == '"', "a quote inside a field must be doubled, in {}", Quote(record_));
      unquoted_ += '"';
    }
  }

  std::string_view record_;
  std::string_view rest_;
  char delimiter_;
  bool allow_quotes_;
  bool gave_last_ = false;
  std::string unquoted_;
};

class DecodeCsv final : public Kernel {
 public:
  explicit DecodeCsv(const Attrs& attrs)
      : missing_(attrs.String("na_value")),
        selected_(attrs.Ints("select_cols")),
        allow_quotes_(attrs.Bool("use_quote_delim")) {
    const std::string& delimiter = attrs.String("field_delim");
    TR_REQUIRE(delimiter.size() == 1, "field_delim must be one byte, but is {}", Quote(delimiter));
    delimiter_ = delimiter[0];
    for (DType dtype : attrs.Types("OUT_TYPE")) parsers_.push_back(FindElementParser(dtype));
    TR_REQUIRE(selected_.empty() || selected_.size() == parsers_.size(),
               "{} columns are selected, but there are {} outputs", selected_.size(),
               parsers_.size());
    for (size_t i = 0; i < selected_.size(); ++i) {
      TR_REQUIRE(selected_[i] > (i > 0 ? selected_[i - 1] : -1),
                 "select_cols must rise from 0 or more, but is {}", selected_);
    }
  }

  void InferShapes(ShapeContext& c) const override {
    for (int i = 0; i < c.num_outputs(); ++i) {
      const Shape& fallback = c.shape(i + 1);
      TR_REQUIRE(fallback.rank() <= 1 && fallback.num_elements() <= 1,
                 "default {} must be a scalar or a vector of at most one value, but has shape {}",
                 i, fallback);
      c.set_shape(i, c.shape(0));
    }
  }

  void Run(RunContext& c) const override {
    for (int i = 0; i < c.num_outputs(); ++i) c.output(i);
    ParallelFor(c.input(0).size(), 100.0 * c.num_outputs(), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) DecodeRecord(c, row);
    });
  }

 private:
  void DecodeRecord(RunContext& c, int64_t row) const {
    FieldReader reader(c.input(0).data<TString>()[row], delimiter_, allow_quotes_);
    int found = 0;
    for (int64_t column = 0; selected_.empty() || found < c.num_outputs(); ++column) {
      const std::optional<std::string_view> field = reader.Next();
      if (!field) break;
      if (!selected_.empty() && selected_[found] != column) continue;
      if (found < c.num_outputs()) StoreField(c, row, found, *field);
      ++found;
    }
    TR_REQUIRE(found == c.num_outputs(), "expected {} fields, but record {} has {}",
               c.num_outputs(), row, found);
  }

  void StoreField(RunContext& c, int64_t row, int output, std::string_view field) const {
    const Tensor& fallback = c.input(output + 1);
    std::byte* element = c.output(output).bytes() + row * SizeOf(fallback.dtype());
    if (field.empty() || field == missing_) {
      TR_REQUIRE(fallback.size() == 1, "field {} has no default, and record {} lacks it", output,
                 row);
      CopyElements(fallback.dtype(), fallback.bytes(), element, 1);
    } else {
      TR_REQUIRE(parsers_[output](field, element), "field {} of record {} is not a valid {}: {}",
                 output, row, fallback.dtype(), Quote(field));
    }
  }

  std::string missing_;
  std::vector<int64_t> selected_;
  std::vector<ElementParser> parsers_;
  bool allow_quotes_;
  char delimiter_;
};

}  // namespace

OpTable CsvOps() {
  static constexpr OpDef kOps[] = {
      {"DecodeCSV", "(records: string, record_defaults: OUT_TYPE) -> (output: OUT_TYPE)",
       "OUT_TYPE: list({index, float32, float64, string}) >= 1, field_delim = ',', "
       "use_quote_delim = true, na_value = '', select_cols = []",
       Make<DecodeCsv>},
  };
  return kOps;
}

}  // namespace tailrace
