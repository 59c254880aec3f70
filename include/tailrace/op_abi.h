// The binary interface between Tailrace and a library made by `tailrace op build`. Such libraries
// must load in every later release, so nothing here may change or go: add functions, and raise
// TR_OP_ABI_VERSION.
#ifndef TAILRACE_OP_ABI_H_
#define TAILRACE_OP_ABI_H_

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TR_OP_ABI_VERSION 1

typedef void (*TR_OpFunction)(void);

typedef struct TR_OpHost {
  // Whether this copy of Tailrace is loading a library on the calling thread.
  bool (*is_loading)(void);
  // A function of the table below, or null. A version that is too new fails the load.
  TR_OpFunction (*find)(uint32_t abi_version, const char* name);
} TR_OpHost;

// Each binary that holds Tailrace has an ELF note with this name and type. Its content is the
// 32-bit distance from itself to a TR_OpHost. Unlike a symbol, a note is found however the binary
// was linked and loaded.
#define TR_OP_HOST_NOTE_NAME "Tailrace"
#define TR_OP_HOST_NOTE_TYPE 1

// ---- What TensorFlow's C API lacks. Only the table has these. ----

void TR_OpDefinitionBuilderSetDoc(TF_OpDefinitionBuilder* builder, const char* text);
// For TF_OpKernelConstruction_GetAttr*. It lasts as long as the context.
TF_OpKernelConstruction* TR_ShapeInferenceContextAttrs(TF_ShapeInferenceContext* context);
int TR_ShapeInferenceContextNumOutputs(TF_ShapeInferenceContext* context);
// Null unless the input is a constant. The caller deletes it.
TF_Tensor* TR_ShapeInferenceContextInputValue(TF_ShapeInferenceContext* context, int index);
// One shape of a list. Writes at most `capacity` dimensions, and returns the rank or -1.
int TR_OpKernelConstruction_GetAttrShapeAt(TF_OpKernelConstruction* context, const char* name,
                                           int index, int64_t* dims, int capacity,
                                           TF_Status* status);
int TR_OpThreadCount(void);
// Calls `body` on ranges that cover [0, count), from several threads. It must not throw.
void TR_OpParallelFor(int64_t count, int64_t cycles_per_item,
                      void (*body)(void* argument, int64_t begin, int64_t end), void* argument);

