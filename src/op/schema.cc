#include "op/schema.h"

#include <algorithm>

namespace tailrace {
namespace {

std::vector<DType> TypesOf(const std::vector<ArgSchema>& args, const Attrs& values) {
  std::vector<DType> types;
  for (const ArgSchema& arg : args) {
    const size_t first = types.size();
    if (!arg.type_list_attr.empty()) {
      const std::vector<DType>& listed = values.Types(arg.type_list_attr);
      types.insert(types.end(), listed.begin(), listed.end());
    } else {
      types.insert(types.end(), arg.Length(values),
                   arg.type_attr.empty() ? arg.dtype : values.Type(arg.type_attr));
    }
    if (arg.is_ref)
      std::transform(types.begin() + first, types.end(), types.begin() + first, WithRef);
  }
  return types;
}

void CheckType(const AttrSchema& attr, DType dtype) {
  TR_REQUIRE(dtype > DType::kInvalid && dtype <= DType::kUInt4,
             "the attribute '{}' is {}, which is not a tensor's dtype", attr.name, dtype);
  TR_REQUIRE(attr.allowed_types.empty() || attr.allowed_types.contains(dtype),
             "the attribute '{}' is {}, but must be one of: {}", attr.name, dtype,
             attr.allowed_types);
}

void CheckString(const AttrSchema& attr, const std::string& text) {
  const std::vector<std::string>& allowed = attr.allowed_strings;
  TR_REQUIRE(allowed.empty() || std::find(allowed.begin(), allowed.end(), text) != allowed.end(),
             "the attribute '{}' is {}, but must be one of: {}", attr.name, Quote(text),
             Join(allowed));
}

void CheckValue(const AttrSchema& attr, const AttrValue& value) {
  TR_REQUIRE(value.kind() == attr.kind, "the attribute '{}' must have type {}, but has type {}",
             attr.name, attr.kind, value.kind());
  if (const auto* dtype = value.get_if<DType>()) CheckType(attr, *dtype);
  if (const auto* text = value.get_if<std::string>()) CheckString(attr, *text);
  if (const auto* dtypes = value.get_if<std::vector<DType>>()) {
    for (DType dtype : *dtypes) CheckType(attr, dtype);
  }
  if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    for (const std::string& text : *texts) CheckString(attr, text);
  }
  if (!attr.minimum) return;
  const auto* number = value.get_if<int64_t>();
  const int64_t amount = number ? *number : value.list_size();
  TR_REQUIRE(amount >= *attr.minimum, "the attribute '{}' {} {}, but the minimum is {}", attr.name,
             number ? "is" : "has length", amount, *attr.minimum);
}

// Each input's length as far as the attributes tell; one open list takes the inputs left over.
std::vector<int> GuessLengths(const std::vector<ArgSchema>& args, const Attrs& values, int total) {
  std::vector<int> lengths;
  int open = -1;
  for (const ArgSchema& arg : args) {
    const AttrValue* listed = values.Find(arg.type_list_attr);
    const bool is_open = arg.is_list() && !listed && !values.Has(arg.number_attr);
    if (is_open && open < 0) open = static_cast<int>(lengths.size());
    lengths.push_back(is_open  ? 0
                      : listed ? std::max<int>(listed->list_size(), 0)
                               : static_cast<int>(arg.Length(values)));
    total -= lengths.back();
  }
  if (open >= 0) lengths[open] = std::max(total, 0);
  return lengths;
}

}  // namespace

int64_t ArgSchema::Length(const Attrs& attrs) const {
  if (!type_list_attr.empty()) return static_cast<int64_t>(attrs.Types(type_list_attr).size());
  if (number_attr.empty()) return 1;
  const int64_t length = attrs.Int(number_attr);
  TR_REQUIRE(length >= 0 && length <= kMaxListLength,
             "the attribute '{}' is {}, but a list's length must be in [0, {}]", number_attr,
             length, kMaxListLength);
  return length;
}

const AttrSchema* OpSchema::FindAttr(std::string_view attr_name) const {
  for (const AttrSchema& attr : attrs) {
    if (attr.name == attr_name) return &attr;
  }
  return nullptr;
}

void OpSchema::InferAttrs(std::span<const DType> input_types, std::span<const int> list_lengths,
                          Attrs& values) const {
  std::vector<int> guessed;
  if (list_lengths.size() != inputs.size()) {
    guessed = GuessLengths(inputs, values, static_cast<int>(input_types.size()));
    list_lengths = guessed;
  }
  const auto infer = [&](const std::string& attr, AttrValue value) {
    if (!attr.empty() && !values.Has(attr)) values.Set(attr, std::move(value));
  };
  size_t next = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t length = list_lengths[i];
    TR_REQUIRE(next + length <= input_types.size(),
               "the input '{}' is missing: it takes {} inputs to reach its end, but {} were given",
               inputs[i].name, next + length, input_types.size());
    std::vector<DType> types;
    for (DType dtype : input_types.subspan(next, length)) types.push_back(WithoutRef(dtype));
    next += length;
    infer(inputs[i].number_attr, static_cast<int64_t>(length));
    // An output of an op that we lack has no known dtype, so the default applies.
    if (length > 0 && types[0] != DType::kInvalid) infer(inputs[i].type_attr, types[0]);
    infer(inputs[i].type_list_attr, std::move(types));
  }
}

void OpSchema::CompleteAttrs(Attrs& values) const {
  for (const AttrSchema& attr : attrs) {
    const AttrValue* value = values.Find(attr.name);
    if (!value) {
      TR_REQUIRE(attr.default_value.kind() != AttrKind::kNone, "the attribute '{}' is missing",
                 attr.name);
      values.Set(attr.name, attr.default_value);
      continue;
    }
    // Old graphs write an empty list as no value at all.
    if (IsList(attr.kind) && (value->list_size() == 0 || value->kind() == AttrKind::kNone)) {
      values.Set(attr.name, AttrValue::EmptyListOf(attr.kind));
    }
    CheckValue(attr, *value);
  }
}

std::vector<DType> OpSchema::InputTypes(const Attrs& values) const {
  return TypesOf(inputs, values);
}

std::vector<DType> OpSchema::OutputTypes(const Attrs& values) const {
  return TypesOf(outputs, values);
}

void OpSchema::CheckInputTypes(const Attrs& values, std::span<const DType> actual) const {
  const std::vector<DType> expected = InputTypes(values);
  TR_REQUIRE(actual.size() == expected.size(), "{} inputs are expected, but {} were given",
             expected.size(), actual.size());
  size_t i = 0;
  for (const ArgSchema& arg : inputs) {
    for (const size_t end = i + arg.Length(values); i < end; ++i) {
      TR_REQUIRE((arg.is_ref ? actual[i] : WithoutRef(actual[i])) == expected[i],
                 "input {} ('{}') must be {}, but is {}", i, arg.name, expected[i], actual[i]);
    }
  }
}

}  // namespace tailrace
