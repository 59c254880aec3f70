// Reads and writes UTF-8, one code point at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tailrace {

inline constexpr int32_t kMalformedChar = -1;
inline constexpr int32_t kReplacementChar = 0xfffd;
inline constexpr int32_t kLastCodePoint = 0x10ffff;

constexpr bool IsSurrogate(int32_t code) { return code >= 0xd800 && code <= 0xdfff; }
constexpr bool IsUtf8Continuation(char byte) { return (byte & 0xc0) == 0x80; }

// Removes one character from `text`, which must not be empty. Bad bytes give kMalformedChar, once
// for each longest run that could have begun a character, as the Unicode standard recommends.
inline int32_t TakeUtf8(std::string_view& text) {
  const uint8_t lead = text.front();
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return kMalformedChar;
  int remaining = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  int32_t code = lead & (0x3f >> remaining);
  // The second byte's range rules out overlong forms, surrogates and values over the last.
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (; remaining > 0; --remaining, low = 0x80, high = 0xbf) {
    const uint8_t byte = text.empty() ? 0 : text.front();
    if (byte < low || byte > high) return kMalformedChar;
    code = code << 6 | (byte & 0x3f);
    text.remove_prefix(1);
  }
  return code;
}

// `code` is at most kLastCodePoint. A surrogate or kMalformedChar becomes kReplacementChar.
inline void AppendUtf8(std::string& text, int32_t code) {
  if (code < 0 || IsSurrogate(code)) code = kReplacementChar;
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  int remaining = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>(0xff80 >> remaining | code >> 6 * remaining));
  while (remaining-- > 0) text.push_back(static_cast<char>(0x80 | (code >> 6 * remaining & 0x3f)));
}

}  // namespace tailrace
