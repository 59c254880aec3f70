// Text formatting with fmt's syntax. Any type with a ToString overload can be an argument.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tailrace {

// "[1,2,3]".
std::string ToString(std::span<const int64_t> values);

namespace internal {

template <class T>
decltype(auto) Printable(const T& value) {
  if constexpr (requires { ToString(value); }) {
    return ToString(value);
  } else {
    return (value);
  }
}

template <class... Args>
std::string FormatPrintable(std::string_view pattern, const Args&... args) {
  return fmt::vformat(pattern, fmt::make_format_args(args...));
}

}  // namespace internal

template <class... Args>
std::string Format(std::string_view pattern, const Args&... args) {
  return internal::FormatPrintable(pattern, internal::Printable(args)...);
}

template <class Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    first = false;
    text += Format("{}", item);
  }
  return text;
}

// Replaces control characters and invalid UTF-8 by \xNN, so that a terminal shows them as text.
std::string EscapeForTerminal(std::string_view text, bool keep_newlines = false);

// A user's text for a message: in single quotes, escaped, and shortened when very long.
std::string Quote(std::string_view text);

}  // namespace tailrace
