// Builds JSON from pieces that are JSON already. The result is ASCII, so it is safe on a terminal.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tailrace {

// Each is a plain key and a JSON value.
using JsonFields = std::vector<std::pair<std::string, std::string>>;

// Text that is not UTF-8 gets \xNN for its bad bytes.
std::string JsonString(std::string_view text);
void AppendJsonString(std::string_view text, std::string& json);
std::string JsonStrings(std::span<const std::string> texts);
// JSON has no numbers for "NaN", "Infinity" and "-Infinity", so they are strings.
std::string JsonNumber(double value);
std::string JsonArray(std::span<const std::string> values);
std::string JsonObject(const JsonFields& fields);

}  // namespace tailrace
