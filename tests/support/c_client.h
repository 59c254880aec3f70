// A thin client of the public C API. It uses nothing of the runtime's own.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

namespace client {

using Dims = std::vector<int64_t>;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

template <class T>
using Owned = std::shared_ptr<T>;

class Status {
 public:
  operator TF_Status*() const { return status_.get(); }
  TF_Code code() const { return TF_GetCode(*this); }
  std::string message() const { return TF_Message(*this); }
  testing::AssertionResult IsOk() const;
  // The message must hold each of the phrases.
  testing::AssertionResult Is(TF_Code wanted, const std::vector<std::string>& phrases = {}) const;

 private:
  Owned<TF_Status> status_{TF_NewStatus(), TF_DeleteStatus};
};

Owned<TF_Tensor> Own(TF_Tensor* tensor);
Owned<TF_Buffer> Own(TF_Buffer* buffer);
Owned<TF_Function> Own(TF_Function* function);
Owned<TFE_TensorHandle> Own(TFE_TensorHandle* handle);

Owned<TF_Tensor> FloatTensor(const Dims& dims, const Floats& values);
Owned<TF_Tensor> IntTensor(const Dims& dims, const Ints& values);
Floats FloatsOf(const Owned<TF_Tensor>& tensor);
Ints IntsOf(const Owned<TF_Tensor>& tensor);
std::string TextOf(const Owned<TF_Buffer>& buffer);

using Describe = std::function<void(TF_OperationDescription*)>;

// Unless its name starts with Try, a method fails the test on an error.
class Graph {
 public:
  Graph() : graph_(TF_NewGraph(), TF_DeleteGraph) {}
  // Does not own it.
  explicit Graph(TF_Graph* graph) : graph_(graph, [](TF_Graph*) {}) {}
  operator TF_Graph*() const { return graph_.get(); }
  void Delete() { graph_.reset(); }

  // An empty name is made up.
  TF_Output TryAdd(const char* op, const std::vector<TF_Output>& inputs,
                   const Describe& describe = {}, std::string name = "");
  TF_Output Add(const char* op, const std::vector<TF_Output>& inputs, const Describe& describe = {},
                std::string name = "");
  // The first input is a list.
  TF_Output AddWithList(const char* op, const std::vector<TF_Output>& list,
                        const std::vector<TF_Output>& others = {});
  TF_Output Placeholder(const char* name, const Dims& dims, TF_DataType dtype = TF_FLOAT);
  TF_Output Constant(const Owned<TF_Tensor>& value, const char* name = "");
  TF_Output Float(float value) { return Constant(FloatTensor({}, {value})); }
  TF_Output Int(int32_t value) { return Constant(IntTensor({}, {value})); }
  TF_Output IntVector(const Ints& values);
  // A scalar float resource variable.
  TF_Output Variable(const char* name);

  // Builds one part of a loop, and returns its outputs.
  using LoopPart = std::function<std::vector<TF_Output>(Graph&, const TF_Output* variables)>;
  std::vector<TF_Output> While(const char* name, std::vector<TF_Output> variables,
                               const LoopPart& condition, const LoopPart& body);

  TF_Output Find(const char* name) const { return {TF_GraphOperationByName(*this, name), 0}; }
  int size() const;
  // "2,-1", or "?" for an unknown rank.
  std::string ShapeOf(TF_Output output);
  Owned<TF_Buffer> Export();

  Status status;

 private:
  Owned<TF_Graph> graph_;
  int next_number_ = 0;
};

struct Feed {
  TF_Output input;
  Owned<TF_Tensor> value;
};

class Session {
 public:
  explicit Session(TF_Graph* graph, const std::string& config = "");
  // Loads a SavedModel that is tagged "serve".
  Session(TF_Graph* graph, const char* folder, TF_Buffer* meta_graph_def);
  operator TF_Session*() const { return session_.get(); }
  void Delete() { session_.reset(); }

  std::vector<Owned<TF_Tensor>> TryRun(const std::vector<Feed>& feeds,
                                       const std::vector<TF_Output>& fetches,
                                       const std::vector<TF_Operation*>& targets = {});
  Owned<TF_Tensor> Fetch(TF_Output output, const std::vector<Feed>& feeds = {});
  void Do(TF_Output target, const std::vector<Feed>& feeds = {});

  Status status;
  // When set, runs are steps of this partial run.
  const char* partial_run = nullptr;
  std::string run_options;

 private:
  Owned<TF_Session> session_;
};

}  // namespace client
