// Prints an MNIST model's scores, with TensorFlow's C API alone.
//
// usage: scores MODEL IMAGES    (raw float32)
#include <stdio.h>
#include <stdlib.h>
#include <tensorflow/c/c_api.h>

static void Check(const TF_Status* status) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

int main(int argc, char** argv) {
  static float pixels[16][28 * 28];
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (!file) return 2;
  const int64_t shape[] = {fread(pixels, sizeof pixels[0], 16, file), 28, 28};
  TF_Tensor* images =
      TF_NewTensor(TF_FLOAT, shape, 3, pixels, shape[0] * sizeof pixels[0], NULL, NULL);

  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  const char* tag = "serve";
  TF_Session* session = TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, argv[1], &tag, 1,
                                                     graph, NULL, status);
  Check(status);
  const TF_Output feed = {TF_GraphOperationByName(graph, "serving_default_input"), 0};
  const TF_Output fetch = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_Tensor* scores = NULL;
  TF_SessionRun(session, NULL, &feed, &images, 1, &fetch, &scores, 1, NULL, 0, NULL, status);
  Check(status);
  for (int i = 0; i < TF_TensorElementCount(scores); ++i) {
    printf("%.9g\n", ((const float*)TF_TensorData(scores))[i]);
  }
  return 0;
}
