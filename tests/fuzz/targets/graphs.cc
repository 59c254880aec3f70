// Targets that import a GraphDef and run it.
#include "fuzz/targets/graphs.h"

#include <algorithm>

#include "eager/eager_op.h"
#include "fuzz/targets/targets.h"
#include "graph/export.h"
#include "graph/import.h"
#include "graph/shape_inference.h"
#include "model/model_schema.h"
#include "op/interruption.h"
#include "plan/session.h"
#include "tensor/tensor_proto.h"
#include "wire/text_format.h"

namespace tailrace::fuzz {
namespace {

constexpr int kMostRuns = 6;
constexpr int kMostIterations = 100;
// Ends a wait on a queue.
constexpr int64_t kTimeoutMs = 50;

class IterationLimit final : public Interruption {
 private:
  void Poll() override { TR_CHECK(++count_ <= kMostIterations, kCancelled, "it takes too long"); }

  int count_ = 0;
};

// An op's name must be in the bytes for any run to reach it.
bool IsSafeToRun(std::string_view graph_def) {
  static const std::vector<const OpSchema*> unsafe = [] {
    std::vector<const OpSchema*> ops = AllOps();
    std::erase_if(ops, [](const OpSchema* op) { return !LeavesTheProcess(*op); });
    return ops;
  }();
  return std::none_of(unsafe.begin(), unsafe.end(), [&](const OpSchema* op) {
    return memmem(graph_def.data(), graph_def.size(), op->name.data(), op->name.size());
  });
}

// Reads every element.
void Look(std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    if (!kObjectTypes.contains(tensor.dtype())) EncodeTensor(tensor);
  }
}

void InferShapes(Graph& graph) {
  ShapeInference inference(graph);
  for (int id = 0; id < graph.size(); ++id) {
    Node* node = graph.node(id);
    if (!node->output_types.empty()) inference.ShapeOf({node, 0});
  }
}

// Runs each node whose outputs nothing uses, in order, in one session.
void RunInSession(const Ref<Graph>& graph) {
  std::vector<Endpoint> feeds;
  std::vector<Tensor> values;
  std::vector<Node*> ends;
  for (int id = 0; id < graph->size(); ++id) {
    Node* node = graph->node(id);
    if (node->attrs.Has(kFedAttr)) {
      feeds.push_back({node, 0});
      values.push_back(node->attrs.GetTensor(kFedAttr));
    } else if (graph->UsesOf(*node).empty() && node->op != "Const" && ends.size() < kMostRuns) {
      ends.push_back(node);
    }
  }
  const auto session = MakeRef<Session>(graph, SessionOptions{1, kTimeoutMs});
  for (Node* node : ends) {
    std::vector<Endpoint> fetches;
    for (int i = 0; i < node->output_types.size(); ++i) fetches.push_back({node, i});
    std::vector<Tensor> results(fetches.size());
    Attempt([&] {
      const IterationLimit limit;
      session->Run({feeds, fetches, {&node, 1}}, values, results);
      Look(results);
    });
  }
}

// Stops at the first failure. Queues are left out, because nothing could end a wait.
void RunEagerly(const Graph& graph) {
  const auto context = MakeRef<EagerContext>(1);
  std::vector<std::vector<Tensor>> outputs(graph.size());
  for (int id = 0; id < graph.size(); ++id) {
    const Node& node = *graph.node(id);
    if (!node.schema || node.op.find("Queue") != std::string::npos) return;
    if (node.attrs.Has(kFedAttr) || node.op == "Const") {
      outputs[id] = {node.attrs.GetTensor(node.op == "Const" ? "value" : kFedAttr)};
      continue;
    }
    std::vector<Tensor> inputs;
    for (Endpoint input : node.inputs) inputs.push_back(outputs[input.node->id].at(input.index));
    outputs[id] = RunOp(*context, node.op, inputs, node.attrs);
    Look(outputs[id]);
  }
}

}  // namespace

std::string BinaryGraph(std::string_view input) {
  return input.starts_with('#') ? wire::TextToBinary(input, ModelSchema(), "GraphDef")
                                : std::string(input);
}

bool LeavesTheProcess(const OpSchema& op) {
  return op.has(kReadsFiles) || op.has(kWritesFiles) || op.name == "Print" || op.name == "Abort";
}

void RunGraph(std::string_view input) {
  const SharedBytes proto(BinaryGraph(input));
  const auto graph = MakeRef<Graph>();
  ImportGraphDef(*graph, proto);
  Attempt([&] { InferShapes(*graph); });
  Attempt([&] { EncodeGraphDef(*graph); });
  if (IsSafeToRun(proto.view())) RunInSession(graph);
}

void RunCalls(std::string_view input) {
  const SharedBytes proto(BinaryGraph(input));
  if (!IsSafeToRun(proto.view())) return;
  const auto graph = MakeRef<Graph>();
  ImportGraphDef(*graph, proto);
  Attempt([&] { InferShapes(*graph); });
  if (Attempt([&] { RunEagerly(*graph); })) RunInSession(graph);
}

}  // namespace tailrace::fuzz
