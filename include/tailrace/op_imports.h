// Makes an op library's TF_* calls go through a table, which is filled when the library loads: by
// the Tailrace that is loading it, or else by TensorFlow. So the library is linked to neither.
#ifndef TAILRACE_OP_IMPORTS_H_
#define TAILRACE_OP_IMPORTS_H_

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "tailrace/op_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TR_OP_SLOT(name) TR_SLOT_##name,
enum { TR_FOR_EACH_OP_FUNCTION(TR_OP_SLOT) TR_OP_SLOT_COUNT };
#undef TR_OP_SLOT

// Weak, so that all the library's files share one.
__attribute__((weak, visibility("hidden"))) struct TR_OpImports {
  bool is_filled;
  // Null inside TensorFlow, which has no TR_* functions.
  const TR_OpHost* tailrace;
  TR_OpFunction table[TR_OP_SLOT_COUNT];
} tr_op_imports;

// Leaves the last Tailrace seen in `found`, and stops at one that is loading a library.
static int TR_VisitNotes(struct dl_phdr_info* binary, size_t size, void* found) {
  static const struct {
    ElfW(Nhdr) header;
    char name[12];
  } note = {{sizeof(TR_OP_HOST_NOTE_NAME), 4, TR_OP_HOST_NOTE_TYPE}, TR_OP_HOST_NOTE_NAME};
  (void)size;
  for (int i = 0; i < binary->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &binary->dlpi_phdr[i];
    if (segment->p_type != PT_NOTE) continue;
    // Linkers put notes of different alignments in one segment, so try every word.
    const char* start = (const char*)(binary->dlpi_addr + segment->p_vaddr);
    for (size_t offset = 0; offset + sizeof(note) + 4 <= segment->p_memsz; offset += 4) {
      if (memcmp(start + offset, &note, sizeof(note)) != 0) continue;
      const char* content = start + offset + sizeof(note);
      const TR_OpHost* host = (const TR_OpHost*)(content + *(const int32_t*)content);
      *(const TR_OpHost**)found = host;
      if (host->is_loading()) return 1;
    }
  }
  return 0;
}

// Stands in for a function that the host lacks, so that loading without a host does nothing.
static long TR_MissingFunction(void) { return 0; }

// The priority puts it before the library's own constructors.
__attribute__((constructor(101), cold)) static void TR_FillOpImports(void) {
  if (tr_op_imports.is_filled) return;
  tr_op_imports.is_filled = true;
  const TR_OpHost* host = NULL;
  void* framework = NULL;
  void* rest = NULL;
  if (!dl_iterate_phdr(TR_VisitNotes, (void*)&host)) {
    framework = dlopen("libtensorflow_framework.so.2", RTLD_LAZY | RTLD_NOLOAD);
    rest = dlopen("libtensorflow_cc.so.2", RTLD_LAZY | RTLD_NOLOAD);
    if (!rest) rest = dlopen("libtensorflow.so.2", RTLD_LAZY | RTLD_NOLOAD);
    if (framework) host = NULL;
  }
  tr_op_imports.tailrace = host;

#define TR_OP_NAME(name) #name "\0"
  const char* name = TR_FOR_EACH_OP_FUNCTION(TR_OP_NAME);
#undef TR_OP_NAME
  for (TR_OpFunction* slot = tr_op_imports.table; *name; name += strlen(name) + 1, ++slot) {
    if (host) *slot = host->find(TR_OP_ABI_VERSION, name);
    if (framework) *slot = (TR_OpFunction)dlsym(framework, name);
    if (framework && rest && !*slot) *slot = (TR_OpFunction)dlsym(rest, name);
    if (!*slot) *slot = (TR_OpFunction)TR_MissingFunction;
  }
}

#ifdef __cplusplus
}
#endif

#define TR_IMPORT(name) ((__typeof__(&name))tr_op_imports.table[TR_SLOT_##name])

