// Streams a JSON file of any size. Numbers stay text, because a double would round some.
#pragma once

#include <string>
#include <string_view>

#include "analysis/text/text_file.h"
#include "base/function_ref.h"

namespace tailrace {

struct JsonToken {
  enum Kind { kString, kLiteral, kOpen, kClose };

  Kind kind;
  // How many objects and arrays are around it.
  int depth;
  // Null data for an element of an array, and for kClose.
  std::string_view key;
  // A string's contents; a number, "true", "false" or "null"; or the bracket.
  std::string_view text;
};

// On damage it throws, having given the tokens before it. NaN and Infinity come as strings.
void ReadJsonTokens(const std::string& path, const ByteCounter& counter,
                    FunctionRef<void(const JsonToken&)> sink);

}  // namespace tailrace
