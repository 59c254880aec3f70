#include "cli/report/tensor_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "analysis/text/encoding.h"
#include "analysis/text/json.h"
#include "cli/values/base64.h"
#include "cli/values/number.h"

namespace tailrace::cli {
namespace {

constexpr int64_t kShownRows = 5;
constexpr int64_t kShownColumns = 10;
constexpr int64_t kShownClasses = 3;
constexpr int64_t kPictureSide = 32;

// A float32 gets the fewest digits that identify it, rather than those of its exact value.
std::string RealJson(double value, bool is_double) {
  if (!is_double && std::isfinite(value)) {
    const std::string text = Format("{}", static_cast<float>(value));
    std::from_chars(text.data(), text.data() + text.size(), value);
  }
  return JsonNumber(value);
}

Tensor ComplexParts(const Tensor& tensor) {
  return tensor.Reinterpreted(PartType(tensor.dtype()), Shape(tensor.shape()).Append(2));
}

std::string ElementJson(const Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) {
    const std::string_view text = tensor.data<TString>()[i];
    return IsUtf8(text) ? JsonString(text) : JsonObject({{"b64", JsonString(EncodeBase64(text))}});
  }
  if (kObjectTypes.contains(dtype)) return "null";
  const Number value = LoadNumber(tensor, i);
  if (dtype == DType::kBool) return value != 0 ? "true" : "false";
  if (kFloatTypes.contains(dtype)) return RealJson(value, dtype == DType::kFloat64);
  return FormatNumber(value);
}

void AppendJson(const Tensor& tensor, int axis, int64_t& next, std::string& json) {
  if (axis == tensor.rank()) return void(json += ElementJson(tensor, next++));
  json += '[';
  for (int64_t i = 0; i < tensor.dim(axis); ++i) {
    if (i > 0) json += ", ";
    AppendJson(tensor, axis + 1, next, json);
  }
  json += ']';
}

std::string ElementText(const Tensor& tensor, int64_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) return Quote(tensor.data<TString>()[i]);
  if (kObjectTypes.contains(dtype)) return Format("<{}>", dtype);
  if (kFloatTypes.contains(dtype))
    return Format("{:.6g}", static_cast<double>(LoadNumber(tensor, i)));
  if (!kComplexTypes.contains(dtype)) return ElementJson(tensor, i);
  const Tensor parts = ComplexParts(tensor);
  return Format("{:.6g}{:+.6g}j", static_cast<double>(LoadNumber(parts, 2 * i)),
                static_cast<double>(LoadNumber(parts, 2 * i + 1)));
}

// Runs along the last axis, or a flat list when those runs are single values.
std::string ValueLines(const Tensor& tensor) {
  if (tensor.size() == 0) return "  no values\n";
  if (tensor.rank() == 0) return "  " + ElementText(tensor, 0) + "\n";
  const int64_t columns = tensor.dim(-1) == 1 ? tensor.size() : tensor.dim(-1);
  const int64_t rows = tensor.size() / columns;
  std::string lines;
  for (int64_t row = 0; row < std::min(rows, kShownRows); ++row) {
    std::vector<std::string> items;
    for (int64_t i = 0; i < std::min(columns, kShownColumns); ++i) {
      items.push_back(ElementText(tensor, row * columns + i));
    }
    if (columns > kShownColumns) items.push_back(Format("... {} more", columns - kShownColumns));
    lines += Format("  [{}]\n", Join(items));
  }
  return rows > kShownRows ? Format("{}  ... {} more rows\n", lines, rows - kShownRows) : lines;
}

// Over the finite values.
struct Statistics {
  explicit Statistics(const Tensor& tensor) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const auto value = static_cast<double>(LoadNumber(tensor, i));
      nans += std::isnan(value);
      infinities += std::isinf(value);
      if (!std::isfinite(value)) continue;
      ++count;
      min = std::min(min, value);
      max = std::max(max, value);
      mean += value / count - mean / count;
    }
  }

  int64_t count = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  double min = INFINITY;
  double max = -INFINITY;
  double mean = 0;
};

