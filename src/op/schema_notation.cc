// Parses the notation in which op tables declare signatures and attributes.

#include <cctype>
#include <charconv>

#include "op/schema.h"

namespace tailrace {
namespace {

constexpr std::pair<std::string_view, DTypeSet> kTypeGroups[] = {
    {"numeric", kNumberTypes | kQuantizedTypes},
    {"real", kRealTypes},
    {"floating", kFloatTypes},
    {"complex", kComplexTypes},
    {"integer", kIntegerTypes},
    {"index", kIndexTypes},
    {"quantized", kQuantizedTypes},
};

class NotationParser {
 public:
  NotationParser(std::string_view op, std::string_view text) : op_(op), rest_(text) {}

  std::vector<AttrSchema> ParseAttrs() {
    std::vector<AttrSchema> attrs;
    while (!AtEnd()) {
      if (!attrs.empty()) Expect(",");
      attrs.push_back(ParseAttr());
    }
    return attrs;
  }

  void ParseSignature(OpSchema& schema) {
    schema.inputs = ParseArgs(schema);
    Expect("->");
    schema.outputs = ParseArgs(schema);
    Check(AtEnd(), "the end");
  }

 private:
  void Check(bool condition, std::string_view expected) const {
    TR_CHECK(condition, kInternal, "the definition of {} is malformed: expected {} before '{}'",
             op_, expected, rest_);
  }
  bool AtEnd() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.empty();
  }
  bool Sees(std::string_view token) { return !AtEnd() && rest_.starts_with(token); }
  bool Take(std::string_view token) {
    if (!Sees(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void Expect(std::string_view token) { Check(Take(token), token); }

  // A name or a number.
  std::string_view Word() {
    AtEnd();
    size_t length = 0;
    while (length < rest_.size() && (std::isalnum(static_cast<unsigned char>(rest_[length])) ||
                                     std::string_view("_.+-").find(rest_[length]) != rest_.npos)) {
      ++length;
    }
    Check(length > 0, "a word");
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }
  template <class T>
  T Number() {
    const std::string_view word = Word();
    T value{};
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    Check(error == std::errc() && end == word.end(), "a number");
    return value;
  }
  std::string Quoted() {
    Expect("'");
    const size_t end = rest_.find('\'');
    Check(end != rest_.npos, "a closing quote");
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }
  DType Type() {
    const std::optional<DType> dtype = DTypeFromName(Word());
    Check(dtype.has_value(), "a dtype");
    return *dtype;
  }
  template <class ParseItem>
  auto List(ParseItem parse_item) {
    std::vector<decltype(parse_item())> items;
    for (Expect("["); !Take("]");) {
      if (!items.empty()) Expect(",");
      items.push_back(parse_item());
    }
    return items;
  }

  DTypeSet TypeOrGroup(std::string_view word) {
    for (const auto& [name, types] : kTypeGroups) {
      if (name == word) return types;
    }
    const std::optional<DType> dtype = DTypeFromName(word);
    Check(dtype.has_value(), "a dtype or a group of them");
    return *dtype;
  }

  AttrKind ParseKind(AttrSchema& attr) {
    if (Take("list(")) {
      constexpr int kToList = static_cast<int>(AttrKind::kInts) - static_cast<int>(AttrKind::kInt);
      const auto kind = static_cast<AttrKind>(static_cast<int>(ParseKind(attr)) + kToList);
      Expect(")");
      return kind;
    }
    if (Take("{")) {
      do {
        if (Sees("'")) {
          attr.allowed_strings.push_back(Quoted());
        } else {
          attr.allowed_types = attr.allowed_types | TypeOrGroup(Word());
        }
      } while (Take(","));
      Expect("}");
      return attr.allowed_strings.empty() ? AttrKind::kType : AttrKind::kString;
    }
    const std::string_view word = Word();
    for (int kind = static_cast<int>(AttrKind::kInt); !IsList(static_cast<AttrKind>(kind));
         ++kind) {
      if (ToString(static_cast<AttrKind>(kind)) == word) return static_cast<AttrKind>(kind);
    }
    attr.allowed_types = TypeOrGroup(word);
    return AttrKind::kType;
  }

  AttrKind KindOfNextLiteral() {
    if (Sees("'")) return AttrKind::kString;
    if (Sees("[")) return AttrKind::kInts;
    const std::string_view word = NotationParser(*this).Word();
    if (word == "true" || word == "false") return AttrKind::kBool;
    return word.find_first_of(".e") == word.npos ? AttrKind::kInt : AttrKind::kFloat;
  }

  AttrValue ParseDefault(AttrKind kind) {
    const auto integer = [&] { return Number<int64_t>(); };
    if (IsList(kind) && Take("[]")) return AttrValue::EmptyListOf(kind);
    switch (kind) {
      case AttrKind::kInt:
        return integer();
      case AttrKind::kFloat:
        return Number<float>();
      case AttrKind::kBool:
        return Take("true") || (Expect("false"), false);
      case AttrKind::kType:
        return Type();
      case AttrKind::kString:
        return Quoted();
      case AttrKind::kShape:
        return Take("?") ? Shape::Unknown() : Shape(List(integer));
      case AttrKind::kInts:
        return List(integer);
      case AttrKind::kFloats:
        return List([&] { return Number<float>(); });
      case AttrKind::kTypes:
        return List([&] { return Type(); });
      case AttrKind::kStrings:
        return List([&] { return Quoted(); });
      default:
        Check(false, "no default for this type");
    }
    return {};
  }

  AttrSchema ParseAttr() {
    AttrSchema attr;
    attr.name = Word();
    if (Take(":")) attr.kind = ParseKind(attr);
    if (Take(">=")) attr.minimum = Number<int64_t>();
    if (Take("=")) {
      if (attr.kind == AttrKind::kNone) attr.kind = KindOfNextLiteral();
      attr.default_value = ParseDefault(attr.kind);
    }
    Check(attr.kind != AttrKind::kNone, "a type or a default");
    return attr;
  }

  std::vector<ArgSchema> ParseArgs(const OpSchema& schema) {
    std::vector<ArgSchema> args;
    for (Expect("("); !Take(")");) {
      if (!args.empty()) Expect(",");
      ArgSchema& arg = args.emplace_back();
      arg.name = Word();
      Expect(":");
      arg.is_ref = Take("ref ");
      std::string_view type = Word();
      if (Take("*")) {
        Check(schema.FindAttr(type) != nullptr, "a declared length");
        arg.number_attr = std::exchange(type, Word());
      }
      if (const AttrSchema* attr = schema.FindAttr(type)) {
        (attr->kind == AttrKind::kTypes ? arg.type_list_attr : arg.type_attr) = type;
      } else {
        arg.dtype = NotationParser(op_, type).Type();
      }
    }
    return args;
  }

  std::string_view op_;
  std::string_view rest_;
};

}  // namespace

OpSchema ParseSchema(const OpDef& def) {
  OpSchema schema{.name = std::string(def.name), .flags = def.flags, .def = &def};
  schema.attrs = NotationParser(def.name, def.attrs).ParseAttrs();
  NotationParser(def.name, def.signature).ParseSignature(schema);
  return schema;
}

}  // namespace tailrace
