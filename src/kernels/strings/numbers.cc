// Numbers to text and back.

#include <charconv>
#include <cmath>
#include <cstdio>
#include <string>

#include "base/memory.h"
#include "kernels/kernel_support.h"
#include "kernels/strings/parse_number.h"
#include "kernels/strings/text.h"

namespace tailrace {
namespace {

// The attributes are those of a printf conversion, and `fill` is its flag.
class AsString final : public Kernel {
 public:
  explicit AsString(const Attrs& attrs) {
    const DType dtype = attrs.Type("T");
    const std::string& fill = attrs.String("fill");
    const int64_t precision = attrs.Int("precision"), width = attrs.Int("width");
    const bool scientific = attrs.Bool("scientific"), shortest = attrs.Bool("shortest");
    TR_REQUIRE((kFloatTypes | kComplexTypes | DType::kString).contains(dtype) ||
                   (!scientific && !shortest && precision < 0),
               "precision, scientific and shortest do not apply to {}", dtype);
    TR_REQUIRE(!scientific || !shortest, "scientific and shortest exclude each other");
    TR_REQUIRE(fill.empty() || (fill.size() == 1 && fill.find_first_of(" +-0#") == 0),
               "fill must be one of the characters ' +-0#', but is {}", Quote(fill));
    TR_REQUIRE(std::max(precision, width) <= kLongestField,
               "width {} and precision {} must be at most {}", width, precision, kLongestField);
    flag_ = fill.empty() ? '\0' : fill[0];
    width_ = std::max<int64_t>(width, 0);
    if (precision >= 0) precision_ = static_cast<int>(precision);
    if (scientific) notation_ = std::chars_format::scientific;
    if (shortest) notation_ = std::chars_format::general;
  }

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    TString* texts = c.output(0).data<TString>();
    ParallelFor(input.size(), 150, [&](int64_t begin, int64_t end) {
      std::string text;
      for (int64_t i = begin; i < end; ++i) {
        text.clear();
        AppendElement(text, input, i);
        SetText(texts[i], text);
      }
    });
  }

 private:
  static constexpr int64_t kLongestField = 1 << 30;
  // Holds any double's sign, whole part, point and exponent.
  static constexpr size_t kRoomBesideFraction = 330;

  void AppendElement(std::string& text, const Tensor& input, int64_t i) const {
    if (input.dtype() == DType::kVariant) {
      const ObjectRef& object = input.data<ObjectRef>()[i];
      text = Format("Variant<{}>", object ? object->kind() : "empty");
      return;
    }
    Dispatch<kNumberTypes | DType::kBool | DType::kString>(input.dtype(), [&]<class T>() {
      const T& value = input.data<T>()[i];
      if constexpr (std::is_same_v<T, bool>) {
        text += value ? "true" : "false";
      } else if constexpr (std::is_same_v<T, TString>) {
        AppendField(text, "", value, false);
      } else if constexpr (kIsComplex<T>) {
        AppendReal(text += '(', value.real());
        AppendReal(text += ',', value.imag());
        text += ')';
      } else if constexpr (kIsFloat<T>) {
        AppendReal(text, static_cast<Wide<T>>(value));
      } else if constexpr (std::is_signed_v<T>) {
        AppendInteger(text, Sign(value < 0), value < 0 ? -static_cast<uint64_t>(value) : value);
      } else {
        AppendInteger(text, "", value);
      }
    });
  }

  std::string_view Sign(bool negative) const {
    return negative ? "-" : flag_ == '+' ? "+" : flag_ == ' ' ? " " : "";
  }

  void AppendInteger(std::string& text, std::string_view sign, uint64_t magnitude) const {
    char digits[20];
    AppendField(text, sign, {digits, std::to_chars(digits, std::end(digits), magnitude).ptr}, true);
  }

  void AppendReal(std::string& text, double value) const {
    const size_t room = kRoomBesideFraction + precision_;
    const Scratch scratch(room);
    char* digits = scratch.data<char>();
    const char* end = nullptr;
    if (flag_ == '#') {  // to_chars has no alternate form.
      const char* format = notation_ == std::chars_format::fixed     ? "%#.*f"
                           : notation_ == std::chars_format::general ? "%#.*g"
                                                                     : "%#.*e";
      end = digits + std::snprintf(digits, room, format, precision_, std::fabs(value));
    } else {
      end = std::to_chars(digits, digits + room, std::fabs(value), notation_, precision_).ptr;
    }
    AppendField(text, Sign(std::signbit(value)), {digits, end}, std::isfinite(value));
  }

  void AppendField(std::string& text, std::string_view sign, std::string_view body,
                   bool takes_zeros) const {
    const size_t padding = width_ - std::min(width_, sign.size() + body.size());
    if (padding == 0) {
      text.append(sign).append(body);
    } else if (flag_ == '-') {
      text.append(sign).append(body).append(padding, ' ');
    } else if (flag_ == '0' && takes_zeros) {
      text.append(sign).append(padding, '0').append(body);
    } else {
      text.append(padding, ' ').append(sign).append(body);
    }
  }

  char flag_ = '\0';
  size_t width_ = 0;
  int precision_ = 6;
  std::chars_format notation_ = std::chars_format::fixed;
};

void RunStringToNumber(RunContext& c) {
  const TString* texts = c.input(0).data<TString>();
  Tensor& numbers = c.output(0);
  const ElementParser parse = FindElementParser(numbers.dtype());
  const size_t element_size = SizeOf(numbers.dtype());
  ParallelFor(numbers.size(), 60, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      TR_REQUIRE(parse(texts[i], numbers.bytes() + i * element_size), "{} is not a valid {}",
                 Quote(texts[i]), numbers.dtype());
    }
  });
}

}  // namespace

OpTable NumberTextOps() {
  static constexpr OpDef kOps[] = {
      {"AsString", "(input: T) -> (output: string)",
       "T: {real, complex, bool, string, variant}, precision = -1, scientific = false, "
       "shortest = false, width = -1, fill = ''",
       Make<AsString>, 0, "A variant shows only its kind."},
      {"StringToNumber", "(string_tensor: string) -> (output: out_type)",
       "out_type: {index, float32, float64, uint32, uint64} = float32",
       MakeFrom<SameShapeAsInput, RunStringToNumber>},
  };
  return kOps;
}

}  // namespace tailrace