std::string StatisticsLine(const Tensor& tensor) {
  if (!kRealTypes.contains(tensor.dtype())) return "";
  const Statistics s(tensor);
  std::vector<std::string> parts;
  if (tensor.size() > kShownColumns && s.count > 0) {
    parts.push_back(Format("min {:.6g}, max {:.6g}, mean {:.6g}", s.min, s.max, s.mean));
  }
  if (s.nans > 0) parts.push_back(Format("{} NaN", s.nans));
  if (s.infinities > 0) parts.push_back(Format("{} infinite", s.infinities));
  return parts.empty() ? "" : Format("  {}\n", Join(parts));
}

std::string TopClasses(const Tensor& scores) {
  const Statistics s(scores);
  if (s.nans > 0) return "none, as a score is NaN";
  const bool are_probabilities = s.min >= 0 && std::abs(s.mean * scores.size() - 1) < 1e-2;
  std::vector<int64_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  const int64_t shown = std::min(kShownClasses, scores.size());
  std::partial_sort(
      classes.begin(), classes.begin() + shown, classes.end(), [&](int64_t a, int64_t b) {
        return std::pair(-LoadNumber(scores, a), a) < std::pair(-LoadNumber(scores, b), b);
      });
  std::vector<std::string> parts;
  for (int64_t index : std::span(classes).first(shown)) {
    const auto score = static_cast<double>(LoadNumber(scores, index));
    parts.push_back(are_probabilities ? Format("{} ({:.3f}%)", index, score * 100)
                                      : Format("{} ({:.6g})", index, score));
  }
  return Join(parts);
}

// For a vector of floats, or a batch of them.
std::string TopClassLines(const Tensor& tensor) {
  if (!kFloatTypes.contains(tensor.dtype()) || tensor.rank() == 0 || tensor.size() == 0) return "";
  const int64_t classes = tensor.dim(-1);
  const int64_t rows = tensor.size() / classes;
  if (classes < 2 || (rows > 1 && rows != tensor.dim(0))) return "";
  const Tensor table = tensor.Reshaped({rows, classes});
  std::string lines;
  for (int64_t row = 0; row < std::min(rows, kShownRows); ++row) {
    lines += Format("  top classes{}: {}\n", rows > 1 ? Format(" of row {}", row) : "",
                    TopClasses(table.Row(row)));
  }
  return lines;
}

bool IsPicture(const Tensor& tensor) {
  return kRealTypes.contains(tensor.dtype()) && tensor.rank() == 4 && tensor.size() > 0 &&
         tensor.dim(0) == 1 && (tensor.dim(3) == 1 || tensor.dim(3) == 3);
}

// Samples the pixels. A character is about half as wide as it is tall, so each is drawn twice.
std::string PictureLines(const Tensor& picture) {
  constexpr std::string_view kShades = " .:-=+*#%@";
  const Statistics s(picture);
  const int64_t height = picture.dim(1);
  const int64_t width = picture.dim(2);
  const int64_t channels = picture.dim(3);
  const int64_t step = (std::max(height, width) + kPictureSide - 1) / kPictureSide;
  std::string lines;
  for (int64_t y = 0; y < height; y += step) {
    lines += "  |";
    for (int64_t x = 0; x < width; x += step) {
      Number sum = 0;
      for (int64_t c = 0; c < channels; ++c)
        sum += LoadNumber(picture, (y * width + x) * channels + c);
      const Number level = (sum / channels - s.min) / (s.max - s.min);
      const bool is_lit = level > 0 && std::isfinite(level);
      lines.append(
          2, kShades[is_lit ? std::lround(std::min<Number>(level, 1) * (kShades.size() - 1)) : 0]);
    }
    lines += "|\n";
  }
  return lines;
}

}  // namespace

std::string TensorJson(const Tensor& tensor) {
  if (kComplexTypes.contains(tensor.dtype())) return TensorJson(ComplexParts(tensor));
  std::string json;
  int64_t next = 0;
  AppendJson(tensor, 0, next, json);
  return json;
}

std::string SummariseInput(const Tensor& tensor) {
  return (IsPicture(tensor) ? PictureLines(tensor) : ValueLines(tensor)) + StatisticsLine(tensor);
}

std::string SummariseOutput(const Tensor& tensor) {
  return ValueLines(tensor) + StatisticsLine(tensor) + TopClassLines(tensor);
}

}  // namespace tailrace::cli