#define TF_NewStatus TR_IMPORT(TF_NewStatus)
#define TF_DeleteStatus TR_IMPORT(TF_DeleteStatus)
#define TF_SetStatus TR_IMPORT(TF_SetStatus)
#define TF_GetCode TR_IMPORT(TF_GetCode)
#define TF_Message TR_IMPORT(TF_Message)
#define TF_DataTypeSize TR_IMPORT(TF_DataTypeSize)
#define TF_NewBuffer TR_IMPORT(TF_NewBuffer)
#define TF_NewBufferFromString TR_IMPORT(TF_NewBufferFromString)
#define TF_DeleteBuffer TR_IMPORT(TF_DeleteBuffer)
#define TF_GetBuffer TR_IMPORT(TF_GetBuffer)
#define TF_AllocateTensor TR_IMPORT(TF_AllocateTensor)
#define TF_NewTensor TR_IMPORT(TF_NewTensor)
#define TF_DeleteTensor TR_IMPORT(TF_DeleteTensor)
#define TF_TensorType TR_IMPORT(TF_TensorType)
#define TF_NumDims TR_IMPORT(TF_NumDims)
#define TF_Dim TR_IMPORT(TF_Dim)
#define TF_TensorElementCount TR_IMPORT(TF_TensorElementCount)
#define TF_TensorByteSize TR_IMPORT(TF_TensorByteSize)
#define TF_TensorData TR_IMPORT(TF_TensorData)
#define TF_TensorDefaultAlignment TR_IMPORT(TF_TensorDefaultAlignment)
#define TF_TensorIsAligned TR_IMPORT(TF_TensorIsAligned)
#define TF_TensorMaybeMove TR_IMPORT(TF_TensorMaybeMove)
#define TF_TensorBitcastFrom TR_IMPORT(TF_TensorBitcastFrom)
#define TF_StringInit TR_IMPORT(TF_StringInit)
#define TF_StringDealloc TR_IMPORT(TF_StringDealloc)
#define TF_StringCopy TR_IMPORT(TF_StringCopy)
#define TF_StringAssignView TR_IMPORT(TF_StringAssignView)
#define TF_StringGetDataPointer TR_IMPORT(TF_StringGetDataPointer)
#define TF_StringGetSize TR_IMPORT(TF_StringGetSize)
#define TF_StringGetCapacity TR_IMPORT(TF_StringGetCapacity)
#define TF_StringGetType TR_IMPORT(TF_StringGetType)
#define TF_NewOpDefinitionBuilder TR_IMPORT(TF_NewOpDefinitionBuilder)
#define TF_DeleteOpDefinitionBuilder TR_IMPORT(TF_DeleteOpDefinitionBuilder)
#define TF_RegisterOpDefinition TR_IMPORT(TF_RegisterOpDefinition)
#define TF_OpDefinitionBuilderAddAttr TR_IMPORT(TF_OpDefinitionBuilderAddAttr)
#define TF_OpDefinitionBuilderAddInput TR_IMPORT(TF_OpDefinitionBuilderAddInput)
#define TF_OpDefinitionBuilderAddOutput TR_IMPORT(TF_OpDefinitionBuilderAddOutput)
#define TF_OpDefinitionBuilderSetIsStateful TR_IMPORT(TF_OpDefinitionBuilderSetIsStateful)
#define TF_OpDefinitionBuilderSetShapeInferenceFunction \
  TR_IMPORT(TF_OpDefinitionBuilderSetShapeInferenceFunction)
#define TF_OpDefinitionBuilderSetIsCommutative TR_IMPORT(TF_OpDefinitionBuilderSetIsCommutative)
#define TF_OpDefinitionBuilderSetIsAggregate TR_IMPORT(TF_OpDefinitionBuilderSetIsAggregate)
#define TF_OpDefinitionBuilderSetAllowsUninitializedInput \
  TR_IMPORT(TF_OpDefinitionBuilderSetAllowsUninitializedInput)
