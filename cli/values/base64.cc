#include "cli/values/base64.h"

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
