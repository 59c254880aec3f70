#include "wire/text_format.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace::wire {
namespace {

using Type = TextSchema::Type;
using Field = TextSchema::Field;
using Kind = Type::Kind;

constexpr char kEnd = '\0';

bool IsWordCharacter(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' ||
         c == '.' || c == '-' || c == '+' || c == '/';
}

void AppendUtf8(std::string& text, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[extra] | code >> (6 * extra));
  for (int i = extra - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

class Parser {
 public:
  Parser(std::string_view text, const TextSchema& schema)
      : text_(text), schema_(schema), ignored_{.type = schema.Find("ignored")} {
    if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
  }

  std::string ParseFields(const Type& type, char closer, int depth) {
    if (depth > kMaxNesting) FailHere(Format("messages nest more than {} deep", kMaxNesting));
    std::string binary;
    Writer writer(binary);
    while (closer == kEnd ? !AtEnd() : !Accept(closer)) {
      if (Accept('[')) {
        ParseExpandedAny(type, writer, depth);
      } else {
        ParseField(type, writer, depth);
      }
      if (!Accept(',')) Accept(';');
    }
    return binary;
  }

 private:
  [[noreturn]] void FailHere(std::string_view problem) const {
    const std::string_view before = text_.substr(0, at_);
    Fail(Code::kInvalidArgument, "line {}, column {}: {}",
         std::count(before.begin(), before.end(), '\n') + 1, at_ - before.rfind('\n'), problem);
  }

  [[noreturn]] void FailExpecting(std::string_view wanted) {
    if (AtEnd()) FailHere(Format("expected {}, but the text ends: it is cut short", wanted));
    FailHere(Format("expected {}, but found {}", wanted, Quote(text_.substr(at_, 1))));
  }

  [[noreturn]] void FailOnWord(std::string_view word, std::string_view wanted) {
    at_ -= word.size();
    FailHere(Format("{} is not {}", Quote(word), wanted));
  }

  // Skips spaces and comments.
  char Peek() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size() - 1);
      } else if (c != ' ' && (c < '\t' || c > '\r')) {
        return c;
      }
    }
    return kEnd;
  }

  bool AtEnd() { return Peek() == kEnd && at_ == text_.size(); }
  bool AtString() { return Peek() == '"' || Peek() == '\''; }
  bool AtMessage() { return Peek() == '{' || Peek() == '<'; }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }

  void Expect(char c) {
    if (!Accept(c)) FailExpecting(Format("'{}'", c));
  }

  std::string_view TakeWord(std::string_view wanted) {
    if (!IsWordCharacter(Peek())) FailExpecting(wanted);
    const size_t start = at_;
    while (at_ < text_.size() && IsWordCharacter(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  void ParseField(const Type& type, Writer& writer, int depth) {
    const std::string_view name = TakeWord("a field's name");
    const Field* field = type.kind == Kind::kIgnored ? &ignored_ : type.Find(name);
    if (!field) FailOnWord(name, Format("a field of {}", type.name));
    if (!Accept(':') && !AtMessage() && Peek() != '[') FailExpecting("':' or '{'");
    if (!Accept('[')) return ParseValue(*field, writer, depth);
    if (Accept(']')) return;
    do {
      ParseValue(*field, writer, depth);
    } while (Accept(','));
    Expect(']');
  }

  // [type.googleapis.com/package.Message] { ... }
  void ParseExpandedAny(const Type& type, Writer& writer, int depth) {
    const std::string_view url = TakeWord("a type's address");
    if (type.name != "Any" && type.kind != Kind::kIgnored) {
      FailOnWord(url, Format("a field of {}", type.name));
    }
    Expect(']');
    Accept(':');
    const Type* held = schema_.Find(url.substr(url.find_last_of("./") + 1));
    if (!held || held->kind != Kind::kMessage) return void(ParseMessage(*ignored_.type, depth));
    AddBytes(writer, 1, url);
    AddBytes(writer, 2, ParseMessage(*held, depth));
  }

  std::string ParseMessage(const Type& type, int depth) {
    if (Accept('<')) return ParseFields(type, '>', depth + 1);
    Expect('{');
    return ParseFields(type, '}', depth + 1);
  }

  void ParseValue(const Field& field, Writer& writer, int depth) {
    const Type& type = *field.type;
    switch (type.kind) {
      case Kind::kInt:
        return writer.add_uint64(field.number, ParseInteger());
      case Kind::kBool:
        return writer.add_bool(field.number, ParseBool());
      case Kind::kFloat:
        return writer.add_float(field.number, static_cast<float>(ParseReal()));
      case Kind::kDouble:
        return writer.add_double(field.number, ParseReal());
      case Kind::kBytes:
        return AddBytes(writer, field.number, ParseString());
      case Kind::kEnum:
        return writer.add_uint64(field.number, ParseEnum(type));
      case Kind::kMessage:
        return AddBytes(writer, field.number, ParseMessage(type, depth));
      case Kind::kIgnored:
        if (AtMessage()) return void(ParseMessage(type, depth));
        if (AtString()) return void(ParseString());
        TakeWord("a value");
    }
  }

  // A negative number comes back in two's complement.
  uint64_t ParseInteger() {
    const std::string_view word = TakeWord("an integer");
    const bool is_negative = word.starts_with('-');
    std::string_view digits = word.substr(is_negative);
    const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    const int base = is_hex ? 16 : digits.starts_with('0') ? 8 : 10;
    digits.remove_prefix(is_hex ? 2 : 0);
    uint64_t value = 0;
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (problem != std::errc() || end != digits.end() || (is_negative && value > 1ULL << 63)) {
      FailOnWord(word, "a 64-bit integer");
    }
    return is_negative ? -value : value;
  }

  double ParseReal() {
    const std::string_view word = TakeWord("a number");
    double value = 0;
    const auto [end, problem] = std::from_chars(word.begin(), word.end(), value);
    const std::string_view suffix(end, word.end());
    if (problem != std::errc() || !(suffix.empty() || suffix == "f" || suffix == "F")) {
      FailOnWord(word, "a number");
    }
    return value;
  }

  bool ParseBool() {
    const std::string_view word = TakeWord("true or false");
    if (word == "true" || word == "True" || word == "t" || word == "1") return true;
    if (word == "false" || word == "False" || word == "f" || word == "0") return false;
    FailOnWord(word, "true or false");
  }

  uint64_t ParseEnum(const Type& type) {
    if (Peek() == '-' || (Peek() >= '0' && Peek() <= '9')) return ParseInteger();
    const std::string_view word = TakeWord("a name");
    const Field* value = type.Find(word);
    if (!value) FailOnWord(word, Format("a value of {}", type.name));
    return value->number;
  }

  // Neighbouring strings are joined.
  std::string ParseString() {
    if (!AtString()) FailExpecting("a string in quotes");
    std::string bytes;
    while (AtString()) {
      const char quote = text_[at_++];
      for (char c = TakeStringCharacter(); c != quote; c = TakeStringCharacter()) {
        if (c == '\\') {
          ParseEscape(bytes);
        } else {
          bytes += c;
        }
      }
    }
    return bytes;
  }

  char TakeStringCharacter() {
    if (at_ == text_.size()) FailExpecting("a closing quote");
    if (text_[at_] == '\n') FailHere("a string has no closing quote");
    return text_[at_++];
  }

  void ParseEscape(std::string& bytes) {
    constexpr std::string_view kLetters = "abfnrtv\\?'\"";
    constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?'\"";
    const char c = TakeStringCharacter();
    if (c >= '0' && c <= '7') {
      --at_;
      bytes += static_cast<char>(TakeDigits(8, 3));
    } else if (c == 'x' || c == 'X') {
      bytes += static_cast<char>(TakeDigits(16, 2));
    } else if (c == 'u' || c == 'U') {
      AppendUtf8(bytes, TakeCodePoint(c == 'u' ? 4 : 8));
    } else if (const size_t index = kLetters.find(c); index != std::string_view::npos) {
      bytes += kMeanings[index];
    } else {
      FailOnWord(text_.substr(at_ - 2, 2), "an escape sequence");
    }
  }

  uint32_t TakeCodePoint(size_t digits) {
    const uint32_t code = TakeDigits(16, digits);
    if (code > 0x10ffff) FailHere("the escape sequence is not a Unicode character");
    if (code >> 10 != 0xd800 >> 10 || !text_.substr(at_).starts_with("\\u")) return code;
    at_ += 2;
    return 0x10000 + ((code & 0x3ff) << 10 | (TakeDigits(16, 4) & 0x3ff));
  }

  uint32_t TakeDigits(int base, size_t most) {
    const std::string_view digits = text_.substr(at_, most);
    uint32_t value = 0;
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value, base);
    if (problem != std::errc()) FailHere("an escape sequence has no digits");
    at_ += end - digits.begin();
    return value;
  }

  std::string_view text_;
  size_t at_ = 0;
  const TextSchema& schema_;
  const Field ignored_;
};

}  // namespace

std::string TextToBinary(std::string_view text, const TextSchema& schema,
                         std::string_view message) {
  const Type* type = schema.Find(message);
  TR_CHECK(type, kInternal, "the schema has no message {}", Quote(message));
  return Parser(text, schema).ParseFields(*type, kEnd, 0);
}

}  // namespace tailrace::wire
