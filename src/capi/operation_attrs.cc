// Reading an operation's attributes.
#include "capi/attr_args.h"
#include "capi/buffer.h"
#include "capi/graph.h"
#include "capi/tensor.h"
#include "op/attr_proto.h"
#include "tensor/tensor_proto.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

// TensorFlow's getters differ in the code that they give for a missing attribute.
constexpr Code kInvalid = Code::kInvalidArgument;
constexpr Code kNotFound = Code::kNotFound;

void Read(TF_Operation* oper, const char* name, Code if_missing, TF_Status* status,
          FunctionRef<void(const AttrValue&)> read) {
  Guard(status, [&] {
    const Node& node = Unwrap(oper);
    const Lock lock(node.graph->mutex());
    const AttrValue* value = node.attrs.Find(Text(name, "the attribute's name"));
    if (!value) {
      Fail(if_missing, "{} has no attribute named {}", DescribeNode(node.name, node.op),
           Quote(name));
    }
    read(*value);
  });
}

template <class T>
const T& As(const AttrValue& value) {
  const T* held = value.get_if<T>();
  TR_REQUIRE(held, "the attribute has type {}, which this function cannot read", value.kind());
  return *held;
}

// An empty list is a list of anything.
template <class T>
const std::vector<T>& AsList(const AttrValue& value) {
  static const std::vector<T>& empty = *new std::vector<T>;
  return value.list_size() == 0 ? empty : As<std::vector<T>>(value);
}

// How many of `available` items to write to the caller's array.
int64_t Room(const void* array, int64_t capacity, int64_t available) {
  const int64_t count = std::clamp<int64_t>(capacity, 0, available);
  Array(static_cast<const char*>(array), count, "the array to fill");
  return count;
}

template <class Held, class Out>
void GetOne(TF_Operation* oper, const char* name, Out* out, TF_Status* status) {
  Read(oper, name, kNotFound, status, [&](const AttrValue& value) {
    Deref(out, "the place for the value") = static_cast<Out>(As<Held>(value));
  });
}

template <class Held, class Out>
void GetList(TF_Operation* oper, const char* name, Out* out, int capacity, TF_Status* status) {
  Read(oper, name, kInvalid, status, [&](const AttrValue& value) {
    const std::vector<Held>& items = AsList<Held>(value);
    for (int64_t i = 0, count = Room(out, capacity, items.size()); i < count; ++i) {
      out[i] = static_cast<Out>(items[i]);
    }
  });
}

// Copies `items` to the front of `storage`, which then starts after them.
template <class T>
T* Store(std::span<const T> items, std::span<T>& storage) {
  TR_REQUIRE(items.size() <= storage.size(), "the storage is too small for the list");
  T* start = storage.data();
  std::copy(items.begin(), items.end(), start);
  storage = storage.subspan(items.size());
  return start;
}

int64_t TotalSize(const AttrValue& value) {
  if (const auto* text = value.get_if<std::string>()) return std::ssize(*text);
  if (const auto* shape = value.get_if<Shape>()) return shape->rank();
  int64_t total = 0;
  if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    for (const std::string& text : *texts) total += std::ssize(text);
  } else if (const auto* shapes = value.get_if<std::vector<Shape>>()) {
    for (const Shape& shape : *shapes) total += std::ssize(shape.dims());
  } else if (value.kind() != AttrKind::kEmptyList) {
    return -1;
  }
  return total;
}

std::string AttrName(TF_Operation* oper, int index) {
  const Node& node = Unwrap(oper);
  const Lock lock(node.graph->mutex());
  const std::vector<Attr>& attrs = node.attrs.entries();
  TR_CHECK(index >= 0 && index < attrs.size(), kOutOfRange, "{} has no attribute {}",
           DescribeNode(node.name, node.op), index);
  return attrs[index].name;
}

}  // namespace

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* name,
                                            TF_Status* status) {
  TF_AttrMetadata metadata = {};
  Read(oper, name, kInvalid, status, [&](const AttrValue& value) {
    const AttrKind kind = value.kind() == AttrKind::kEmptyList ? AttrKind::kStrings : value.kind();
    metadata = {IsList(kind), value.list_size(), ToAttrType(kind), TotalSize(value)};
  });
  return metadata;
}

int TF_OperationGetNumAttrs(TF_Operation* oper) {
  if (!oper) return 0;
  const Lock lock(Unwrap(oper).graph->mutex());
  return static_cast<int>(Unwrap(oper).attrs.entries().size());
}

int TF_OperationGetAttrNameLength(TF_Operation* oper, int index) {
  return Guard(nullptr, -1, [&] { return static_cast<int>(AttrName(oper, index).size()); });
}

void TF_OperationGetAttrName(TF_Operation* oper, int index, char* name, TF_Status* status) {
  Guard(status, [&] {
    AttrName(oper, index).copy(&Deref(name, "the place for the name"), std::string::npos);
  });
}

