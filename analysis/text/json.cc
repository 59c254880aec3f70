#include "analysis/text/json.h"

#include <cmath>
#include <cstring>

#include "analysis/text/encoding.h"
#include "base/format.h"

namespace tailrace {
namespace {

void AppendUnit(uint16_t unit, std::string& json) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  if (unit == '"' || unit == '\\') json += '\\';
  if (unit >= ' ' && unit <= '~') return json.push_back(static_cast<char>(unit));
  json += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) json += kHexDigits[unit >> shift & 0xf];
}

}  // namespace

void AppendJsonString(std::string_view text, std::string& json) {
  uint8_t needs_care = 0;
  uint8_t all_bits = 0;
  for (const uint8_t c : text) {
    needs_care |= (c < ' ') | (c > '~') | (c == '"') | (c == '\\');
    all_bits |= c;
  }
  std::optional<std::string> utf16;
  if (all_bits & 0x80) {
    utf16 = Recode(text, "UTF-8", "UTF-16LE");
    if (!utf16) return AppendJsonString(EscapeForTerminal(text), json);
  }
  json += '"';
  if (!needs_care) {
    json += text;
  } else if (!utf16) {
    for (const char c : text) AppendUnit(c, json);
  } else {
    for (size_t at = 0; at < utf16->size(); at += sizeof(uint16_t)) {
      uint16_t unit = 0;
      std::memcpy(&unit, utf16->data() + at, sizeof(unit));
      AppendUnit(unit, json);
    }
  }
  json += '"';
}

std::string JsonString(std::string_view text) {
  std::string json;
  AppendJsonString(text, json);
  return json;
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
