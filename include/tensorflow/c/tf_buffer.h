// Bytes that cross the API, usually a serialised protobuf message.
#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include <stddef.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  // TF_DeleteBuffer calls it, unless it is null.
  void (*data_deallocator)(void* data, size_t length);
} TF_Buffer;

// An empty buffer, which is what functions that fill one expect.
TF_CAPI_EXPORT TF_Buffer* TF_NewBuffer(void);
// Copies the bytes.
TF_CAPI_EXPORT TF_Buffer* TF_NewBufferFromString(const void* bytes, size_t length);
TF_CAPI_EXPORT void TF_DeleteBuffer(TF_Buffer* buffer);
TF_CAPI_EXPORT TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}
#endif

#endif
