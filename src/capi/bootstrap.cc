// The part of the C API that replays recorded op calls.
#include <cstring>

#include "eager/eager_op.h"
#include "op/attr_value.h"

using namespace tailrace;
struct TF_Status {
  int code = 0;
  std::string message;
};
#define API extern "C" __attribute__((visibility("default")))
template <class F>
void Guard(TF_Status* s, F f) {
  try {
    f();
    s->code = 0;
    s->message.clear();
  } catch (...) {
    Error e = CurrentError();
    s->code = int(e.code());
    s->message = e.message();
  }
}
API TF_Status* TF_NewStatus() { return new TF_Status; }
API void TF_DeleteStatus(TF_Status* s) { delete s; }
API int TF_GetCode(TF_Status* s) { return s->code; }
API const char* TF_Message(TF_Status* s) { return s->message.c_str(); }
API Tensor* TF_AllocateTensor(DType t, const int64_t* d, int n, size_t) {
  return new Tensor(t, Shape(std::span(d, n)));
}
API void TF_DeleteTensor(Tensor* t) { delete t; }
API int64_t TF_Dim(Tensor* t, int i) { return t->dim(i); }
API int TF_NumDims(Tensor* t) { return t->rank(); }
API DType TF_TensorType(Tensor* t) { return t->dtype(); }
API size_t TF_TensorByteSize(Tensor* t) { return t->byte_size(); }
API void* TF_TensorData(Tensor* t) { return t->bytes(); }
API void TF_StringInit(TString* s) { new (s) TString; }
API void TF_StringCopy(TString* s, const char* p, size_t n) { *s = std::string_view(p, n); }
API const char* TF_StringGetDataPointer(TString* s) { return s->data(); }
API size_t TF_StringGetSize(TString* s) { return s->size(); }
API int* TFE_NewContextOptions() { return new int; }
API void TFE_DeleteContextOptions(int* o) { delete o; }
API EagerContext* TFE_NewContext(void*, TF_Status*) { return new EagerContext; }
API void TFE_DeleteContext(EagerContext* c) { c->Release(); }
API TensorHandle* TFE_NewTensorHandle(Tensor* t, TF_Status* s) {
  s->code = 0;
  return new TensorHandle(*t);
}
API void TFE_DeleteTensorHandle(TensorHandle* h) {
  if (h) h->Release();
}
API Tensor* TFE_TensorHandleResolve(TensorHandle* h, TF_Status* s) {
  s->code = 0;
  return new Tensor(h->tensor);
}
API EagerOp* TFE_NewOp(EagerContext* c, const char* name, TF_Status* s) {
  auto op = std::make_unique<EagerOp>();
  Guard(s, [&] { op->Reset(Ref<EagerContext>::Share(c), name); });
  return s->code ? nullptr : op.release();
}
API void TFE_DeleteOp(EagerOp* op) { delete op; }
API void TFE_OpAddInput(EagerOp* op, TensorHandle* h, TF_Status* s) {
  s->code = 0;
  op->AddInput(Ref<TensorHandle>::Share(h));
}
API void TFE_OpAddInputList(EagerOp* op, TensorHandle** h, int n, TF_Status* s) {
  s->code = 0;
  op->AddInputList({h, size_t(n)});
}
API void TFE_Execute(EagerOp* op, TensorHandle** out, int* n, TF_Status* s) {
  Guard(s, [&] {
    auto r = op->Execute(*n);
    *n = r.size();
    for (Tensor& t : r) *out++ = new TensorHandle(std::move(t));
  });
}
static Shape ShapeOf(const int64_t* d, int n) {
  return n < 0 ? Shape::Unknown() : Shape(std::span(d, n));
}
API void TFE_OpSetAttrBool(EagerOp* op, const char* a, unsigned char v) {
  op->attrs().Set(a, v != 0);
}
API void TFE_OpSetAttrInt(EagerOp* op, const char* a, int64_t v) { op->attrs().Set(a, v); }
API void TFE_OpSetAttrFloat(EagerOp* op, const char* a, float v) { op->attrs().Set(a, v); }
API void TFE_OpSetAttrType(EagerOp* op, const char* a, DType v) { op->attrs().Set(a, v); }
API void TFE_OpSetAttrString(EagerOp* op, const char* a, const char* v, size_t n) {
  op->attrs().Set(a, std::string(v, n));
}
API void TFE_OpSetAttrShape(EagerOp* op, const char* a, const int64_t* d, int n, TF_Status* s) {
  s->code = 0;
  op->attrs().Set(a, ShapeOf(d, n));
}
API void TFE_OpSetAttrTensor(EagerOp* op, const char* a, Tensor* t, TF_Status* s) {
  s->code = 0;
  op->attrs().Set(a, *t);
}
API void TFE_OpSetAttrBoolList(EagerOp* op, const char* a, const unsigned char* v, int n) {
  op->attrs().Set(a, std::vector<bool>(v, v + n));
}
API void TFE_OpSetAttrIntList(EagerOp* op, const char* a, const int64_t* v, int n) {
  op->attrs().Set(a, std::vector(v, v + n));
}
API void TFE_OpSetAttrFloatList(EagerOp* op, const char* a, const float* v, int n) {
  op->attrs().Set(a, std::vector(v, v + n));
}
API void TFE_OpSetAttrTypeList(EagerOp* op, const char* a, const DType* v, int n) {
  op->attrs().Set(a, std::vector(v, v + n));
}
API void TFE_OpSetAttrStringList(EagerOp* op, const char* a, const char* const* v, const size_t* l,
                                 int n) {
  std::vector<std::string> r;
  for (int i = 0; i < n; ++i) r.emplace_back(v[i], l[i]);
  op->attrs().Set(a, r);
}
API void TFE_OpSetAttrShapeList(EagerOp* op, const char* a, const int64_t** d, const int* l, int n,
                                TF_Status* s) {
  s->code = 0;
  std::vector<Shape> r;
  for (int i = 0; i < n; ++i) r.push_back(ShapeOf(d[i], l[i]));
  op->attrs().Set(a, r);
}
