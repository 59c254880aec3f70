#include "support/c_client.h"

#include <cstring>

namespace client {
namespace {

template <class T>
Owned<TF_Tensor> MakeTensor(TF_DataType dtype, const Dims& dims, const std::vector<T>& values) {
  TF_Tensor* tensor = TF_AllocateTensor(dtype, dims.data(), dims.size(), values.size() * sizeof(T));
  std::copy(values.begin(), values.end(), static_cast<T*>(TF_TensorData(tensor)));
  return Own(tensor);
}

template <class T>
std::vector<T> ValuesOf(const TF_Tensor* tensor, TF_DataType dtype) {
  if (!tensor || TF_TensorType(tensor) != dtype) return {};
  const T* data = static_cast<const T*>(TF_TensorData(tensor));
  return {data, data + TF_TensorElementCount(tensor)};
}

void DeleteSession(TF_Session* session) {
  if (session) TF_DeleteSession(session, Status());
}

}  // namespace

testing::AssertionResult Status::IsOk() const { return Is(TF_OK); }

testing::AssertionResult Status::Is(TF_Code wanted, const std::vector<std::string>& phrases) const {
  bool fits = code() == wanted;
  for (const std::string& phrase : phrases) fits &= message().find(phrase) != std::string::npos;
  return testing::AssertionResult(fits) << "code " << code() << ": " << message();
}

Owned<TF_Tensor> Own(TF_Tensor* tensor) { return {tensor, TF_DeleteTensor}; }
Owned<TF_Buffer> Own(TF_Buffer* buffer) { return {buffer, TF_DeleteBuffer}; }
Owned<TF_Function> Own(TF_Function* function) { return {function, TF_DeleteFunction}; }
Owned<TFE_TensorHandle> Own(TFE_TensorHandle* handle) { return {handle, TFE_DeleteTensorHandle}; }

Owned<TF_Tensor> FloatTensor(const Dims& dims, const Floats& values) {
  return MakeTensor(TF_FLOAT, dims, values);
}
Owned<TF_Tensor> IntTensor(const Dims& dims, const Ints& values) {
  return MakeTensor(TF_INT32, dims, values);
}
Floats FloatsOf(const Owned<TF_Tensor>& tensor) { return ValuesOf<float>(tensor.get(), TF_FLOAT); }
Ints IntsOf(const Owned<TF_Tensor>& tensor) { return ValuesOf<int32_t>(tensor.get(), TF_INT32); }

std::string TextOf(const Owned<TF_Buffer>& buffer) {
  return buffer->data ? std::string(static_cast<const char*>(buffer->data), buffer->length) : "";
}

TF_Output Graph::TryAdd(const char* op, const std::vector<TF_Output>& inputs,
                        const Describe& describe, std::string name) {
  if (name.empty()) name = op + std::to_string(next_number_++);
  TF_OperationDescription* description = TF_NewOperation(*this, op, name.c_str());
  for (TF_Output input : inputs) TF_AddInput(description, input);
  if (describe) describe(description);
  return {TF_FinishOperation(description, status), 0};
}

TF_Output Graph::Add(const char* op, const std::vector<TF_Output>& inputs, const Describe& describe,
                     std::string name) {
  const TF_Output output = TryAdd(op, inputs, describe, std::move(name));
  EXPECT_TRUE(status.IsOk());
  return output;
}

TF_Output Graph::AddWithList(const char* op, const std::vector<TF_Output>& list,
                             const std::vector<TF_Output>& others) {
  return Add(op, {}, [&](TF_OperationDescription* d) {
    TF_AddInputList(d, list.data(), list.size());
    for (TF_Output input : others) TF_AddInput(d, input);
  });
}

TF_Output Graph::Placeholder(const char* name, const Dims& dims, TF_DataType dtype) {
  const auto describe = [&](TF_OperationDescription* d) {
    TF_SetAttrType(d, "dtype", dtype);
    TF_SetAttrShape(d, "shape", dims.data(), dims.size());
  };
  return Add("Placeholder", {}, describe, name);
}

TF_Output Graph::Constant(const Owned<TF_Tensor>& value, const char* name) {
  const auto describe = [&](TF_OperationDescription* d) {
    TF_SetAttrType(d, "dtype", TF_TensorType(value.get()));
    TF_SetAttrTensor(d, "value", value.get(), status);
  };
  return Add("Const", {}, describe, name);
}

TF_Output Graph::IntVector(const Ints& values) {
  return Constant(IntTensor({std::ssize(values)}, values));
}

TF_Output Graph::Variable(const char* name) {
  return Add("VarHandleOp", {}, [&](TF_OperationDescription* d) {
    TF_SetAttrType(d, "dtype", TF_FLOAT);
    TF_SetAttrShape(d, "shape", nullptr, 0);
    TF_SetAttrString(d, "shared_name", name, std::strlen(name));
  });
}

std::vector<TF_Output> Graph::While(const char* name, std::vector<TF_Output> variables,
                                    const LoopPart& condition, const LoopPart& body) {
  TF_WhileParams loop = TF_NewWhile(*this, variables.data(), variables.size(), status);
  Graph condition_graph(loop.cond_graph), body_graph(loop.body_graph);
  loop.name = name;
  loop.cond_output = condition(condition_graph, loop.cond_inputs)[0];
  const std::vector<TF_Output> next = body(body_graph, loop.body_inputs);
  std::copy(next.begin(), next.end(), loop.body_outputs);
  TF_FinishWhile(&loop, status, variables.data());
  return variables;
}

int Graph::size() const {
  int count = 0;
  for (size_t position = 0; TF_GraphNextOperation(*this, &position);) ++count;
  return count;
}

std::string Graph::ShapeOf(TF_Output output) {
  const int rank = TF_GraphGetTensorNumDims(*this, output, status);
  EXPECT_TRUE(status.IsOk());
  if (rank < 0) return "?";
  Dims dims(rank);
  TF_GraphGetTensorShape(*this, output, dims.data(), rank, status);
  std::string text;
  for (int64_t dim : dims) text += (text.empty() ? "" : ",") + std::to_string(dim);
  return text;
}

Owned<TF_Buffer> Graph::Export() {
  const Owned<TF_Buffer> buffer = Own(TF_NewBuffer());
  TF_GraphToGraphDef(*this, buffer.get(), status);
  EXPECT_TRUE(status.IsOk());
  return buffer;
}

Session::Session(TF_Graph* graph, const std::string& config) {
  const Owned<TF_SessionOptions> options(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  TF_SetConfig(options.get(), config.data(), config.size(), status);
  EXPECT_TRUE(status.IsOk());
  session_ = {TF_NewSession(graph, options.get(), status), DeleteSession};
}

Session::Session(TF_Graph* graph, const char* folder, TF_Buffer* meta_graph_def) {
  const Owned<TF_SessionOptions> options(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  const char* tag = "serve";
  session_ = {TF_LoadSessionFromSavedModel(options.get(), nullptr, folder, &tag, 1, graph,
                                           meta_graph_def, status),
              DeleteSession};
}

std::vector<Owned<TF_Tensor>> Session::TryRun(const std::vector<Feed>& feeds,
                                              const std::vector<TF_Output>& fetches,
                                              const std::vector<TF_Operation*>& targets) {
  std::vector<TF_Output> inputs;
  std::vector<TF_Tensor*> values, results(fetches.size());
  for (const Feed& feed : feeds) {
    inputs.push_back(feed.input);
    values.push_back(feed.value.get());
  }
  if (partial_run) {
    TF_SessionPRun(*this, partial_run, inputs.data(), values.data(), feeds.size(), fetches.data(),
                   results.data(), fetches.size(), targets.data(), targets.size(), status);
  } else {
    const TF_Buffer options{run_options.data(), run_options.size()};
    TF_SessionRun(*this, &options, inputs.data(), values.data(), feeds.size(), fetches.data(),
                  results.data(), fetches.size(), targets.data(), targets.size(), nullptr, status);
  }
  std::vector<Owned<TF_Tensor>> owned;
  for (TF_Tensor* result : results) owned.push_back(Own(result));
  return owned;
}

Owned<TF_Tensor> Session::Fetch(TF_Output output, const std::vector<Feed>& feeds) {
  const Owned<TF_Tensor> result = TryRun(feeds, {output})[0];
  EXPECT_TRUE(status.IsOk());
  return result;
}

void Session::Do(TF_Output target, const std::vector<Feed>& feeds) {
  TryRun(feeds, {}, {target.oper});
  EXPECT_TRUE(status.IsOk());
}

}  // namespace client