void TF_OperationGetAttrString(TF_Operation* oper, const char* name, void* out, size_t capacity,
                               TF_Status* status) {
  Read(oper, name, kInvalid, status, [&](const AttrValue& value) {
    const std::string& text = As<std::string>(value);
    text.copy(static_cast<char*>(out), Room(out, std::min(capacity, text.size()), text.size()));
  });
}

void TF_OperationGetAttrStringList(TF_Operation* oper, const char* name, void** values,
                                   size_t* lengths, int capacity, void* storage,
                                   size_t storage_size, TF_Status* status) {
  Read(oper, name, kInvalid, status, [&](const AttrValue& value) {
    const std::vector<std::string>& texts = AsList<std::string>(value);
    const int64_t count = Room(lengths, Room(values, capacity, texts.size()), texts.size());
    std::span<char> rest = Array(static_cast<char*>(storage), storage_size, "the storage");
    for (int64_t i = 0; i < count; ++i) {
      values[i] = Store<char>(texts[i], rest);
      lengths[i] = texts[i].size();
    }
  });
}

void TF_OperationGetAttrInt(TF_Operation* oper, const char* name, int64_t* value,
                            TF_Status* status) {
  GetOne<int64_t>(oper, name, value, status);
}

void TF_OperationGetAttrIntList(TF_Operation* oper, const char* name, int64_t* values, int capacity,
                                TF_Status* status) {
  GetList<int64_t>(oper, name, values, capacity, status);
}

void TF_OperationGetAttrFloat(TF_Operation* oper, const char* name, float* value,
                              TF_Status* status) {
  GetOne<float>(oper, name, value, status);
}

void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* name, float* values, int capacity,
                                  TF_Status* status) {
  GetList<float>(oper, name, values, capacity, status);
}

void TF_OperationGetAttrBool(TF_Operation* oper, const char* name, unsigned char* value,
                             TF_Status* status) {
  GetOne<bool>(oper, name, value, status);
}

void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* name, unsigned char* values,
                                 int capacity, TF_Status* status) {
  GetList<bool>(oper, name, values, capacity, status);
}

void TF_OperationGetAttrType(TF_Operation* oper, const char* name, TF_DataType* value,
                             TF_Status* status) {
  GetOne<DType>(oper, name, value, status);
}

void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* name, TF_DataType* values,
                                 int capacity, TF_Status* status) {
  GetList<DType>(oper, name, values, capacity, status);
}

void TF_OperationGetAttrShape(TF_Operation* oper, const char* name, int64_t* dims, int capacity,
                              TF_Status* status) {
  Read(oper, name, kNotFound, status, [&](const AttrValue& value) {
    const std::span<const int64_t> held = As<Shape>(value).dims();
    std::copy_n(held.begin(), Room(dims, capacity, held.size()), dims);
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* name, int64_t** dims,
                                  int* num_dims, int capacity, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  Read(oper, name, kNotFound, status, [&](const AttrValue& value) {
    const std::vector<Shape>& shapes = AsList<Shape>(value);
    const int64_t count = Room(num_dims, Room(dims, capacity, shapes.size()), shapes.size());
    std::span<int64_t> rest = Array(storage, std::max(storage_size, 0), "the storage");
    for (int64_t i = 0; i < count; ++i) {
      dims[i] = Store(shapes[i].dims(), rest);
      num_dims[i] = shapes[i].rank();
    }
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* name, TF_Buffer* out,
                                         TF_Status* status) {
  Read(oper, name, kInvalid, status,
       [&](const AttrValue& value) { FillBuffer(out, EncodeShape(As<Shape>(value))); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* name,
                                             TF_Buffer** values, int capacity, TF_Status* status) {
  Read(oper, name, kInvalid, status, [&](const AttrValue& value) {
    const std::vector<Shape>& shapes = AsList<Shape>(value);
    for (int64_t i = 0, count = Room(values, capacity, shapes.size()); i < count; ++i) {
      values[i] = NewBuffer(EncodeShape(shapes[i]), "TF_OperationGetAttrTensorShapeProtoList");
    }
  });
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name, TF_Tensor** out,
                               TF_Status* status) {
  if (out) *out = nullptr;
  Read(oper, name, kNotFound, status, [&](const AttrValue& value) {
    TF_Tensor*& place = Deref(out, "the place for the tensor");
    place = Export(As<TensorAttr>(value).get(), "TF_OperationGetAttrTensor");
  });
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name, TF_Tensor** values,
                                   int capacity, TF_Status* status) {
  Read(oper, name, kNotFound, status, [&](const AttrValue& value) {
    const std::vector<TensorAttr>& tensors = AsList<TensorAttr>(value);
    const int64_t count = Room(values, capacity, tensors.size());
    // Decoding can fail, so it comes before anything is handed over.
    for (int64_t i = 0; i < count; ++i) tensors[i].get();
    for (int64_t i = 0; i < count; ++i) {
      values[i] = Export(tensors[i].get(), "TF_OperationGetAttrTensorList");
    }
  });
}

void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* name, TF_Buffer* attr_value,
                                   TF_Status* status) {
  Read(oper, name, kInvalid, status,
       [&](const AttrValue& value) { FillBuffer(attr_value, EncodeAttrValue(value)); });
}
