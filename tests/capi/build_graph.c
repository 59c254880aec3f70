// A plain C client. It builds y = x * 2 * 2 * ... until y >= 100, with the doubling in a function,
// runs it on 3, and writes the graph to the file that it is given.
#include <stdio.h>
#include <tensorflow/c/c_api.h>

static TF_Status* status;

static void Check(void) {
  if (TF_GetCode(status) == TF_OK) return;
  fprintf(stderr, "%s\n", TF_Message(status));
  exit(1);
}

static TF_Output Finish(TF_OperationDescription* description) {
  const TF_Output output = {TF_FinishOperation(description, status), 0};
  Check();
  return output;
}

static TF_Output Apply(TF_Graph* graph, const char* op, const char* name, const TF_Output* inputs,
                       int count) {
  TF_OperationDescription* description = TF_NewOperation(graph, op, name);
  for (int i = 0; i < count; ++i) TF_AddInput(description, inputs[i]);
  return Finish(description);
}

static TF_Tensor* Scalar(int32_t value) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_INT32, NULL, 0, sizeof value);
  *(int32_t*)TF_TensorData(tensor) = value;
  return tensor;
}

// A constant, or with no value a placeholder.
static TF_Output Source(TF_Graph* graph, const char* name, TF_Tensor* value) {
  TF_OperationDescription* description =
      TF_NewOperation(graph, value ? "Const" : "Placeholder", name);
  TF_SetAttrType(description, "dtype", TF_INT32);
  if (value) TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return Finish(description);
}

static void AddDoubling(TF_Graph* graph) {
  TF_Graph* body = TF_NewGraph();
  const TF_Output x = Source(body, "x", NULL);
  const TF_Output y = Apply(body, "AddV2", "y", (TF_Output[]){x, x}, 2);
  TF_Function* function =
      TF_GraphToFunction(body, "Double", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, NULL, status);
  Check();
  TF_GraphCopyFunction(graph, function, NULL, status);
  TF_DeleteFunction(function);
  TF_DeleteGraph(body);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_Output x = Source(graph, "x", NULL), last;
  TF_WhileParams loop = TF_NewWhile(graph, &x, 1, status);
  const TF_Output compared[] = {loop.cond_inputs[0], Source(loop.cond_graph, "limit", Scalar(100))};
  loop.name = "loop";
  loop.cond_output = Apply(loop.cond_graph, "Less", "less", compared, 2);
  AddDoubling(loop.body_graph);
  loop.body_outputs[0] = Apply(loop.body_graph, "Double", "doubled", loop.body_inputs, 1);
  TF_FinishWhile(&loop, status, &last);
  Check();
  const TF_Output y = Apply(graph, "Identity", "y", &last, 1);

  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_NewSession(graph, options, status);
  TF_Tensor *input = Scalar(3), *output = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, status);
  Check();
  printf("%s %d\n", TF_Version(), *(int32_t*)TF_TensorData(output));

  TF_Buffer* graph_def = TF_NewBuffer();
  TF_GraphToGraphDef(graph, graph_def, status);
  FILE* file = fopen(argv[1], "wb");
  if (!file || !fwrite(graph_def->data, graph_def->length, 1, file) || fclose(file)) return 1;

  TF_DeleteBuffer(graph_def);
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return 0;
}
