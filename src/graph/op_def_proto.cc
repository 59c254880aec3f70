#include "graph/op_def_proto.h"

#include "op/attr_proto.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

ArgSchema DecodeArg(std::string_view proto) {
  ArgSchema arg;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1) arg.name = r.Bytes();
    if (r.field() == 3) arg.dtype = static_cast<DType>(r.Int32());
    if (r.field() == 4) arg.type_attr = r.Bytes();
    if (r.field() == 5) arg.number_attr = r.Bytes();
    if (r.field() == 6) arg.type_list_attr = r.Bytes();
    if (r.field() == 16) arg.is_ref = r.Bool();
  }
  TR_REQUIRE(
      SizeOf(WithoutRef(arg.dtype)) > 0 || !arg.type_attr.empty() || !arg.type_list_attr.empty(),
      "the argument {} has no valid dtype", Quote(arg.name));
  return arg;
}

AttrKind KindNamed(std::string_view name) {
  for (int i = static_cast<int>(AttrKind::kInt); i <= static_cast<int>(AttrKind::kFunctions); ++i) {
    if (ToString(static_cast<AttrKind>(i)) == name) return static_cast<AttrKind>(i);
  }
  Fail(Code::kInvalidArgument, "an attribute has the unknown type {}", Quote(name));
}

AttrSchema DecodeAttr(const SharedBytes& proto) {
  AttrSchema attr;
  AttrValue allowed;
  bool has_minimum = false;
  int64_t minimum = 0;
  for (wire::Reader r(proto.view()); r.Next();) {
    if (r.field() == 1) attr.name = r.Bytes();
    if (r.field() == 2) attr.kind = KindNamed(r.Bytes());
    if (r.field() == 3) attr.default_value = DecodeAttrValue(proto.Part(r.Bytes()));
    if (r.field() == 5) has_minimum = r.Bool();
    if (r.field() == 6) minimum = r.Int();
    if (r.field() == 7) allowed = DecodeAttrValue(proto.Part(r.Bytes()));
  }
  if (has_minimum) attr.minimum = minimum;
  if (attr.default_value.list_size() == 0) attr.default_value = AttrValue::EmptyListOf(attr.kind);
  if (const auto* strings = allowed.get_if<std::vector<std::string>>())
    attr.allowed_strings = *strings;
  if (const auto* dtypes = allowed.get_if<std::vector<DType>>()) {
    for (DType dtype : *dtypes) attr.allowed_types = attr.allowed_types | dtype;
  }
  return attr;
}

std::string EncodeArg(const ArgSchema& arg) {
  std::string proto;
  wire::Writer w(proto);
  w.add_string(1, arg.name);
  if (arg.dtype != DType::kInvalid) w.add_enum(3, static_cast<int>(arg.dtype));
  if (!arg.type_attr.empty()) w.add_string(4, arg.type_attr);
  if (!arg.number_attr.empty()) w.add_string(5, arg.number_attr);
  if (!arg.type_list_attr.empty()) w.add_string(6, arg.type_list_attr);
  if (arg.is_ref) w.add_bool(16, true);
  return proto;
}

std::string EncodeAttr(const AttrSchema& attr) {
  std::string proto;
  wire::Writer w(proto);
  w.add_string(1, attr.name);
  wire::AddBytes(w, 2, ToString(attr.kind));
  if (attr.default_value.kind() != AttrKind::kNone) {
    w.add_bytes(3, EncodeAttrValue(attr.default_value));
  }
  if (attr.minimum) {
    w.add_bool(5, true);
    w.add_int64(6, *attr.minimum);
  }
  std::vector<DType> dtypes;
  for (int code = 1; code <= static_cast<int>(DType::kUInt4); ++code) {
    if (attr.allowed_types.contains(DType{code})) dtypes.push_back(DType{code});
  }
  if (!dtypes.empty()) w.add_bytes(7, EncodeAttrValue(dtypes));
  if (!attr.allowed_strings.empty()) w.add_bytes(7, EncodeAttrValue(attr.allowed_strings));
  return proto;
}

}  // namespace

std::string EncodeOpDef(const OpSchema& schema) {
  std::string proto;
  wire::Writer w(proto);
  w.add_string(1, schema.name);
  for (const ArgSchema& arg : schema.inputs) w.add_bytes(2, EncodeArg(arg));
  for (const ArgSchema& arg : schema.outputs) w.add_bytes(3, EncodeArg(arg));
  for (const AttrSchema& attr : schema.attrs) w.add_bytes(4, EncodeAttr(attr));
  if (schema.has(kStateful)) w.add_bool(17, true);
  return proto;
}

OpSchema DecodeOpDef(const SharedBytes& proto) {
  OpSchema schema;
  for (wire::Reader r(proto.view()); r.Next();) {
    if (r.field() == 1) schema.name = r.Bytes();
    if (r.field() == 2) schema.inputs.push_back(DecodeArg(r.Bytes()));
    if (r.field() == 3) schema.outputs.push_back(DecodeArg(r.Bytes()));
    if (r.field() == 4) schema.attrs.push_back(DecodeAttr(proto.Part(r.Bytes())));
    if (r.field() == 17 && r.Bool()) schema.flags |= kStateful;
  }
  return schema;
}

}  // namespace tailrace
