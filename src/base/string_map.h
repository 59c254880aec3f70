#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace tailrace {

struct StringHash {
  using is_transparent = void;
  size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

// A hash map that owns its keys and can be searched by string_view.
template <class Value>
using StringMap = std::unordered_map<std::string, Value, StringHash, std::equal_to<>>;

}  // namespace tailrace
