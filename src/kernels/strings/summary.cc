#include "kernels/strings/summary.h"

#include <charconv>
#include <limits>

#include "kernels/math/cast.h"
#include "kernels/strings/parse_number.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

// Few digits if they read back as the same value, and otherwise enough.
template <class T>
void AppendReal(std::string& text, T value) {
  char digits[32];
  const auto print = [&](int precision) {
    const auto format = std::chars_format::general;
    return std::string_view(digits,
                            std::to_chars(digits, std::end(digits), value, format, precision).ptr);
  };
  const std::string_view brief = print(std::numeric_limits<T>::digits10);
  T parsed = 0;
  const bool is_exact = FindElementParser(kDTypeOf<T>)(brief, &parsed) && parsed == value;
  text += is_exact ? brief : print(std::numeric_limits<T>::max_digits10);
}

// C escapes, except that bytes over 127 pass so that UTF-8 stays readable.
void AppendEscaped(std::string& text, std::string_view raw) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\", kLetters = "nrt\"'\\";
  for (const char c : raw) {
    if (const size_t special = kSpecial.find(c); special != kSpecial.npos) {
      text += {'\\', kLetters[special]};
    } else if (static_cast<uint8_t>(c) < ' ' || c == 0x7f) {
      text += Format("\\{:03o}", static_cast<int>(c));
    } else {
      text += c;
    }
  }
}

int64_t CountShown(const Tensor& tensor, int64_t limit) {
  return limit < 0 ? tensor.size() : std::min(limit, tensor.size());
}

// Complex numbers and objects are listed flat, and without their values.
std::string SummarizeOpaque(const Tensor& tensor, int64_t limit, bool bracket) {
  const int64_t shown = CountShown(tensor, limit);
  std::string text;
  for (int64_t i = 0; i < shown; ++i) {
    if (i > 0) text += ' ';
    const Object* object =
        kObjectTypes.contains(tensor.dtype()) ? tensor.data<ObjectRef>()[i].get() : nullptr;
    text += object ? Format("<{}>", object->kind()) : "?";
  }
  if (shown < tensor.size()) text += "...";
  return bracket ? "[" + text + "]" : text;
}

bool IsOpaque(DType dtype) { return (kComplexTypes | kObjectTypes).contains(dtype); }

class Summary {
 public:
  Summary(const Tensor& tensor, int64_t limit) : tensor_(tensor), limit_(limit) {}

  std::string Leading() && {
    if (limit_ > 0) AppendLeading(0);
    if (limit_ < tensor_.size()) text_ += "...";
    return std::move(text_);
  }

  std::string Ends() && {
    quote_ = "\"";
    AppendEnds(0, 0);
    return std::move(text_);
  }

 private:
  void AppendElement(int64_t i) {
    constexpr DTypeSet kShown = kRealTypes | DType::kBool | DType::kString;
    Dispatch<kShown>(StorageType(tensor_.dtype()), [&]<class T>() {
      const T& value = tensor_.data<T>()[i];
      if constexpr (std::is_same_v<T, TString>) {
        AppendEscaped(text_ += quote_, value);
        text_ += quote_;
      } else if constexpr (kIsFloat<T>) {
        AppendReal<Wide<T>>(text_, value);
      } else {
        text_ += std::to_string(+value);
      }
    });
  }

  void AppendLeading(int axis) {
    if (tensor_.rank() == 0) return AppendElement(0);
    const bool is_innermost = axis == tensor_.rank() - 1;
    int64_t i = 0;
    for (; i < tensor_.dim(axis) && next_ < limit_; ++i) {
      if (is_innermost) {
        if (i > 0) text_ += ' ';
        AppendElement(next_++);
      } else {
        text_ += '[';
        AppendLeading(axis + 1);
        text_ += ']';
      }
    }
    if (is_innermost && axis > 0 && i < tensor_.dim(axis)) text_ += "...";
  }

  // `block` counts the slices of this depth that come before.
  void AppendEnds(int axis, int64_t block) {
    if (axis == tensor_.rank()) return AppendElement(block);
    const int64_t count = tensor_.dim(axis);
    const int64_t head = std::min(limit_, count), tail = std::max(head, count - limit_);
    const auto separate = [&] {
      const int depth_below = tensor_.rank() - axis - 1;
      text_.append(depth_below, '\n').append(depth_below > 0 ? axis + 1 : 1, ' ');
    };
    text_ += '[';
    for (int64_t i = 0; i < head; ++i) {
      if (i > 0) separate();
      AppendEnds(axis + 1, block * count + i);
    }
    if (head < tail) {
      separate();
      text_ += "...";
    }
    for (int64_t i = tail; i < count; ++i) {
      separate();
      AppendEnds(axis + 1, block * count + i);
    }
    text_ += ']';
  }

  const Tensor& tensor_;
  int64_t limit_;
  int64_t next_ = 0;
  std::string_view quote_;
  std::string text_;
};

}  // namespace

std::string SummarizeLeading(const Tensor& tensor, int64_t limit) {
  if (IsOpaque(tensor.dtype())) return SummarizeOpaque(tensor, limit, false);
  return Summary(tensor, CountShown(tensor, limit)).Leading();
}

std::string SummarizeEnds(const Tensor& tensor, int64_t limit) {
  if (tensor.dtype() == DType::kBool && tensor.size() == 0) return "";  // As in TensorFlow.
  if (IsOpaque(tensor.dtype())) return SummarizeOpaque(tensor, limit, tensor.rank() > 0);
  return Summary(tensor, CountShown(tensor, limit)).Ends();
}

}  // namespace tailrace
