// Reads attributes through the C API, for kernels and shape functions alike.
#pragma once

#include "tensorflow/core/framework/tensor.h"

namespace tailrace_op {

using tensorflow::Status;

inline bool IsInTailrace() { return tr_op_imports.tailrace != nullptr; }

// Owns a TF_Status, and converts to and from it.
class HostStatus {
 public:
  HostStatus() : status_(TF_NewStatus()) {}
  ~HostStatus() { TF_DeleteStatus(status_); }
  TF_DISALLOW_COPY_AND_ASSIGN(HostStatus);

  operator TF_Status*() const { return status_; }
  __attribute__((noinline)) Status get() const {
    return TF_GetCode(status_) == TF_OK ? Status() : Error();
  }
  __attribute__((noinline)) void ThrowIfError() const {
    if (TF_GetCode(status_) != TF_OK) Throw(Error());
  }
  TR_OP_COLD static TF_Status* Set(TF_Status* target, const Status& status) {
    TF_SetStatus(target, static_cast<TF_Code>(status.code()), status.message().data());
    return target;
  }

 private:
  TR_OP_COLD Status Error() const {
    return {static_cast<absl::StatusCode>(TF_GetCode(status_)), TF_Message(status_)};
  }

  TF_Status* status_;
};

class AttrReader {
 public:
  explicit AttrReader(TF_OpKernelConstruction* context) : context_(context) {}

  bool HasAttr(tensorflow::StringPiece name) const {
    return TF_OpKernelConstruction_HasAttr(context_, std::string(name).c_str(), HostStatus());
  }

  template <class T>
  TR_OP_COLD Status GetAttr(tensorflow::StringPiece name, T* value) const {
    const std::string key(name);
    const HostStatus status;
    Attr attr{context_, key.c_str(), status};
    TF_OpKernelConstruction_GetAttrSize(context_, attr.name, &attr.count, &attr.total, status);
    if (TF_GetCode(status) == TF_OK) Read(attr, value);
    return status.get();
  }

 protected:
  TF_OpKernelConstruction* context_;

 private:
  struct Attr {
    TF_OpKernelConstruction* context;
    const char* name;
    TF_Status* status;
    int32_t count = 0;
    int32_t total = 0;

    size_t Count() const { return std::max(count, 0); }
    size_t Total() const { return std::max(total, 0); }
    bool ok() const { return TF_GetCode(status) == TF_OK; }
  };

#define TR_DEFINE_READERS(T, Kind, Raw)                                                            \
  static void Read(const Attr& attr, T* value) {                                                   \
    Raw raw{};                                                                                     \
    TF_OpKernelConstruction_GetAttr##Kind(attr.context, attr.name, &raw, attr.status);             \
    if (attr.ok()) *value = static_cast<T>(raw);                                                   \
  }                                                                                                \
  template <class List>                                                                            \
  static auto Read(const Attr& attr, List* values)                                                 \
      ->std::enable_if_t<std::is_same_v<List, std::vector<T>>> {                                   \
    std::vector<typename Dependent<Raw, List>::Type> raw(attr.Count());                            \
    TF_OpKernelConstruction_GetAttr##Kind##List(attr.context, attr.name, raw.data(), attr.Count(), \
                                                attr.status);                                      \
    values->clear();                                                                               \
    for (int i = 0; i < attr.count && attr.ok(); ++i) values->push_back(static_cast<T>(raw[i]));   \
  }
  TR_DEFINE_READERS(int32_t, Int32, int32_t)
  TR_DEFINE_READERS(int64_t, Int64, int64_t)
  TR_DEFINE_READERS(long long, Int64, int64_t)
  TR_DEFINE_READERS(float, Float, float)
  TR_DEFINE_READERS(bool, Bool, TF_Bool)
  TR_DEFINE_READERS(tensorflow::DataType, Type, TF_DataType)
  TR_DEFINE_READERS(tensorflow::Tensor, Tensor, TF_Tensor*)
#undef TR_DEFINE_READERS

  template <class T>
  static constexpr bool kIsString =
      std::is_same_v<T, std::string> || std::is_same_v<T, tensorflow::tstring>;
  template <class T>
  static constexpr bool kIsShape = std::is_base_of_v<tensorflow::PartialTensorShape, T>;

  template <class String>
  static std::enable_if_t<kIsString<String>> Read(const Attr& attr, String* value) {
    value->resize(attr.Total());
    TF_OpKernelConstruction_GetAttrString(attr.context, attr.name, value->data(), attr.Total(),
                                          attr.status);
  }

  template <class String>
  static std::enable_if_t<kIsString<String>> Read(const Attr& attr, std::vector<String>* values) {
    std::vector<char*> starts(attr.Count());
    std::vector<size_t> sizes(attr.Count());
    std::string storage(attr.Total(), '\0');
    TF_OpKernelConstruction_GetAttrStringList(attr.context, attr.name, starts.data(), sizes.data(),
                                              attr.Count(), storage.data(), storage.size(),
                                              attr.status);
    values->clear();
    for (int i = 0; i < attr.count && attr.ok(); ++i) values->emplace_back(starts[i], sizes[i]);
  }

  template <class Shape>
  static void SetShape(const Attr& attr, const int64_t* dims, int rank, Shape* shape) {
    using tensorflow::PartialTensorShape;
    PartialTensorShape& result = *shape;
    result = rank < 0 ? PartialTensorShape() : PartialTensorShape(dims, rank);
    if (std::is_same_v<Shape, PartialTensorShape> || result.IsFullyDefined() || !attr.ok()) return;
    HostStatus::Set(attr.status, tensorflow::errors::InvalidArgument(
                                     "the attribute '", attr.name,
                                     "' must be a known shape, but is ", result.DebugString()));
  }

  template <class Shape>
  static std::enable_if_t<kIsShape<Shape>> Read(const Attr& attr, Shape* shape) {
    std::vector<int64_t> dims(attr.Total());
    if (attr.total >= 0) {
      TF_OpKernelConstruction_GetAttrTensorShape(attr.context, attr.name, dims.data(), dims.size(),
                                                 attr.status);
    }
    SetShape(attr, dims.data(), attr.total, shape);
  }

  template <class Shape>
  static std::enable_if_t<kIsShape<Shape>> Read(const Attr& attr, std::vector<Shape>* shapes) {
    if (!IsInTailrace())
      Throw(absl::UnimplementedError("TensorFlow's C API cannot read a list of shapes"));
    std::vector<int64_t> dims(attr.Total());
    shapes->resize(attr.Count());
    for (int i = 0; i < attr.count && attr.ok(); ++i) {
      const int rank = TR_OpKernelConstruction_GetAttrShapeAt(attr.context, attr.name, i,
                                                              dims.data(), attr.total, attr.status);
      SetShape(attr, dims.data(), rank, &(*shapes)[i]);
    }
  }
};

}  // namespace tailrace_op
