#include "plugin/op_spec.h"

#include <algorithm>
#include <charconv>

#include "model/model_schema.h"
#include "op/attr_proto.h"
#include "wire/text_format.h"

namespace tailrace::plugin {
namespace {

bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsWordCharacter(char c) {
  return IsLower(c) || IsUpper(c) || (c >= '0' && c <= '9') || c == '_';
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view Rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }
  bool Take(std::string_view token) {
    if (!Rest().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  // Takes the word and the parenthesis after it, or nothing.
  bool TakeCall(std::string_view word) {
    Scanner ahead = *this;
    if (!ahead.Take(word) || !ahead.Take("(")) return false;
    *this = ahead;
    return true;
  }
  void Expect(std::string_view token) {
    if (!Take(token)) FailExpected(Quote(token));
  }
  void ExpectEnd() {
    if (!Rest().empty()) FailExpected("the end");
  }
  std::string_view Word(std::string_view what) {
    if (Rest().empty() || !(IsLower(rest_[0]) || IsUpper(rest_[0]))) FailExpected(what);
    return Cut(std::find_if_not(rest_.begin(), rest_.end(), IsWordCharacter) - rest_.begin());
  }
  int64_t Integer() {
    int64_t value = 0;
    const std::string_view text = Rest();
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc()) FailExpected("an integer");
    Cut(end - text.data());
    return value;
  }
  bool AtQuote() { return Rest().starts_with('\'') || rest_.starts_with('"'); }
  // With its quotes.
  std::string_view Quoted() {
    if (!AtQuote()) FailExpected("a quoted string");
    for (size_t i = 1; i < rest_.size(); i += rest_[i] == '\\' ? 2 : 1) {
      if (rest_[i] == rest_[0]) return Cut(i + 1);
    }
    FailExpected("a closing quote");
  }

 private:
  std::string_view Cut(size_t length) {
    const std::string_view head = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return head;
  }
  [[noreturn]] void FailExpected(std::string_view what) const {
    Fail(Code::kInvalidArgument, "expected {} at {}", what,
         rest_.empty() ? "the end" : Quote(rest_));
  }

  std::string_view rest_;
};

std::optional<DType> DTypeNamed(std::string_view name) {
  if (name == "float") return DType::kFloat32;
  if (name == "double") return DType::kFloat64;
  if (name == "half") return DType::kFloat16;
  const std::optional<DType> dtype = DTypeFromName(name);
  return dtype == DType::kInvalid ? std::nullopt : dtype;
}

// Empty unless the name is that of a group.
DTypeSet GroupNamed(std::string_view name) {
  if (name == "numbertype" || name == "numerictype") return kNumberTypes | kQuantizedTypes;
  if (name == "realnumbertype" || name == "realnumerictype") return kRealTypes;
  return name == "quantizedtype" ? kQuantizedTypes : DTypeSet();
}

struct KindName {
  std::string_view name;
  AttrKind single;
  AttrKind list;
  // In the AttrValue message, whose text format is also that of defaults.
  std::string_view field;
};

const KindName& KindNamed(std::string_view name) {
  using enum AttrKind;
  static constexpr KindName kKinds[] = {
      {"int", kInt, kInts, "i"},
      {"float", kFloat, kFloats, "f"},
      {"bool", kBool, kBools, "b"},
      {"type", kType, kTypes, "type"},
      {"string", kString, kStrings, "s"},
      {"shape", kShape, kShapes, "shape"},
      {"tensor", kTensor, kTensors, "tensor"},
      {"func", kFunction, kFunctions, "func"},
  };
  for (const KindName& kind : kKinds) {
    if (kind.name == name) return kind;
  }
  Fail(Code::kInvalidArgument, "{} is not a type of attribute", Quote(name));
}

AttrValue ParseValue(std::string_view field, std::string_view text, bool is_list) {
  const std::string message = Format(is_list ? "list {{ {}: {} }}" : "{}: {}", field, text);
  return DecodeAttrValue(SharedBytes(wire::TextToBinary(message, ModelSchema(), "AttrValue")));
}

// Reads "int", "numbertype", "{float, int32}" or "{'a', 'b'}", and sets what `attr` allows.
const KindName& ParseKind(Scanner& in, AttrSchema& attr) {
  if (!in.Take("{")) {
    const std::string_view word = in.Word("a type");
    attr.allowed_types = GroupNamed(word);
    return KindNamed(attr.allowed_types.empty() ? word : "type");
  }
  const bool has_strings = in.AtQuote();
  do {
    if (has_strings) {
      attr.allowed_strings.push_back(*ParseValue("s", in.Quoted(), false).get_if<std::string>());
      continue;
    }
    const std::string_view word = in.Word("a dtype");
    const std::optional<DType> dtype = DTypeNamed(word);
    const DTypeSet dtypes = dtype ? DTypeSet(*dtype) : GroupNamed(word);
    TR_REQUIRE(!dtypes.empty(), "{} is not a dtype", Quote(word));
    attr.allowed_types = attr.allowed_types | dtypes;
  } while (in.Take(",") && !in.Rest().starts_with('}'));
  in.Expect("}");
  return KindNamed(has_strings ? "string" : "type");
}

void CheckDefault(const AttrSchema& attr) {
  Attrs values;
  values.Set(attr.name, attr.default_value);
  OpSchema{.attrs = {attr}}.CompleteAttrs(values);
}

AttrSchema ParseAttr(Scanner in) {
  AttrSchema attr;
  attr.name = in.Word("a name");
  TR_REQUIRE(!DTypeNamed(attr.name), "an attribute cannot have the name of a dtype");
  in.Expect(":");
  const bool is_list = in.TakeCall("list");
  const KindName& kind = ParseKind(in, attr);
  if (is_list) in.Expect(")");
  attr.kind = is_list ? kind.list : kind.single;
  if ((is_list || attr.kind == AttrKind::kInt) && in.Take(">=")) attr.minimum = in.Integer();
  if (!in.Take("=")) {
    in.ExpectEnd();
    return attr;
  }
  TR_REQUIRE(is_list == in.Rest().starts_with('['),
             "only a list's default is in brackets, and it must be");
  attr.default_value = ParseValue(kind.field, in.Rest(), is_list);
  if (attr.default_value.list_size() == 0) attr.default_value = AttrValue::EmptyListOf(attr.kind);
  CheckDefault(attr);
  return attr;
}

AttrSchema& AttrNamed(OpSchema& op, std::string_view name) {
  for (AttrSchema& attr : op.attrs) {
    if (attr.name == name) return attr;
  }
  Fail(Code::kInvalidArgument, "{} is neither a dtype nor an attribute", Quote(name));
}

ArgSchema ParseArg(Scanner in, OpSchema& op) {
  ArgSchema arg;
  arg.name = in.Word("a name");
  TR_REQUIRE(std::none_of(arg.name.begin(), arg.name.end(), IsUpper),
             "the name must be in lower case");
  in.Expect(":");
  arg.is_ref = in.TakeCall("Ref");
  std::string_view type = in.Word("a dtype or an attribute");
  if (in.Take("*")) {
    AttrSchema& length = AttrNamed(op, type);
    TR_REQUIRE(length.kind == AttrKind::kInt, "the length {} must be an int", Quote(type));
    length.minimum = length.minimum.value_or(1);
    TR_REQUIRE(*length.minimum >= 0, "the length {} has a negative minimum", Quote(type));
    arg.number_attr = type;
    type = in.Word("a dtype or an attribute");
  }
  if (arg.is_ref) in.Expect(")");
  in.ExpectEnd();

  if (const std::optional<DType> dtype = DTypeNamed(type)) {
    arg.dtype = *dtype;
    if (*dtype == DType::kResource) op.flags |= kStateful;
  } else if (AttrSchema& attr = AttrNamed(op, type); attr.kind == AttrKind::kType) {
    arg.type_attr = type;
  } else {
    TR_REQUIRE(attr.kind == AttrKind::kTypes && arg.number_attr.empty(),
               "the attribute {} has type {}, which gives no dtype here", Quote(type), attr.kind);
    attr.minimum = attr.minimum.value_or(1);
    arg.type_list_attr = type;
  }
  return arg;
}

// "Name", or "Namespace>Name".
bool IsOpName(std::string_view name) {
  bool starts_part = true;
  for (char c : name) {
    if (starts_part ? !IsUpper(c) : !IsWordCharacter(c) && c != '>') return false;
    starts_part = c == '>';
  }
  return !starts_part;
}

}  // namespace

OpSchema ParseOpSpec(const OpSpec& spec) {
  TR_REQUIRE(IsOpName(spec.name), "its name must be in CamelCase, with '>' after each namespace");
  OpSchema op{.name = spec.name};
  std::vector<std::string> names;
  const auto parse_each = [&](const std::vector<std::string>& texts, std::string_view what,
                              FunctionRef<std::string(Scanner)> parse) {
    for (const std::string& text : texts) {
      try {
        std::string name = parse(Scanner(text));
        TR_REQUIRE(std::find(names.begin(), names.end(), name) == names.end(),
                   "the name {} is used twice", Quote(name));
        names.push_back(std::move(name));
      } catch (Error& error) {
        error.AddContext(Format("the {} {}", what, Quote(text)));
        throw;
      }
    }
  };
  parse_each(spec.attrs, "attribute",
             [&](Scanner in) { return op.attrs.emplace_back(ParseAttr(in)).name; });
  parse_each(spec.inputs, "input",
             [&](Scanner in) { return op.inputs.emplace_back(ParseArg(in, op)).name; });
  // An output may have the name of an input.
  names.clear();
  parse_each(spec.outputs, "output",
             [&](Scanner in) { return op.outputs.emplace_back(ParseArg(in, op)).name; });
  return op;
}

}  // namespace tailrace::plugin
