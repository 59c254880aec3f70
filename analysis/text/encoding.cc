#include "analysis/text/encoding.h"

#include <iconv.h>

#include "base/error.h"

namespace tailrace {

std::optional<std::string> Recode(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  TR_CHECK(reinterpret_cast<intptr_t>(converter) != -1, kUnimplemented,
           "this system cannot convert {} to {}", from, to);
  // No character more than doubles between UTF-8 and UTF-16, nor from UTF-32 to either.
  std::string text(2 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

bool IsUtf8(std::string_view bytes) { return Recode(bytes, "UTF-8", "UTF-16LE").has_value(); }

std::string DecodeTextFile(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    std::optional<std::string> text = Recode(bytes, "UTF-16", "UTF-8");
    TR_REQUIRE(text, "it starts as UTF-16 text, but is cut short or damaged");
    return std::move(*text);
  }
  TR_REQUIRE(bytes.find('\0') == std::string_view::npos,
             "it is neither text nor a .npy file nor a picture; if it is text, save it as UTF-8");
  return std::string(bytes);
}

}  // namespace tailrace
