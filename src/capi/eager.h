// TFE_Context and TFE_TensorHandle are the runtime's own objects under other names. A caller's
// pointer holds one reference.
#pragma once

#include "capi/guard.h"
#include "capi/ownership.h"
#include "eager/eager_op.h"
#include "tensorflow/c/eager/c_api.h"

namespace tailrace::capi {

inline EagerContext& Unwrap(TFE_Context* context) {
  return Deref(reinterpret_cast<EagerContext*>(context), "the context");
}
inline TensorHandle& Unwrap(TFE_TensorHandle* handle) {
  return Deref(reinterpret_cast<TensorHandle*>(handle), "the tensor handle");
}

inline TFE_Context* Wrap(EagerContext* context) { return reinterpret_cast<TFE_Context*>(context); }
inline TFE_TensorHandle* Wrap(TensorHandle* handle) {
  return reinterpret_cast<TFE_TensorHandle*>(handle);
}

// Gives a reference to the caller of the C function `call`.
inline TFE_TensorHandle* ExportHandle(TensorHandle* handle, const char* call) {
  return Wrap(HandOut(kTensorHandleKind, handle, call, &handle->tensor));
}

}  // namespace tailrace::capi
