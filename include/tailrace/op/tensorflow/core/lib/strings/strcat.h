#pragma once

#include <cstdio>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

#include "tailrace/op/implied_headers.h"
#include "tensorflow/core/platform/macros.h"

namespace tailrace_op {

// Puts off a type's use until a template is instantiated.
template <class T, class>
struct Dependent {
  using Type = T;
};

// Out of line, so that a message costs its caller only a few calls to compile.
class Text {
 public:
  TR_OP_COLD Text() {}
  TR_OP_COLD ~Text() {}

  template <class T>
  Text& operator<<(const T& part) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      Append(part);
    } else if constexpr (std::is_same_v<T, char>) {
      Append({&part, 1});
    } else if constexpr (std::is_unsigned_v<T>) {
      Print("%llu", static_cast<unsigned long long>(part));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      Print("%lld", static_cast<long long>(part));
    } else if constexpr (std::is_convertible_v<const T&, float>) {
      Print("%g", static_cast<double>(part));
    } else {
      typename Dependent<std::ostringstream, T>::Type stream;
      stream << part;
      Append(stream.str());
    }
    return *this;
  }
  // Such as std::endl.
  Text& operator<<(std::ostream& (*)(std::ostream&)) { return *this; }
  const std::string& str() const { return text_; }

 private:
  TR_OP_COLD void Append(std::string_view part) { text_.append(part); }
  template <class Number>
  TR_OP_COLD void Print(const char* format, Number number) {
    char digits[32];
    std::snprintf(digits, sizeof(digits), format, number);
    Append(digits);
  }

  std::string text_;
};

}  // namespace tailrace_op

namespace tensorflow::strings {

template <class... Parts>
std::string StrCat(const Parts&... parts) {
  tailrace_op::Text text;
  (void)(text << ... << parts);
  return text.str();
}

template <class... Parts>
void StrAppend(std::string* text, const Parts&... parts) {
  *text += StrCat(parts...);
}

}  // namespace tensorflow::strings
