// The code that runs a custom op. The caller deletes every tensor that these functions give it.
#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"

#ifndef TF_OFFSET_OF_END
#define TF_OFFSET_OF_END(type, member) (offsetof(type, member) + sizeof(((type*)0)->member))
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Text that need not end with a zero.
typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

// ---- Registration ----

typedef struct TF_KernelBuilder TF_KernelBuilder;
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
typedef struct TF_OpKernelContext TF_OpKernelContext;

// A library may define this. TF_LoadLibrary calls it after the library's constructors.
TF_CAPI_EXPORT void TF_InitKernel(void);

// `create` makes the state that the other two get. It and `destroy` may be null. Several threads
// may be in `compute` at once. A kernel for any device but "CPU" is accepted and never used.
TF_CAPI_EXPORT TF_KernelBuilder* TF_NewKernelBuilder(const char* op_name, const char* device,
                                                     void* (*create)(TF_OpKernelConstruction*),
                                                     void (*compute)(void*, TF_OpKernelContext*),
                                                     void (*destroy)(void*));
// Only for a builder that was never registered.
TF_CAPI_EXPORT void TF_DeleteKernelBuilder(TF_KernelBuilder* builder);
// Deletes the builder. While a library loads, a failure fails the load.
TF_CAPI_EXPORT void TF_RegisterKernelBuilder(const char* kernel_name, TF_KernelBuilder* builder,
                                             TF_Status* status);

// The kernel serves only calls whose attribute has this dtype.
TF_CAPI_EXPORT void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder* builder,
                                                    const char* attr_name, TF_DataType dtype,
                                                    TF_Status* status);
// Of the kernels that fit, the one with the highest priority is used. The default is 0.
TF_CAPI_EXPORT void TF_KernelBuilder_Priority(TF_KernelBuilder* builder, int32_t priority);
// The kernel serves only nodes whose "_kernel" attribute is this label.
TF_CAPI_EXPORT void TF_KernelBuilder_Label(TF_KernelBuilder* builder, const char* label);
// Changes nothing, as all memory is the host's.
TF_CAPI_EXPORT void TF_KernelBuilder_HostMemory(TF_KernelBuilder* builder, const char* arg_name);

// ---- In `create` ----

TF_CAPI_EXPORT void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction* context,
                                                    TF_Status* status);
TF_CAPI_EXPORT TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* context);
// A NodeDef with the name, op and attributes.
TF_CAPI_EXPORT TF_Buffer* TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction* context,
                                                             TF_Status* status);

TF_CAPI_EXPORT bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction* context,
                                                    const char* name, TF_Status* status);
// `list_size` is a list's length. `total_size` is the bytes of a string or the rank of a shape,
// summed over a list. Each is -1 where it does not apply.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction* context,
                                                        const char* name, int32_t* list_size,
                                                        int32_t* total_size, TF_Status* status);

TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction* context,
                                                        const char* name, TF_DataType* value,
                                                        TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction* context,
                                                         const char* name, int32_t* value,
                                                         TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction* context,
                                                         const char* name, int64_t* value,
                                                         TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction* context,
                                                         const char* name, float* value,
                                                         TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction* context,
                                                        const char* name, TF_Bool* value,
                                                        TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction* context,
                                                          const char* name, TF_Tensor** value,
                                                          TF_Status* status);
// Writes at most `capacity` bytes, and no terminating zero.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction* context,
                                                          const char* name, char* value,
                                                          size_t capacity, TF_Status* status);
// `rank` must be that of the shape.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction* context,
                                                               const char* name, int64_t* dims,
                                                               size_t rank, TF_Status* status);

// These write at most `capacity` values.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction* context,
                                                            const char* name, TF_DataType* values,
                                                            int capacity, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction* context,
                                                             const char* name, int32_t* values,
                                                             int capacity, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction* context,
                                                             const char* name, int64_t* values,
                                                             int capacity, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction* context,
                                                             const char* name, float* values,
                                                             int capacity, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction* context,
                                                            const char* name, TF_Bool* values,
                                                            int capacity, TF_Status* status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction* context,
                                                              const char* name, TF_Tensor** values,
                                                              int capacity, TF_Status* status);
// The strings are copied into `storage`.
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction* context,
                                                              const char* name, char** values,
                                                              size_t* lengths, int capacity,
                                                              void* storage, size_t storage_size,
                                                              TF_Status* status);

// ---- In `compute`. Inputs and outputs are numbered flat: a list takes one place per item. ----

// The first failure is the call's result.
TF_CAPI_EXPORT void TF_OpKernelContext_Failure(TF_OpKernelContext* context, TF_Status* status);
TF_CAPI_EXPORT TF_StringView TF_GetOpKernelName(TF_OpKernelContext* context);

TF_CAPI_EXPORT int TF_NumInputs(TF_OpKernelContext* context);
TF_CAPI_EXPORT TF_DataType TF_InputDatatype(TF_OpKernelContext* context, int index);
// The tensor may be kept after `compute` returns, but never written to.
TF_CAPI_EXPORT void TF_GetInput(TF_OpKernelContext* context, int index, TF_Tensor** tensor,
                                TF_Status* status);

typedef struct {
  size_t struct_size;
  void* priv;
  int start;
  int stop;
  TF_Status* status;
} TF_InputRange_Args;
#define TF_InputRange_Args_STRUCT_SIZE TF_OFFSET_OF_END(TF_InputRange_Args, status)

// Sets [start, stop) to the places of the input with this name.
TF_CAPI_EXPORT void TF_InputRange(TF_OpKernelContext* context, const char* name,
                                  TF_InputRange_Args* args);

TF_CAPI_EXPORT int TF_NumOutputs(TF_OpKernelContext* context);
TF_CAPI_EXPORT TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* context, int index);
// The output's dtype and `dims` decide the tensor: `dtype` must agree, and `length` is not read.
TF_CAPI_EXPORT TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context, int index,
                                            TF_DataType dtype, const int64_t* dims, int num_dims,
                                            size_t length, TF_Status* status);
// Always allocates, and so sets `forwarded` (which may be null) to -1.
TF_CAPI_EXPORT TF_Tensor* TF_ForwardInputOrAllocateOutput(TF_OpKernelContext* context,
                                                          const int* candidates, int num_candidates,
                                                          int index, const int64_t* dims,
                                                          int num_dims, int* forwarded,
                                                          TF_Status* status);
// Shares the tensor's elements.
TF_CAPI_EXPORT void TF_SetOutput(TF_OpKernelContext* context, int index, const TF_Tensor* tensor,
                                 TF_Status* status);
// An output that was allocated or set.
TF_CAPI_EXPORT TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* context, int index,
                                              TF_Status* status);

typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;
#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

TF_CAPI_EXPORT TF_Tensor* TF_AllocateTemp(TF_OpKernelContext* context, TF_DataType dtype,
                                          const int64_t* dims, int num_dims,
                                          TF_AllocatorAttributes* attributes, TF_Status* status);

// True for every index that exists.
TF_CAPI_EXPORT bool TF_IsHostMemoryInput(TF_OpKernelContext* context, int index, TF_Status* status);
TF_CAPI_EXPORT bool TF_IsHostMemoryOutput(TF_OpKernelContext* context, int index,
                                          TF_Status* status);

#ifdef __cplusplus
}
#endif

// `tailrace op flags` defines this.
#ifdef TAILRACE_OP_LIBRARY
#include "tailrace/op_imports.h"
#endif

#endif
