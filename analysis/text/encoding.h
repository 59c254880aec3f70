// Between bytes and text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tailrace {

// The encodings have iconv's names. Gives nothing if the bytes are not valid.
std::optional<std::string> Recode(std::string_view bytes, const char* from, const char* to);
bool IsUtf8(std::string_view bytes);

// Removes a byte order mark, and turns the UTF-16 that one announces into UTF-8.
std::string DecodeTextFile(std::string_view bytes);

}  // namespace tailrace