#define TF_OpDefinitionBuilderDeprecated TR_IMPORT(TF_OpDefinitionBuilderDeprecated)
#define TF_NewShapeHandle TR_IMPORT(TF_NewShapeHandle)
#define TF_ShapeInferenceContextScalar TR_IMPORT(TF_ShapeInferenceContextScalar)
#define TF_ShapeInferenceContextVectorFromSize TR_IMPORT(TF_ShapeInferenceContextVectorFromSize)
#define TF_DeleteShapeHandle TR_IMPORT(TF_DeleteShapeHandle)
#define TF_NewDimensionHandle TR_IMPORT(TF_NewDimensionHandle)
#define TF_DimensionHandleValueKnown TR_IMPORT(TF_DimensionHandleValueKnown)
#define TF_DimensionHandleValue TR_IMPORT(TF_DimensionHandleValue)
#define TF_DeleteDimensionHandle TR_IMPORT(TF_DeleteDimensionHandle)
#define TF_ShapeInferenceContextNumInputs TR_IMPORT(TF_ShapeInferenceContextNumInputs)
#define TF_ShapeInferenceContextGetInput TR_IMPORT(TF_ShapeInferenceContextGetInput)
#define TF_ShapeInferenceContextSetOutput TR_IMPORT(TF_ShapeInferenceContextSetOutput)
#define TF_ShapeInferenceContextSetUnknownShape TR_IMPORT(TF_ShapeInferenceContextSetUnknownShape)
#define TF_ShapeInferenceContext_GetAttrType TR_IMPORT(TF_ShapeInferenceContext_GetAttrType)
#define TF_ShapeInferenceContextRank TR_IMPORT(TF_ShapeInferenceContextRank)
#define TF_ShapeInferenceContextRankKnown TR_IMPORT(TF_ShapeInferenceContextRankKnown)
#define TF_ShapeInferenceContextDim TR_IMPORT(TF_ShapeInferenceContextDim)
#define TF_ShapeInferenceContextWithRank TR_IMPORT(TF_ShapeInferenceContextWithRank)
#define TF_ShapeInferenceContextWithRankAtLeast TR_IMPORT(TF_ShapeInferenceContextWithRankAtLeast)
#define TF_ShapeInferenceContextWithRankAtMost TR_IMPORT(TF_ShapeInferenceContextWithRankAtMost)
#define TF_ShapeInferenceContextSubshape TR_IMPORT(TF_ShapeInferenceContextSubshape)
#define TF_ShapeInferenceContextConcatenateShapes \
  TR_IMPORT(TF_ShapeInferenceContextConcatenateShapes)
#define TF_NewKernelBuilder TR_IMPORT(TF_NewKernelBuilder)
#define TF_DeleteKernelBuilder TR_IMPORT(TF_DeleteKernelBuilder)
#define TF_RegisterKernelBuilder TR_IMPORT(TF_RegisterKernelBuilder)
#define TF_KernelBuilder_TypeConstraint TR_IMPORT(TF_KernelBuilder_TypeConstraint)
#define TF_KernelBuilder_Priority TR_IMPORT(TF_KernelBuilder_Priority)
#define TF_KernelBuilder_Label TR_IMPORT(TF_KernelBuilder_Label)
#define TF_KernelBuilder_HostMemory TR_IMPORT(TF_KernelBuilder_HostMemory)
#define TF_OpKernelConstruction_Failure TR_IMPORT(TF_OpKernelConstruction_Failure)
#define TF_OpKernelConstruction_GetName TR_IMPORT(TF_OpKernelConstruction_GetName)
#define TF_OpKernelConstruction_GetNodeDef TR_IMPORT(TF_OpKernelConstruction_GetNodeDef)
#define TF_OpKernelConstruction_HasAttr TR_IMPORT(TF_OpKernelConstruction_HasAttr)
#define TF_OpKernelConstruction_GetAttrSize TR_IMPORT(TF_OpKernelConstruction_GetAttrSize)
#define TF_OpKernelConstruction_GetAttrType TR_IMPORT(TF_OpKernelConstruction_GetAttrType)
#define TF_OpKernelConstruction_GetAttrInt32 TR_IMPORT(TF_OpKernelConstruction_GetAttrInt32)
#define TF_OpKernelConstruction_GetAttrInt64 TR_IMPORT(TF_OpKernelConstruction_GetAttrInt64)
#define TF_OpKernelConstruction_GetAttrFloat TR_IMPORT(TF_OpKernelConstruction_GetAttrFloat)
#define TF_OpKernelConstruction_GetAttrBool TR_IMPORT(TF_OpKernelConstruction_GetAttrBool)
#define TF_OpKernelConstruction_GetAttrTensor TR_IMPORT(TF_OpKernelConstruction_GetAttrTensor)
#define TF_OpKernelConstruction_GetAttrString TR_IMPORT(TF_OpKernelConstruction_GetAttrString)
#define TF_OpKernelConstruction_GetAttrTensorShape \
  TR_IMPORT(TF_OpKernelConstruction_GetAttrTensorShape)
