#include "capi/attr_args.h"

#include "capi/guard.h"
#include "capi/tensor.h"
#include "op/attr_proto.h"

namespace tailrace::capi {
namespace {

template <class Item, class Value>
AttrValue CopyList(const Value* values, int count) {
  std::vector<Item> items;
  for (Value value : Array(values, count, "the list")) items.push_back(static_cast<Item>(value));
  return items;
}

TensorAttr CopyTensor(const TF_Tensor* value) {
  const Tensor& tensor = Deref(value, "the tensor").tensor;
  TR_REQUIRE(!kObjectTypes.contains(tensor.dtype()), "an attribute cannot hold {}", tensor);
  return TensorAttr(tensor.Clone());
}

}  // namespace

AttrValue StringArg(const void* value, size_t length) {
  return std::string(Bytes(value, length, "the string"));
}

AttrValue FunctionNameArg(const char* name, size_t length) {
  return FunctionAttr{std::string(Bytes(name, length, "the function's name"))};
}

AttrValue TensorArg(const TF_Tensor* value) { return CopyTensor(value); }

AttrValue ProtoArg(const void* proto, size_t length) {
  return DecodeAttrValue(SharedBytes(std::string(Bytes(proto, length, "the AttrValue"))));
}

AttrValue ListArg(const int64_t* values, int count) { return CopyList<int64_t>(values, count); }
AttrValue ListArg(const float* values, int count) { return CopyList<float>(values, count); }
AttrValue ListArg(const unsigned char* values, int count) { return CopyList<bool>(values, count); }
AttrValue ListArg(const TF_DataType* values, int count) { return CopyList<DType>(values, count); }

AttrValue ListArg(TF_Tensor* const* values, int count) {
  std::vector<TensorAttr> items;
  for (const TF_Tensor* value : Array(values, count, "the list"))
    items.push_back(CopyTensor(value));
  return items;
}

AttrValue StringListArg(const void* const* values, const size_t* lengths, int count) {
  Array(lengths, count, "the array of lengths");
  std::vector<std::string> items;
  for (const void* value : Array(values, count, "the list")) {
    items.emplace_back(Bytes(value, *lengths++, "a string"));
  }
  return items;
}

AttrValue ShapeListArg(const int64_t* const* dims, const int* num_dims, int count) {
  Array(num_dims, count, "the array of ranks");
  std::vector<Shape> items;
  for (const int64_t* shape : Array(dims, count, "the list")) {
    items.push_back(ShapeFrom(shape, *num_dims++));
  }
  return items;
}

TF_AttrType ToAttrType(AttrKind kind) {
  if (kind == AttrKind::kPlaceholder) return TF_ATTR_PLACEHOLDER;
  TR_REQUIRE(kind != AttrKind::kNone && kind != AttrKind::kEmptyList, "the attribute has no type");
  // In AttrKind's order, which is the same for single values and for lists.
  constexpr TF_AttrType kTypes[] = {TF_ATTR_INT,    TF_ATTR_FLOAT, TF_ATTR_BOOL,   TF_ATTR_TYPE,
                                    TF_ATTR_STRING, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_FUNC};
  const AttrKind first = IsList(kind) ? AttrKind::kInts : AttrKind::kInt;
  return kTypes[static_cast<int>(kind) - static_cast<int>(first)];
}

int ArgumentLength(const std::vector<ArgSchema>& arguments, const char* name, const Attrs& attrs) {
  const std::string_view wanted = Text(name, "the argument's name");
  for (const ArgSchema& argument : arguments) {
    if (argument.name == wanted) return static_cast<int>(argument.Length(attrs));
  }
  Fail(Code::kInvalidArgument, "the op has no argument named {}", Quote(wanted));
}

}  // namespace tailrace::capi
