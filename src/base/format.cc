#include "base/format.h"

// Debian has no static fmt, so its out-of-line part is compiled here, once.
#include <fmt/format-inl.h>

template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template char fmt::detail::decimal_point_impl<char>(locale_ref);

namespace tailrace {
namespace {

// Bytes in the printable character that starts `text`, or 0 if there is none.
size_t PrintableLength(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  const unsigned lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const size_t length = lead >= 0xf5   ? 0
                        : lead >= 0xf0 ? 4
                        : lead >= 0xe0 ? 3
                        : lead >= 0xc2 ? 2
                                       : 0;
  if (length == 0 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3f);
  }
  // Two-byte characters start at U+00A0 here, which leaves out the C1 controls.
  constexpr uint32_t kSmallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kSmallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

}  // namespace

std::string ToString(std::span<const int64_t> values) { return "[" + Join(values, ",") + "]"; }

std::string EscapeForTerminal(std::string_view text, bool keep_newlines) {
  std::string escaped;
  while (!text.empty()) {
    const size_t length = keep_newlines && text[0] == '\n' ? 1 : PrintableLength(text);
    escaped += length > 0 ? std::string(text.substr(0, length))
                          : Format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(length > 0 ? length : 1);
  }
  return escaped;
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 400;
  return "'" + EscapeForTerminal(text.substr(0, kLongest)) +
         (text.size() > kLongest ? "...'" : "'");
}

}  // namespace tailrace
