// LevelDB's table format: the container of a checkpoint's index.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace tailrace {

using SortedTable = std::map<std::string, std::string, std::less<>>;

// Verifies every block's checksum. A failure's message says what is wrong with "it".
SortedTable DecodeSortedTable(std::string_view file);
std::string EncodeSortedTable(const SortedTable& table);

}  // namespace tailrace
