// usage: run_keras3 MODEL INPUT_NODE
#include <stdio.h>

#include "tensorflow/c/c_api.h"

int main(int argc, char** argv) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  const char* tag = "serve";
  TF_Session* session =
      TF_LoadSessionFromSavedModel(NULL, NULL, argv[1], &tag, 1, graph, NULL, status);
  if (!session) return fputs(TF_Message(status), stderr), 1;

  float values[] = {0.5, -1.0, 2.0, 1.5, 0.25, -0.75};
  const int64_t dims[] = {2, 3};
  TF_Tensor* input = TF_NewTensor(TF_FLOAT, dims, 2, values, sizeof(values), NULL, NULL);
  const TF_Output feed = {TF_GraphOperationByName(graph, argv[2]), 0};
  const TF_Output fetch = {TF_GraphOperationByName(graph, "StatefulPartitionedCall"), 0};
  TF_Tensor* output;
  TF_SessionRun(session, NULL, &feed, &input, 1, &fetch, &output, 1, NULL, 0, NULL, status);
  if (!output) return fputs(TF_Message(status), stderr), 1;
  for (int i = 0; i < TF_TensorElementCount(output); ++i) {
    printf("%.9g\n", ((const float*)TF_TensorData(output))[i]);
  }
  return 0;
}
