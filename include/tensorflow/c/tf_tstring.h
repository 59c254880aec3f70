// The elements of string tensors.
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

// Any bytes, zeros included. Use it only through the functions below.
typedef struct TF_TString {
  uint64_t opaque[3];
} TF_TString;

// Where the bytes are: inside the struct, on the heap, after the struct, or someone else's.
typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,
  TF_TSTR_LARGE = 1,
  TF_TSTR_OFFSET = 2,
  TF_TSTR_VIEW = 3,
} TF_TString_Type;

// Turns raw memory into an empty string.
TF_CAPI_EXPORT void TF_StringInit(TF_TString* string);
// Frees the bytes, and leaves the string empty.
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString* string);
TF_CAPI_EXPORT void TF_StringCopy(TF_TString* string, const char* bytes, size_t size);
// Copies nothing, so the bytes must outlive the string.
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size);

TF_CAPI_EXPORT const char* TF_StringGetDataPointer(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString* string);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString* string);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString* string);

// Other names for the same functions, which TensorFlow's headers define inline.
static inline void TF_TString_Init(TF_TString* s) { TF_StringInit(s); }
static inline void TF_TString_Dealloc(TF_TString* s) { TF_StringDealloc(s); }
static inline void TF_TString_Copy(TF_TString* s, const char* bytes, size_t size) {
  TF_StringCopy(s, bytes, size);
}
static inline void TF_TString_AssignView(TF_TString* s, const char* bytes, size_t size) {
  TF_StringAssignView(s, bytes, size);
}
static inline const char* TF_TString_GetDataPointer(const TF_TString* s) {
  return TF_StringGetDataPointer(s);
}
static inline size_t TF_TString_GetSize(const TF_TString* s) { return TF_StringGetSize(s); }
static inline size_t TF_TString_GetCapacity(const TF_TString* s) { return TF_StringGetCapacity(s); }
static inline TF_TString_Type TF_TString_GetType(const TF_TString* s) {
  return TF_StringGetType(s);
}

#ifdef __cplusplus
}
#endif

#endif
