// A plugin on the C API. The environment changes its definition, so one binary has many faults.
#include <stdlib.h>

#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

static const char* Setting(const char* name, const char* fallback) {
  const char* value = getenv(name);
  return value ? value : fallback;
}

static void SameShape(TF_ShapeInferenceContext* context, TF_Status* status) {
  TF_ShapeHandle* shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  TF_ShapeInferenceContextWithRank(context, shape, 1, shape, status);
  if (TF_GetCode(status) == TF_OK) TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

static void Define(const char* name, const char* input, const char* attr) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name);
  TF_OpDefinitionBuilderAddInput(op, input);
  TF_OpDefinitionBuilderAddOutput(op, "y: float");
  TF_OpDefinitionBuilderAddAttr(op, attr);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, SameShape);
  TF_Status* status = TF_NewStatus();
  TF_RegisterOpDefinition(op, status);
  TF_DeleteStatus(status);
}

static void* Create(TF_OpKernelConstruction* context) {
  float* amount = malloc(sizeof(float));
  TF_Status* status = TF_NewStatus();
  TF_OpKernelConstruction_GetAttrFloat(context, "amount", amount, status);
  if (TF_GetCode(status) != TF_OK) TF_OpKernelConstruction_Failure(context, status);
  TF_DeleteStatus(status);
  return amount;
}

static void Compute(void* amount, TF_OpKernelContext* context) {
  TF_Status* status = TF_NewStatus();
  TF_Tensor* x = NULL;
  TF_GetInput(context, 0, &x, status);
  const int64_t size = TF_TensorElementCount(x);
  // An empty input stands for a kernel that forgets its output.
  if (size > 0) {
    TF_Tensor* y = TF_AllocateOutput(context, 0, TF_FLOAT, &size, 1, TF_TensorByteSize(x), status);
    for (int64_t i = 0; i < size; ++i) {
      ((float*)TF_TensorData(y))[i] = ((float*)TF_TensorData(x))[i] + *(float*)amount;
    }
    TF_DeleteTensor(y);
  }
  TF_DeleteTensor(x);
  TF_DeleteStatus(status);
}

__attribute__((constructor)) static void DefineOps(void) {
  Define(Setting("PLUGIN_FIRST", "Shift"), "x: float", "amount: float = 1");
  Define(Setting("PLUGIN_SECOND", "NoKernel"), Setting("PLUGIN_INPUT", "x: float"),
         Setting("PLUGIN_ATTR", "n: int = 1"));
}

void TF_InitKernel(void) {
  TF_Status* status = TF_NewStatus();
  const char* op = Setting("PLUGIN_KERNEL", Setting("PLUGIN_FIRST", "Shift"));
  TF_RegisterKernelBuilder("Shift", TF_NewKernelBuilder(op, "CPU", Create, Compute, free), status);
  TF_DeleteStatus(status);
}
