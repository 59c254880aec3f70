#pragma once

#include <string>
#include <string_view>

namespace tailrace::cli {

std::string EncodeBase64(std::string_view bytes);
// Takes the standard alphabet and the one for URLs.
std::string DecodeBase64(std::string_view text);

}  // namespace tailrace::cli
