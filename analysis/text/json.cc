#include "analysis/text/json.h"

#include <cmath>
#include <cstring>

#include "analysis/text/encoding.h"
#include "base/format.h"

namespace tailrace {

std::string JsonString(std::string_view text) {
  const std::optional<std::string> utf16 = Recode(text, "UTF-8", "UTF-16LE");
  if (!utf16) return JsonString(EscapeForTerminal(text));
  std::string json = "\"";
  for (size_t at = 0; at < utf16->size(); at += sizeof(uint16_t)) {
    uint16_t unit = 0;
    std::memcpy(&unit, utf16->data() + at, sizeof(unit));
    if (unit == '"' || unit == '\\') json += '\\';
    if (unit >= ' ' && unit <= '~') {
      json += static_cast<char>(unit);
    } else {
      json += Format("\\u{:04x}", unit);
    }
  }
  return json + '"';
}

std::string JsonStrings(std::span<const std::string> texts) {
  std::vector<std::string> values;
  for (const std::string& text : texts) values.push_back(JsonString(text));
  return JsonArray(values);
}

std::string JsonNumber(double value) {
  if (std::isnan(value)) return "\"NaN\"";
  if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  const std::string text = Format("{}", value);
  // Readers take a number without a point for an integer.
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string JsonArray(std::span<const std::string> values) { return "[" + Join(values) + "]"; }

std::string JsonObject(const JsonFields& fields) {
  std::string json = "{";
  for (const auto& [key, value] : fields) {
    json.append(json.size() > 1 ? ", " : "").append(JsonString(key)).append(": ").append(value);
  }
  return json + "}";
}

}  // namespace tailrace