#define TF_OpKernelConstruction_GetAttrTypeList TR_IMPORT(TF_OpKernelConstruction_GetAttrTypeList)
#define TF_OpKernelConstruction_GetAttrInt32List TR_IMPORT(TF_OpKernelConstruction_GetAttrInt32List)
#define TF_OpKernelConstruction_GetAttrInt64List TR_IMPORT(TF_OpKernelConstruction_GetAttrInt64List)
#define TF_OpKernelConstruction_GetAttrFloatList TR_IMPORT(TF_OpKernelConstruction_GetAttrFloatList)
#define TF_OpKernelConstruction_GetAttrBoolList TR_IMPORT(TF_OpKernelConstruction_GetAttrBoolList)
#define TF_OpKernelConstruction_GetAttrTensorList \
  TR_IMPORT(TF_OpKernelConstruction_GetAttrTensorList)
#define TF_OpKernelConstruction_GetAttrStringList \
  TR_IMPORT(TF_OpKernelConstruction_GetAttrStringList)
#define TF_OpKernelContext_Failure TR_IMPORT(TF_OpKernelContext_Failure)
#define TF_GetOpKernelName TR_IMPORT(TF_GetOpKernelName)
#define TF_NumInputs TR_IMPORT(TF_NumInputs)
#define TF_InputDatatype TR_IMPORT(TF_InputDatatype)
#define TF_GetInput TR_IMPORT(TF_GetInput)
#define TF_InputRange TR_IMPORT(TF_InputRange)
#define TF_NumOutputs TR_IMPORT(TF_NumOutputs)
#define TF_ExpectedOutputDataType TR_IMPORT(TF_ExpectedOutputDataType)
#define TF_AllocateOutput TR_IMPORT(TF_AllocateOutput)
#define TF_ForwardInputOrAllocateOutput TR_IMPORT(TF_ForwardInputOrAllocateOutput)
#define TF_SetOutput TR_IMPORT(TF_SetOutput)
#define TF_GetMutableOutput TR_IMPORT(TF_GetMutableOutput)
#define TF_AllocateTemp TR_IMPORT(TF_AllocateTemp)
#define TF_IsHostMemoryInput TR_IMPORT(TF_IsHostMemoryInput)
#define TF_IsHostMemoryOutput TR_IMPORT(TF_IsHostMemoryOutput)
#define TR_OpDefinitionBuilderSetDoc TR_IMPORT(TR_OpDefinitionBuilderSetDoc)
#define TR_ShapeInferenceContextAttrs TR_IMPORT(TR_ShapeInferenceContextAttrs)
#define TR_ShapeInferenceContextNumOutputs TR_IMPORT(TR_ShapeInferenceContextNumOutputs)
#define TR_ShapeInferenceContextInputValue TR_IMPORT(TR_ShapeInferenceContextInputValue)
#define TR_OpKernelConstruction_GetAttrShapeAt TR_IMPORT(TR_OpKernelConstruction_GetAttrShapeAt)
#define TR_OpThreadCount TR_IMPORT(TR_OpThreadCount)
#define TR_OpParallelFor TR_IMPORT(TR_OpParallelFor)

#define TF_TString_Init TF_StringInit
#define TF_TString_Dealloc TF_StringDealloc
#define TF_TString_Copy TF_StringCopy
#define TF_TString_AssignView TF_StringAssignView
#define TF_TString_GetDataPointer TF_StringGetDataPointer
#define TF_TString_GetSize TF_StringGetSize
#define TF_TString_GetCapacity TF_StringGetCapacity
#define TF_TString_GetType TF_StringGetType

#endif
