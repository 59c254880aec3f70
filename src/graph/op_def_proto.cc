#include "graph/op_def_proto.h"

#include "op/attr_proto.h"
#include "wire/reader.h"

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

}  // namespace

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
