// tensorflow/c/kernels.h: what a kernel can ask while it is made.
#include <algorithm>

#include "capi/buffer.h"
#include "op/attr_proto.h"
#include "plugin/contexts.h"
#include "tailrace/op_abi.h"
#include "wire/writer.h"

using namespace tailrace;
using namespace tailrace::capi;
using namespace tailrace::plugin;

namespace {

const AttrValue& Find(TF_OpKernelConstruction* context, const char* name) {
  const AttrValue* value =
      Deref(context, "the context").attrs.Find(Text(name, "the attribute's name"));
  TR_CHECK(value, kNotFound, "there is no attribute named {}", Quote(name));
  return *value;
}

template <class Stored>
const Stored& Get(TF_OpKernelConstruction* context, const char* name) {
  const AttrValue& value = Find(context, name);
  const Stored* stored = value.get_if<Stored>();
  TR_REQUIRE(stored, "the attribute {} has type {}, but is read as another", Quote(name),
             value.kind());
  return *stored;
}

template <class Stored, class Result>
void Convert(const Stored& value, Result& result) {
  result = static_cast<Result>(value);
}

void Convert(int64_t value, int32_t& result) {
  TR_REQUIRE(value >= INT32_MIN && value <= INT32_MAX,
             "an attribute is {}, which does not fit an int32", value);
  result = static_cast<int32_t>(value);
}

void Convert(const TensorAttr& value, TF_Tensor*& result) { result = Lend(value.get().Clone()); }

template <class Stored, class Result>
void GetOne(TF_OpKernelConstruction* context, const char* name, Result* result, TF_Status* status) {
  Guard(status,
        [&] { Convert(Get<Stored>(context, name), Deref(result, "the place for the value")); });
}

template <class Stored, class Result>
void GetList(TF_OpKernelConstruction* context, const char* name, Result* results, int capacity,
             TF_Status* status) {
  Guard(status, [&] {
    const auto& values = Get<std::vector<Stored>>(context, name);
    const std::span<Result> places = Array(results, capacity, "the array for the values");
    for (size_t i = 0; i < std::min(values.size(), places.size()); ++i)
      Convert(values[i], places[i]);
  });
}

int64_t TotalSize(const AttrValue& value) {
  if (const auto* text = value.get_if<std::string>()) return static_cast<int64_t>(text->size());
  if (const auto* shape = value.get_if<Shape>()) return shape->rank();
  int64_t total = 0;
  if (const auto* texts = value.get_if<std::vector<std::string>>()) {
    for (const std::string& text : *texts) total += static_cast<int64_t>(text.size());
  } else if (const auto* shapes = value.get_if<std::vector<Shape>>()) {
    for (const Shape& shape : *shapes) total += std::max(shape.rank(), 0);
  } else {
    return -1;
  }
  return total;
}

void CopyDims(const Shape& shape, int64_t* dims, int64_t capacity) {
  const std::span<int64_t> places = Array(dims, capacity, "the array for the dimensions");
  std::copy_n(shape.dims().begin(), std::min(places.size(), shape.dims().size()), places.begin());
}

}  // namespace

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction* context, TF_Status* status) {
  if (context) context->failure.Record(status);
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* context) {
  const std::string_view name = context ? context->node_name : "";
  return {name.data(), name.size()};
}

TF_Buffer* TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction* context, TF_Status* status) {
  return Guard(status, [&] {
    std::string node;
    wire::Writer writer(node);
    wire::AddBytes(writer, 1, Deref(context, "the context").node_name);
    wire::AddBytes(writer, 2, context->schema.name);
    AppendAttrMap(context->attrs, 5, node);
    return NewBuffer(node);
  });
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction* context, const char* name,
                                     TF_Status* status) {
  return Guard(status, [&] {
    return Deref(context, "the context").attrs.Has(Text(name, "the attribute's name"));
  });
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction* context, const char* name,
                                         int32_t* list_size, int32_t* total_size,
                                         TF_Status* status) {
  Guard(status, [&] {
    const AttrValue& value = Find(context, name);
    if (list_size) Convert(value.list_size(), *list_size);
    if (total_size) Convert(TotalSize(value), *total_size);
  });
}

#define TR_DEFINE_GETTERS(Kind, Stored, Pointer)                                                   \
  void TF_OpKernelConstruction_GetAttr##Kind(TF_OpKernelConstruction* context, const char* name,   \
                                             Pointer value, TF_Status* status) {                   \
    GetOne<Stored>(context, name, value, status);                                                  \
  }                                                                                                \
  void TF_OpKernelConstruction_GetAttr##Kind##List(TF_OpKernelConstruction* context,               \
                                                   const char* name, Pointer values, int capacity, \
                                                   TF_Status* status) {                            \
    GetList<Stored>(context, name, values, capacity, status);                                      \
  }
TR_DEFINE_GETTERS(Type, DType, TF_DataType*)
TR_DEFINE_GETTERS(Int32, int64_t, int32_t*)
TR_DEFINE_GETTERS(Int64, int64_t, int64_t*)
TR_DEFINE_GETTERS(Float, float, float*)
TR_DEFINE_GETTERS(Bool, bool, TF_Bool*)
TR_DEFINE_GETTERS(Tensor, TensorAttr, TF_Tensor**)
#undef TR_DEFINE_GETTERS

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction* context, const char* name,
                                           char* value, size_t capacity, TF_Status* status) {
  Guard(status, [&] {
    const std::string& text = Get<std::string>(context, name);
    if (capacity > 0) text.copy(&Deref(value, "the place for the string"), capacity);
  });
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction* context, const char* name,
                                               char** values, size_t* lengths, int capacity,
                                               void* storage, size_t storage_size,
                                               TF_Status* status) {
  Guard(status, [&] {
    const auto& texts = Get<std::vector<std::string>>(context, name);
    const std::span<char*> starts = Array(values, capacity, "the array for the strings");
    const std::span<size_t> sizes = Array(lengths, capacity, "the array for the lengths");
    std::span<char> room =
        Array(static_cast<char*>(storage), static_cast<int64_t>(storage_size), "the storage");
    for (size_t i = 0; i < std::min(texts.size(), starts.size()); ++i) {
      TR_REQUIRE(texts[i].size() <= room.size(), "{} bytes cannot hold the attribute {}",
                 storage_size, Quote(name));
      starts[i] = room.data();
      sizes[i] = texts[i].copy(room.data(), room.size());
      room = room.subspan(sizes[i]);
    }
  });
}

void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction* context, const char* name,
                                                int64_t* dims, size_t rank, TF_Status* status) {
  Guard(status, [&] {
    const Shape& shape = Get<Shape>(context, name);
    TR_REQUIRE(shape.rank() == static_cast<int64_t>(rank),
               "the attribute {} is {}, whose rank is not {}", Quote(name), shape, rank);
    CopyDims(shape, dims, std::max(shape.rank(), 0));
  });
}

int TR_OpKernelConstruction_GetAttrShapeAt(TF_OpKernelConstruction* context, const char* name,
                                           int index, int64_t* dims, int capacity,
                                           TF_Status* status) {
  return Guard(status, -1, [&] {
    const auto& shapes = Get<std::vector<Shape>>(context, name);
    const Shape& shape = shapes[CheckedIndex(index, static_cast<int>(shapes.size()), "shape")];
    CopyDims(shape, dims, capacity);
    return shape.rank();
  });
}