#define TR_FOR_EACH_OP_FUNCTION(X)                     \
  X(TF_NewStatus)                                      \
  X(TF_DeleteStatus)                                   \
  X(TF_SetStatus)                                      \
  X(TF_GetCode)                                        \
  X(TF_Message)                                        \
  X(TF_DataTypeSize)                                   \
  X(TF_NewBuffer)                                      \
  X(TF_NewBufferFromString)                            \
  X(TF_DeleteBuffer)                                   \
  X(TF_GetBuffer)                                      \
  X(TF_AllocateTensor)                                 \
  X(TF_NewTensor)                                      \
  X(TF_DeleteTensor)                                   \
  X(TF_TensorType)                                     \
  X(TF_NumDims)                                        \
  X(TF_Dim)                                            \
  X(TF_TensorElementCount)                             \
  X(TF_TensorByteSize)                                 \
  X(TF_TensorData)                                     \
  X(TF_TensorDefaultAlignment)                         \
  X(TF_TensorIsAligned)                                \
  X(TF_TensorMaybeMove)                                \
  X(TF_TensorBitcastFrom)                              \
  X(TF_StringInit)                                     \
  X(TF_StringDealloc)                                  \
  X(TF_StringCopy)                                     \
  X(TF_StringAssignView)                               \
  X(TF_StringGetDataPointer)                           \
  X(TF_StringGetSize)                                  \
  X(TF_StringGetCapacity)                              \
  X(TF_StringGetType)                                  \
  X(TF_NewOpDefinitionBuilder)                         \
  X(TF_DeleteOpDefinitionBuilder)                      \
  X(TF_RegisterOpDefinition)                           \
  X(TF_OpDefinitionBuilderAddAttr)                     \
  X(TF_OpDefinitionBuilderAddInput)                    \
  X(TF_OpDefinitionBuilderAddOutput)                   \
  X(TF_OpDefinitionBuilderSetIsStateful)               \
  X(TF_OpDefinitionBuilderSetShapeInferenceFunction)   \
  X(TF_OpDefinitionBuilderSetIsCommutative)            \
  X(TF_OpDefinitionBuilderSetIsAggregate)              \
  X(TF_OpDefinitionBuilderSetAllowsUninitializedInput) \
  X(TF_OpDefinitionBuilderDeprecated)                  \
  X(TF_NewShapeHandle)                                 \
  X(TF_ShapeInferenceContextScalar)                    \
  X(TF_ShapeInferenceContextVectorFromSize)            \
  X(TF_DeleteShapeHandle)                              \
  X(TF_NewDimensionHandle)                             \
  X(TF_DimensionHandleValueKnown)                      \
  X(TF_DimensionHandleValue)                           \
  X(TF_DeleteDimensionHandle)                          \
  X(TF_ShapeInferenceContextNumInputs)                 \
  X(TF_ShapeInferenceContextGetInput)                  \
  X(TF_ShapeInferenceContextSetOutput)                 \
  X(TF_ShapeInferenceContextSetUnknownShape)           \
  X(TF_ShapeInferenceContext_GetAttrType)              \
  X(TF_ShapeInferenceContextRank)                      \
  X(TF_ShapeInferenceContextRankKnown)                 \
  X(TF_ShapeInferenceContextDim)                       \
  X(TF_ShapeInferenceContextWithRank)                  \
  X(TF_ShapeInferenceContextWithRankAtLeast)           \
  X(TF_ShapeInferenceContextWithRankAtMost)            \
  X(TF_ShapeInferenceContextSubshape)                  \
  X(TF_ShapeInferenceContextConcatenateShapes)         \
  X(TF_NewKernelBuilder)                               \
  X(TF_DeleteKernelBuilder)                            \
  X(TF_RegisterKernelBuilder)                          \
  X(TF_KernelBuilder_TypeConstraint)                   \
  X(TF_KernelBuilder_Priority)                         \
  X(TF_KernelBuilder_Label)                            \
  X(TF_KernelBuilder_HostMemory)                       \
  X(TF_OpKernelConstruction_Failure)                   \
  X(TF_OpKernelConstruction_GetName)                   \
  X(TF_OpKernelConstruction_GetNodeDef)                \
  X(TF_OpKernelConstruction_HasAttr)                   \
  X(TF_OpKernelConstruction_GetAttrSize)               \
  X(TF_OpKernelConstruction_GetAttrType)               \
  X(TF_OpKernelConstruction_GetAttrInt32)              \
  X(TF_OpKernelConstruction_GetAttrInt64)              \
  X(TF_OpKernelConstruction_GetAttrFloat)              \
  X(TF_OpKernelConstruction_GetAttrBool)               \
  X(TF_OpKernelConstruction_GetAttrTensor)             \
  X(TF_OpKernelConstruction_GetAttrString)             \
  X(TF_OpKernelConstruction_GetAttrTensorShape)        \
  X(TF_OpKernelConstruction_GetAttrTypeList)           \
  X(TF_OpKernelConstruction_GetAttrInt32List)          \
  X(TF_OpKernelConstruction_GetAttrInt64List)          \
  X(TF_OpKernelConstruction_GetAttrFloatList)          \
  X(TF_OpKernelConstruction_GetAttrBoolList)           \
  X(TF_OpKernelConstruction_GetAttrTensorList)         \
  X(TF_OpKernelConstruction_GetAttrStringList)         \
  X(TF_OpKernelContext_Failure)                        \
  X(TF_GetOpKernelName)                                \
  X(TF_NumInputs)                                      \
  X(TF_InputDatatype)                                  \
  X(TF_GetInput)                                       \
  X(TF_InputRange)                                     \
  X(TF_NumOutputs)                                     \
  X(TF_ExpectedOutputDataType)                         \
  X(TF_AllocateOutput)                                 \
  X(TF_ForwardInputOrAllocateOutput)                   \
  X(TF_SetOutput)                                      \
  X(TF_GetMutableOutput)                               \
  X(TF_AllocateTemp)                                   \
  X(TF_IsHostMemoryInput)                              \
  X(TF_IsHostMemoryOutput)                             \
  X(TR_OpDefinitionBuilderSetDoc)                      \
  X(TR_ShapeInferenceContextAttrs)                     \
  X(TR_ShapeInferenceContextNumOutputs)                \
  X(TR_ShapeInferenceContextInputValue)                \
  X(TR_OpKernelConstruction_GetAttrShapeAt)            \
  X(TR_OpThreadCount)                                  \
  X(TR_OpParallelFor)

#ifdef __cplusplus
}
#endif

#endif
