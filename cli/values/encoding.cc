#include "cli/values/encoding.h"

#include <iconv.h>

#include <algorithm>

#include "eager/eager_op.h"
#include "op/attr_value.h"

namespace tailrace::cli {
namespace {

std::string RunStringOp(std::string_view op, std::string_view text, const Attrs& attrs = {}) {
  const Tensor input = Tensor::OfString(text);
  return std::string(RunOp(*MakeRef<EagerContext>(), op, {&input, 1}, attrs)[0].scalar<TString>());
}

}  // namespace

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

// TensorFlow's ops use the alphabet for URLs.
std::string EncodeBase64(std::string_view bytes) {
  std::string text = RunStringOp("EncodeBase64", bytes, Attrs().Set("pad", true));
  std::replace(text.begin(), text.end(), '-', '+');
  std::replace(text.begin(), text.end(), '_', '/');
  return text;
}

std::string DecodeBase64(std::string_view text) {
  std::string for_urls(text);
  std::replace(for_urls.begin(), for_urls.end(), '+', '-');
  std::replace(for_urls.begin(), for_urls.end(), '/', '_');
  return RunStringOp("DecodeBase64", for_urls);
}

}  // namespace tailrace::cli
