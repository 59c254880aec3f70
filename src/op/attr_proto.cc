#include "op/attr_proto.h"

#include "tensor/tensor_proto.h"
#include "wire/reader.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

// AttrValue and its ListValue number their fields alike, except for functions.
enum Field {
  kList = 1,
  kString = 2,
  kInt = 3,
  kFloat = 4,
  kBool = 5,
  kType = 6,
  kShape = 7,
  kTensor = 8,
  kPlaceholder = 9,
  kListedFunction = 9,
  kFunction = 10,
};

AttrValue Decode(const SharedBytes& proto, int depth);

FunctionAttr DecodeFunction(const SharedBytes& proto, int depth) {
  TR_REQUIRE(depth < wire::kMaxNesting, "function attributes are nested over {} deep",
             wire::kMaxNesting);
  FunctionAttr function;
  Attrs attrs;
  for (wire::Reader r(proto.view()); r.Next();) {
    if (r.field() == 1) function.name = r.Bytes();
    if (r.field() != 2) continue;
    const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
    attrs.Set(entry.key, Decode(proto.Part(entry.value), depth + 1));
  }
  if (!attrs.entries().empty()) function.attrs = std::make_shared<Attrs>(std::move(attrs));
  return function;
}

template <class T>
void AppendItem(AttrValue& list, T item) {
  if (list.kind() == AttrKind::kEmptyList) list = std::vector<T>();
  auto* items = std::get_if<std::vector<T>>(&list.variant);
  TR_REQUIRE(items, "a list attribute mixes values of several types");
  items->push_back(std::move(item));
}

void DecodeList(const SharedBytes& proto, int depth, AttrValue& list) {
  if (!IsList(list.kind())) list = EmptyList();
  for (wire::Reader r(proto.view()); r.Next();) {
    switch (r.field()) {
      case kString:
        AppendItem(list, std::string(r.Bytes()));
        break;
      case kInt:
        r.ForEachInt([&](int64_t item) { AppendItem(list, item); });
        break;
      case kFloat:
        r.ForEachReal<float>([&](float item) { AppendItem(list, item); });
        break;
      case kBool:
        r.ForEachInt([&](int64_t item) { AppendItem(list, item != 0); });
        break;
      case kType:
        r.ForEachInt([&](int64_t item) { AppendItem(list, static_cast<DType>(item)); });
        break;
      case kShape:
        AppendItem(list, DecodeShape(r.Bytes()));
        break;
      case kTensor:
        AppendItem(list, TensorAttr(proto.Part(r.Bytes())));
        break;
      case kListedFunction:
        AppendItem(list, DecodeFunction(proto.Part(r.Bytes()), depth));
        break;
      default:
        break;
    }
  }
}

AttrValue Decode(const SharedBytes& proto, int depth) {
  AttrValue value;
  for (wire::Reader r(proto.view()); r.Next();) {
    switch (r.field()) {
      case kList:
        DecodeList(proto.Part(r.Bytes()), depth, value);
        break;
      case kString:
        value = std::string(r.Bytes());
        break;
      case kInt:
        value = r.Int();
        break;
      case kFloat:
        value = r.Float();
        break;
      case kBool:
        value = r.Bool();
        break;
      case kType:
        value = static_cast<DType>(r.Int32());
        break;
      case kShape:
        value = DecodeShape(r.Bytes());
        break;
      case kTensor:
        value = TensorAttr(proto.Part(r.Bytes()));
        break;
      case kPlaceholder:
        value = AttrPlaceholder{std::string(r.Bytes())};
        break;
      case kFunction:
        value = DecodeFunction(proto.Part(r.Bytes()), depth);
        break;
      default:
        break;
    }
  }
  return value;
}

std::string EncodeFunction(const FunctionAttr& function) {
  std::string proto;
  wire::Writer(proto).add_string(1, function.name);
  if (function.attrs) AppendAttrMap(*function.attrs, 2, proto);
  return proto;
}

void Write(wire::Writer&, std::monostate) {}
void Write(wire::Writer& w, int64_t value) { w.add_int64(kInt, value); }
void Write(wire::Writer& w, float value) { w.add_float(kFloat, value); }
void Write(wire::Writer& w, bool value) { w.add_bool(kBool, value); }
void Write(wire::Writer& w, DType value) { w.add_enum(kType, static_cast<int>(value)); }
void Write(wire::Writer& w, const std::string& value) { w.add_bytes(kString, value); }
void Write(wire::Writer& w, const Shape& value) { w.add_bytes(kShape, EncodeShape(value)); }
void Write(wire::Writer& w, const TensorAttr& value) { w.add_bytes(kTensor, value.Encode()); }
void Write(wire::Writer& w, const FunctionAttr& value) {
  w.add_bytes(kFunction, EncodeFunction(value));
}
void Write(wire::Writer& w, const AttrPlaceholder& value) { w.add_bytes(kPlaceholder, value.name); }
void Write(wire::Writer& w, EmptyList) { wire::AddBytes(w, kList, ""); }

template <class T>
void Write(wire::Writer& w, const std::vector<T>& values) {
  std::string list;
  wire::Writer items(list);
  if constexpr (std::is_same_v<T, int64_t>) {
    items.add_packed_int64(kInt, values.begin(), values.end());
  } else if constexpr (std::is_same_v<T, float>) {
    items.add_packed_float(kFloat, values.begin(), values.end());
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, DType>) {
    protozero::packed_field_int32 packed(items, std::is_same_v<T, bool> ? kBool : kType);
    for (T value : values) packed.add_element(static_cast<int32_t>(value));
  } else if constexpr (std::is_same_v<T, FunctionAttr>) {
    for (const T& value : values) items.add_bytes(kListedFunction, EncodeFunction(value));
  } else {
    for (const T& value : values) Write(items, value);
  }
  w.add_bytes(kList, list);
}

}  // namespace

AttrValue DecodeAttrValue(const SharedBytes& proto) { return Decode(proto, 0); }

std::string EncodeAttrValue(const AttrValue& value) {
  std::string proto;
  wire::Writer writer(proto);
  std::visit([&](const auto& held) { Write(writer, held); }, value.variant);
  return proto;
}

void AppendAttrMap(const Attrs& attrs, uint32_t field, std::string& message) {
  wire::Writer writer(message);
  for (const Attr& attr : attrs.entries()) {
    wire::AddMapEntry(writer, field, attr.name, EncodeAttrValue(attr.value));
  }
}

}  // namespace tailrace
