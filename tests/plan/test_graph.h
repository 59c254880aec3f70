// Builds graphs for the planner's tests, and runs them with and without optimisation.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "op/attr_proto.h"
#include "op/observer.h"
#include "plan/session.h"
#include "support/ops.h"
#include "wire/writer.h"

namespace tailrace::test {

// Lists the ops that run while it exists.
class OpRecorder final : public Observer {
 public:
  explicit OpRecorder(bool wants_values = false) : wants_values_(wants_values) {
    AddObserver(*this);
  }
  ~OpRecorder() override { RemoveObserver(*this); }

  bool WantsValues() const override { return wants_values_; }
  void After(const OpEvent& event) override {
    ops.emplace_back(event.op);
    sizes.push_back(event.outputs.empty() ? 0 : event.outputs[0].size());
    for (const SourceNode& source : event.sources) sources.push_back(source.op);
  }

  std::vector<std::string> ops;
  // Of each op's first output.
  std::vector<int64_t> sizes;
  std::vector<std::string> sources;

 private:
  bool wants_values_;
};

struct BodyNode {
  std::string name, op;
  std::vector<std::string> inputs;
  std::vector<Attr> attrs;
};

class TestGraph {
 public:
  Endpoint Op(std::string_view op, std::vector<Endpoint> inputs,
              const std::vector<Attr>& attrs = {}, std::vector<Node*> after = {}) {
    return {graph->Add({.name = Format("n{}", graph->size()),
                        .op = std::string(op),
                        .attrs = MakeAttrs(attrs),
                        .inputs = std::move(inputs),
                        .control_inputs = std::move(after)})};
  }
  Endpoint Const(const Tensor& value, std::vector<Node*> after = {}) {
    return Op("Const", {}, {{"value", value}, {"dtype", value.dtype()}}, std::move(after));
  }
  Endpoint Float(float value) { return Const(Tensor::Scalar(value)); }
  Endpoint Ints(std::span<const int64_t> values) { return Const(Tensor::Vector(values)); }
  Endpoint Ints(std::initializer_list<int64_t> values) {
    return Ints(std::span(values.begin(), values.size()));
  }
  Endpoint Random(const Shape& shape) { return Const(RandomTensor(shape, random)); }
  Endpoint Input(const Tensor& value) {
    values.push_back(value);
    return feeds.emplace_back(Op("Placeholder", {}, {{"dtype", value.dtype()}}));
  }
  Endpoint Input(const Shape& shape) { return Input(RandomTensor(shape, random)); }

  // Arguments are given by name, and results by what they return. These are called out0, out1...
  using Typed = std::vector<std::pair<std::string, DType>>;
  void AddFunction(const std::string& name, const Typed& arguments,
                   const std::vector<BodyNode>& nodes, const Typed& results) {
    std::string proto;
    wire::Writer function(proto);
    {
      wire::Writer signature(function, 1);
      signature.add_string(1, name);
      const auto declare = [&](int field, const std::string& arg_name, DType dtype) {
        wire::Writer arg(signature, field);
        arg.add_string(1, arg_name);
        arg.add_enum(3, static_cast<int>(dtype));
      };
      for (const auto& [arg_name, dtype] : arguments) declare(2, arg_name, dtype);
      for (size_t i = 0; i < results.size(); ++i) declare(3, Format("out{}", i), results[i].second);
    }
    for (const BodyNode& node : nodes) {
      std::string def;
      wire::Writer writer(def);
      writer.add_string(1, node.name);
      writer.add_string(2, node.op);
      for (const std::string& input : node.inputs) writer.add_string(3, input);
      AppendAttrMap(MakeAttrs(node.attrs), 5, def);
      function.add_bytes(3, def);
    }
    for (size_t i = 0; i < results.size(); ++i)
      wire::AddMapEntry(function, 4, Format("out{}", i), results[i].first);
    graph->library()->Add(std::make_shared<Function>(SharedBytes(proto)));
  }

  std::vector<Tensor> Run(const std::vector<Endpoint>& fetches,
                          const std::vector<Node*>& targets = {}) {
    std::vector<Tensor> results(fetches.size());
    session->Run({feeds, fetches, targets}, values, results);
    return results;
  }

  // Every node's outputs, with each op run eagerly on its own.
  using Values = std::vector<std::vector<Tensor>>;
  Values RunEagerly() {
    Values results;
    for (int id = 0; id < graph->size(); ++id)
      results.push_back(RunEagerly(*graph->node(id), results));
    return results;
  }
  std::vector<Tensor> RunEagerly(const Node& node, const Values& earlier) {
    for (size_t i = 0; i < feeds.size(); ++i) {
      if (feeds[i].node == &node) return {values[i]};
    }
    std::vector<Tensor> inputs;
    for (Endpoint input : node.inputs) inputs.push_back(earlier[input.node->id][input.index]);
    return RunOp(node.op, inputs, node.attrs.entries());
  }

  // The ops that the optimised plan runs, after checking its results against eager execution.
  std::vector<std::string> CheckedOps(const std::vector<Endpoint>& fetches) {
    const Values expected = RunEagerly();
    const OpRecorder recorder;
    const std::vector<Tensor> results = Run(fetches);
    for (size_t i = 0; i < fetches.size(); ++i) {
      EXPECT_TRUE(IsClose(results[i], expected[fetches[i].node->id][fetches[i].index], 1e-4))
          << ToString(fetches[i]);
    }
    return recorder.ops;
  }

  std::mt19937 random{7};
  Ref<Graph> graph = MakeRef<Graph>();
  Ref<Session> session = MakeRef<Session>(graph);
  std::vector<Endpoint> feeds;
  std::vector<Tensor> values;
};

}  // namespace tailrace::test
