// The eager functions that TensorFlow declares apart from the rest.
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Starts another call in the same context. `device` may be null.
TF_CAPI_EXPORT void TFE_OpReset(TFE_Op* op, const char* op_or_function, const char* device,
                                TF_Status* status);
TF_CAPI_EXPORT void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* name, const void* proto,
                                            size_t length, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
