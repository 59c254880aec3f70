#include "cli/values/read_value.h"

#include <algorithm>
#include <cctype>

#include "analysis/text/encoding.h"
#include "base/file.h"
#include "cli/values/csv_value.h"
#include "cli/values/json_value.h"
#include "cli/values/npy.h"
#include "cli/values/number.h"
#include "cli/values/picture.h"

namespace tailrace::cli {
namespace {

// In lower case, with its dot.
std::string ExtensionOf(std::string_view path) {
  std::string extension(path.substr(std::min(path.size(), path.rfind('.'))));
  for (char& c : extension) c = static_cast<char>(std::tolower(c & 0xff));
  return extension;
}

bool IsLiteral(const std::string& value) {
  if (value == "true" || value == "false" || ParseNumber(value)) return true;
  return value.find_first_of("[{\"") == value.find_first_not_of(" \n") && !PathExists(value);
}

// Lets a single value stand for a batch of one.
Tensor FitSingleValue(const Tensor& value, const Shape& wanted) {
  if (value.rank() > 0 || !wanted.has_rank()) return value;
  const Shape ones(Dims(wanted.rank(), 1));
  return wanted.IsCompatibleWith(ones) ? value.Reshaped(ones) : value;
}

// Puts `sizes` on the axes from `first` on that are not 1. Gives an unknown shape if they differ.
Shape PlaceSizes(const Dims& sizes, const Shape& wanted, int first) {
  Shape shape(Dims(wanted.rank(), 1));
  size_t used = 0;
  for (int axis = first; axis < wanted.rank(); ++axis) {
    if (wanted[axis] == 1) continue;
    if (used == sizes.size()) return Shape::Unknown();
    shape.Set(axis, sizes[used++]);
  }
  return used == sizes.size() && wanted.IsCompatibleWith(shape) ? shape : Shape::Unknown();
}

// A table has no shape of its own beyond rows and columns. Each row is an example if it has the
// right size for one. Otherwise the table may be one example, or the whole input.
Tensor FitTable(const Tensor& table, const Shape& wanted) {
  if (wanted.IsCompatibleWith(table.shape())) return table;
  const int64_t rows = table.dim(0);
  const int64_t columns = table.dim(1);
  if (wanted.rank() > 0 && wanted.Product(1, wanted.rank()) == columns) {
    const Shape batch = Shape(wanted).Set(0, rows);
    if (wanted.IsCompatibleWith(batch)) return table.Reshaped(batch);
  }
  std::vector<Dims> readings = {{rows, columns}};
  if (rows == 1 || columns == 1) readings.push_back({table.size()});
  if (table.size() == 1) readings.emplace_back();
  for (int first : {1, 0}) {
    for (const Dims& sizes : readings) {
      const Shape shape = PlaceSizes(sizes, wanted, first);
      if (shape.has_rank()) return table.Reshaped(shape);
    }
  }
  const bool may_be_decimals = columns == 2 && table.dtype() != DType::kString &&
                               wanted.rank() > 0 && wanted.Product(1, wanted.rank()) == 1;
  Fail(Code::kInvalidArgument, "its table of shape {} does not fit the input's shape {}{}",
       table.shape(), wanted,
       may_be_decimals ? "; if its commas are decimal marks, make them points" : "");
}

class ValueReader {
 public:
  ValueReader(const TensorSpec& input, std::span<const double> pixel_range)
      : input_(input), pixel_range_(pixel_range) {}

  const std::vector<std::string>& notes() const { return notes_; }

  Tensor Read(const std::string& value) {
    TR_REQUIRE(SizeOf(input_.dtype) > 0 && !kObjectTypes.contains(input_.dtype),
               "the command line cannot give a value of dtype {}", input_.dtype);
    const bool is_string = input_.dtype == DType::kString;
    if (value.starts_with('@') && is_string) return Bytes(ReadFile(value.substr(1)));
    if (IsLiteral(value)) return Json(value);
    TR_CHECK(PathExists(value), kNotFound, "there is no such file, and it is not JSON{}",
             is_string ? R"(; text needs JSON's quotes inside the shell's, as in '"text"')"
                       : ", such as '[[1, 2]]'");
    return is_string ? ReadStrings(value) : ReadNumbers(value);
  }

 private:
  Tensor Bytes(std::string_view bytes) const {
    return FitSingleValue(Tensor::OfString(bytes), input_.shape);
  }

  Tensor Json(std::string_view text) const {
    return FitSingleValue(ParseJsonTensor(text, input_.dtype), input_.shape);
  }

  Tensor Csv(std::string_view text) {
    return FitTable(ParseCsvTensor(text, input_.key, input_.dtype, notes_), input_.shape);
  }

  Tensor Npy(std::string_view bytes) const {
    TR_REQUIRE(bytes.starts_with(kNpyMagic),
               "it is not in the .npy format: write it with numpy.save");
    return ConvertTensor(DecodeNpy(bytes), input_.dtype);
  }

  // Any content is a valid string, so only the file's name can say that it is a list of them.
  Tensor ReadStrings(const std::string& path) {
    const std::string bytes = ReadFile(path);
    const std::string extension = ExtensionOf(path);
    try {
      if (extension == ".npy") return Npy(bytes);
      if (extension == ".json") return Json(DecodeTextFile(bytes));
      if (extension == ".csv") return Csv(DecodeTextFile(bytes));
    } catch (const Error& error) {
      Fail(error.code(), "{}\nTo feed the file's bytes as one string, put @ before its path.",
           error.message());
    }
    return Bytes(bytes);
  }

  Tensor ReadNumbers(const std::string& path) {
    const std::string bytes = ReadFile(path);
    TR_REQUIRE(!bytes.empty(), "the file is empty");
    TR_REQUIRE(!bytes.starts_with("PK\3\4"),
               "it is a zip archive, such as .npz or .xlsx: save the one array as .npy or .csv");
    TR_REQUIRE(!bytes.starts_with("version https://git-lfs"),
               "it is a Git LFS pointer, not the file itself: run `git lfs pull`");
    if (IsPictureFile(bytes)) return DecodePicture(bytes, input_, pixel_range_, notes_);
    const std::string extension = ExtensionOf(path);
    if (bytes.starts_with(kNpyMagic) || extension == ".npy") return Npy(bytes);
    const std::string text = DecodeTextFile(bytes);
    return extension == ".json" || text.starts_with('[') ? Json(text) : Csv(text);
  }

  const TensorSpec& input_;
  std::span<const double> pixel_range_;
  std::vector<std::string> notes_;
};

void RequireShape(const Tensor& value, const Shape& wanted) {
  const bool lacks_batch = wanted.IsCompatibleWith(Shape(value.shape()).Insert(0, 1));
  TR_REQUIRE(wanted.IsCompatibleWith(value.shape()), "it has shape {}, but the model takes {}{}",
             value.shape(), wanted, lacks_batch ? ": add a first axis for the batch" : "");
}

}  // namespace

Tensor ReadValue(const std::string& value, const TensorSpec& input,
                 std::span<const double> pixel_range) {
  const std::string subject = Format("input {} from {}", Quote(input.key), Quote(value));
  try {
    ValueReader reader(input, pixel_range);
    Tensor tensor = reader.Read(value);
    RequireShape(tensor, input.shape);
    for (const std::string& note : reader.notes()) Warn(Format("{}: {}", subject, note));
    return tensor;
  } catch (Error& error) {
    error.AddContext(subject);
    throw;
  }
}

}  // namespace tailrace::cli
