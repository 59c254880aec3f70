// A client that misuses the C API in the way that its argument names.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "tailrace/leaks.h"
#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

static TF_Tensor* NewMatrix(void) {
  const int64_t dims[] = {2, 3};
  TF_Tensor* tensor = TF_AllocateTensor(TF_FLOAT, dims, 2, 24);  // The line that is blamed.
  memset(TF_TensorData(tensor), 0, 24);
  return tensor;
}

// Makes one of each common object, and deletes each `deletes` times.
static void UseEverything(int deletes) {
  TF_Status* status = TF_NewStatus();
  TF_Buffer* buffer = TF_NewBufferFromString("bytes", 5);
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TFE_Context* context = TFE_NewContext(NULL, status);
  TF_Tensor* tensor = NewMatrix();
  TFE_TensorHandle* input = TFE_NewTensorHandle(tensor, status);
  TFE_DeleteTensorHandle(TFE_TensorHandleCopySharingTensor(input, status));
  TFE_Op* op = TFE_NewOp(context, "Shape", status);
  TFE_OpAddInput(op, input, status);
  TFE_TensorHandle* result;
  int count = 1;
  TFE_Execute(op, &result, &count, status);
  printf("%d ", (int)TR_LiveHandleCount());
  for (int i = 0; i < deletes; ++i) {
    // It would take the deleted tensor's address, if that were free.
    TF_Tensor* newer = NewMatrix();
    TF_DeleteTensor(tensor);
    TF_DeleteTensor(newer);
    TF_DeleteGraph(graph);
    TFE_DeleteContext(context);
    TFE_DeleteTensorHandle(input);
    TFE_DeleteTensorHandle(result);
    TFE_DeleteOp(op);
    TF_DeleteSession(session, NULL);
    TF_DeleteSessionOptions(options);
    TF_DeleteBuffer(buffer);
    TF_DeleteStatus(status);
  }
}

static void* MakeOnThread(void* unused) { return NewMatrix(); }

int main(int argc, char** argv) {
  if (!strcmp(argv[1], "leak")) UseEverything(0);
  if (!strcmp(argv[1], "clean")) UseEverything(1);
  if (!strcmp(argv[1], "twice")) UseEverything(2);
  if (!strcmp(argv[1], "switch")) {
    TF_Tensor* earlier = NewMatrix();
    TR_SetCheckLeaks(1);
    TF_DeleteTensor(earlier);
    for (int i = 0; i < 3; ++i) NewMatrix();
    printf("%d ", (int)TR_ReportLeaks());
    TR_SetCheckLeaks(0);
  }
  for (int i = 0; !strcmp(argv[1], "threads") && i < 4; ++i) {
    pthread_t thread;
    void* tensor;
    pthread_create(&thread, NULL, MakeOnThread, NULL);
    pthread_join(thread, &tensor);
    if (i > 0) TF_DeleteTensor(tensor);
  }
  printf("%d", (int)TR_LiveHandleCount());
  return 0;
}
