#include "wire/text_schema.h"

#include <algorithm>
#include <charconv>

namespace tailrace::wire {
namespace {

// Removes the text up to and including the first of `ends`, and returns it without that end.
std::string_view TakeUntil(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::string_view TakeWord(std::string_view& text) {
  constexpr std::string_view kSpace = " \n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return TakeUntil(text, kSpace);
}

}  // namespace

const TextSchema::Field* TextSchema::Type::Find(std::string_view field_name) const {
  for (const Field& field : fields) {
    if (field.name == field_name) return &field;
  }
  return nullptr;
}

TextSchema::TextSchema(std::string_view declarations) {
  using Kind = Type::Kind;
  Declare("int").kind = Kind::kInt;
  Declare("bool").kind = Kind::kBool;
  Declare("float").kind = Kind::kFloat;
  Declare("double").kind = Kind::kDouble;
  Declare("bytes").kind = Kind::kBytes;
  Declare("ignored").kind = Kind::kIgnored;
  while (!declarations.empty()) {
    std::string_view words = TakeUntil(declarations, ";");
    const std::string_view keyword = TakeWord(words);
    if (keyword.empty()) continue;
    Type& type = Declare(TakeWord(words));
    type.kind = keyword == "enum" ? Kind::kEnum : Kind::kMessage;
    for (std::string_view word = TakeWord(words); !word.empty(); word = TakeWord(words)) {
      Field& field = type.fields.emplace_back();
      field.name = TakeUntil(word, "=");
      const std::string_view number = TakeUntil(word, ":");
      std::from_chars(number.begin(), number.end(), field.number);
      if (!word.empty()) field.type = &Declare(word);
    }
  }
}

const TextSchema::Type* TextSchema::Find(std::string_view name) const {
  const auto found = types_.find(name);
  return found == types_.end() ? nullptr : &found->second;
}

TextSchema::Type& TextSchema::Declare(std::string_view name) {
  Type& type = types_[std::string(name)];
  type.name = name;
  return type;
}

}  // namespace tailrace::wire
