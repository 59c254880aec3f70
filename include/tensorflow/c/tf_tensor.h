// Dense row-major arrays. The caller may write to any tensor that it holds, between calls.
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include <stdbool.h>
#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

// Both constructors return null if the shape is negative or too big, if `length` is too short for
// it, or if the dtype is a resource or a variant. A string tensor is an array of TF_TString, and
// the strings that the caller puts there stay the caller's to free.

// Plain elements start uninitialised, and strings empty.
TF_CAPI_EXPORT TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims,
                                            size_t length);

// A tensor over the caller's bytes, which the library never writes.
// - A deallocator runs exactly once, when the bytes are no longer needed. That is before this call
//   returns if it fails, or if it copies them because they are not aligned to 64.
// - With no deallocator the bytes are borrowed, and must last until TF_DeleteTensor.
TF_CAPI_EXPORT TF_Tensor* TF_NewTensor(
    TF_DataType dtype, const int64_t* dims, int num_dims, void* data, size_t length,
    void (*deallocator)(void* data, size_t length, void* argument), void* deallocator_argument);

TF_CAPI_EXPORT void TF_DeleteTensor(TF_Tensor* tensor);

TF_CAPI_EXPORT TF_DataType TF_TensorType(const TF_Tensor* tensor);
TF_CAPI_EXPORT int TF_NumDims(const TF_Tensor* tensor);
// -1 if there is no such dimension.
TF_CAPI_EXPORT int64_t TF_Dim(const TF_Tensor* tensor, int index);
TF_CAPI_EXPORT int64_t TF_TensorElementCount(const TF_Tensor* tensor);
TF_CAPI_EXPORT size_t TF_TensorByteSize(const TF_Tensor* tensor);
TF_CAPI_EXPORT void* TF_TensorData(const TF_Tensor* tensor);
TF_CAPI_EXPORT size_t TF_TensorDefaultAlignment(void);
TF_CAPI_EXPORT bool TF_TensorIsAligned(const TF_Tensor* tensor);

// The tensor itself if the library allocated its elements and nothing shares them, else null.
TF_CAPI_EXPORT TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

// Makes `to`, which may be `from`, a view of the same bytes under another dtype and shape.
TF_CAPI_EXPORT void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                                         const int64_t* dims, int num_dims, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
