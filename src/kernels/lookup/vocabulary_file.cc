// Fills a static table from a text file with one entry on each line.

#include <string>

#include "base/file.h"
#include "kernels/kernel_support.h"
#include "kernels/lookup/table.h"
#include "kernels/strings/parse_number.h"
#include "op/file_access.h"

namespace tailrace {
namespace {

class InitializeFromTextFile final : public Kernel {
 public:
  explicit InitializeFromTextFile(const Attrs& attrs)
      : key_index_(attrs.Int("key_index")),
        value_index_(attrs.Int("value_index")),
        vocab_size_(attrs.Int("vocab_size")),
        offset_(attrs.Int("offset")) {
    const std::string& delimiter = attrs.String("delimiter");
    TR_REQUIRE(delimiter.size() == 1, "the delimiter must be one byte, but is {}",
               Quote(delimiter));
    delimiter_ = delimiter[0];
  }

  void InferShapes(ShapeContext& c) const override { RequireScalar(c.shape(1), "the filename"); }

  void Run(RunContext& c) const override {
    LookupTable& table = ObjectAs<LookupTable>(c.input(0));
    TR_REQUIRE(table.is_static(), "only a static table can be initialized");
    const std::string path(c.input(1).scalar<TString>().view());
    TR_REQUIRE(!path.empty(), "the filename is empty");
    RequireSource(key_index_, table.layout().key_dtype, "keys");
    RequireSource(value_index_, table.layout().value_dtype, "values");
    RequireFileAccess(c, FileUse::kRead, path);
    std::string text = ReadFile(path);
    if (table.size() > 0) return;

    std::erase(text, '\r');
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    const int64_t lines = std::count(text.begin(), text.end(), '\n');
    TR_REQUIRE(lines >= vocab_size_, "vocab_size is {}, but {} has only {} lines", vocab_size_,
               Quote(path), lines);
    const int64_t count = vocab_size_ < 0 ? lines : vocab_size_;
    TR_CHECK(count > 0, kOutOfRange, "there are no lines to read from {}", Quote(path));

    Tensor keys(table.layout().key_dtype, {count}), values(table.layout().value_dtype, {count});
    std::string_view rest = text;
    int64_t row = 0;
    try {
      for (; row < count; ++row) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(line.size() + 1);
        TR_REQUIRE(!line.empty(), "the line is empty");
        Store(line, key_index_, keys, row);
        Store(line, value_index_, values, row);
      }
    } catch (Error& error) {
      error.AddContext(Format("{}, line {}", Quote(path), row + 1));
      throw;
    }
    table.Import(keys, values);
  }

 private:
  // Any other index is a column's.
  static constexpr int64_t kLineNumber = -1, kWholeLine = -2;

  static void RequireSource(int64_t index, DType dtype, std::string_view what) {
    const DTypeSet allowed = index == kLineNumber ? DType::kInt64
                             : index == kWholeLine
                                 ? kIndexTypes | DType::kString
                                 : kIndexTypes | DType::kString | DType::kFloat32 | DType::kFloat64;
    TR_REQUIRE(allowed.contains(dtype), "the {} are {}, but index {} gives only {}", what, dtype,
               index, allowed);
  }

  std::string_view FindColumn(std::string_view line, int64_t index) const {
    std::string_view rest = line;
    for (int64_t column = 0; column < index; ++column) {
      const size_t end = rest.find(delimiter_);
      TR_REQUIRE(end != rest.npos, "{} has {} columns, but needs {}", Quote(line), column + 1,
                 index + 1);
      rest.remove_prefix(end + 1);
    }
    return rest.substr(0, rest.find(delimiter_));
  }

  void Store(std::string_view line, int64_t index, Tensor& column, int64_t row) const {
    if (index == kLineNumber) {
      column.data<int64_t>()[row] = row + offset_;
      return;
    }
    const std::string_view field = index == kWholeLine ? line : FindColumn(line, index);
    const DType dtype = column.dtype();
    TR_REQUIRE(FindElementParser(dtype)(field, column.bytes() + row * SizeOf(dtype)),
               "{} is not a valid {}", Quote(field), dtype);
    // TensorFlow adds the offset to int32 fields too, though not to int64 ones.
    if (dtype == DType::kInt32) column.data<int32_t>()[row] += static_cast<int32_t>(offset_);
  }

  int64_t key_index_;
  int64_t value_index_;
  int64_t vocab_size_;
  int64_t offset_;
  char delimiter_;
};

}  // namespace

OpTable VocabularyFileOps() {
  static constexpr std::string_view kAttrs =
      "key_index: int >= -2, value_index: int >= -2, vocab_size: int >= -1 = -1, "
      "delimiter = '\t', offset = 0";
  static constexpr OpDef kOps[] = {
      {"InitializeTableFromTextFileV2", "(table_handle: resource, filename: string) -> ()", kAttrs,
       Make<InitializeFromTextFile>, kStateful | kReadsFiles},
      {"InitializeTableFromTextFile", "(table_handle: ref string, filename: string) -> ()", kAttrs,
       Make<InitializeFromTextFile>, kReadsFiles},
  };
  return kOps;
}

}  // namespace tailrace
