#include "fuzz/mutators/calls.h"

#include <algorithm>
#include <optional>

#include "fuzz/mutators/values.h"
#include "fuzz/targets/graphs.h"
#include "fuzz/targets/targets.h"
#include "graph/shape_inference.h"
#include "kernels/registry.h"
#include "op/bound_op.h"

namespace tailrace::fuzz {
namespace {

constexpr int kMostTries = 16;

bool IsHandle(DType dtype) { return IsRef(dtype) || kObjectTypes.contains(dtype); }

bool TakesHandle(const OpSchema& op) {
  return std::any_of(op.inputs.begin(), op.inputs.end(),
                     [](const ArgSchema& input) { return input.is_ref || IsHandle(input.dtype); });
}

class CallMaker {
 public:
  CallMaker(Graph& graph, Random& random) : graph_(graph), random_(random), inference_(graph) {
    for (int id = 0; id < graph.size(); ++id) {
      Node* node = graph.node(id);
      for (int i = 0; i < node->output_types.size(); ++i) outputs_.push_back({node, i});
    }
  }

  void Add() {
    const bool has_handle = std::any_of(outputs_.begin(), outputs_.end(),
                                        [](Endpoint output) { return IsHandle(output.dtype()); });
    const bool wants_handle = has_handle && !random_.OneIn(4);
    const OpSchema* op = &PickOp(random_);
    while (TakesHandle(*op) != wants_handle) op = &PickOp(random_);
    for (int i = 0; i < kMostTries && !op_; ++i) Attempt([&] { op_.emplace(*op, MakeAttrs(*op)); });
    TR_REQUIRE(op_, "no attributes suit {}", op->name);

    const std::vector<DType> types = op->InputTypes(op_->attrs());
    for (DType dtype : types) {
      inputs_.push_back(
          Tensor::Unallocated(IsRef(dtype) ? DType::kResource : dtype, Shape::Unknown()));
    }
    Node node = {.op = op->name, .attrs = op_->attrs()};
    for (size_t i = 0; i < types.size(); ++i)
      node.inputs.push_back(MakeInput(types[i], inputs_[i]));
    AddNode(std::move(node));
  }

 private:
  Attrs MakeAttrs(const OpSchema& op) {
    Attrs attrs;
    for (const AttrSchema& attr : op.attrs) {
      if (attr.default_value.kind() == AttrKind::kNone || random_.OneIn(3)) {
        attrs.Set(attr.name, OrdinaryAttr(attr, random_));
      }
    }
    return attrs;
  }

  // The inputs that have not been chosen yet have unknown shapes.
  bool AreAccepted() {
    std::vector<Tensor*> inputs;
    for (Tensor& input : inputs_) inputs.push_back(&input);
    std::vector<Tensor> outputs(op_->output_types().size());
    return Attempt([&] { op_->InferShapes(inputs, outputs); });
  }

  Shape MakeShape() {
    if (random_.OneIn(4) && last_shape_.is_known()) return last_shape_;
    Shape shape;
    for (int rank = random_.Pick({0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5}); rank > 0; --rank) {
      shape.Append(random_.OneIn(2) ? usual_dim_ : 1 + random_.Below(4));
    }
    return shape;
  }

  Endpoint MakeInput(DType dtype, Tensor& input) {
    std::vector<Endpoint> matches = outputs_;
    std::erase_if(matches, [&](Endpoint output) { return output.dtype() != dtype; });
    if (!matches.empty() && (IsHandle(dtype) || &input == inputs_.data() || random_.OneIn(3))) {
      const Endpoint output = random_.OneIn(2) ? matches.back() : random_.Pick(matches);
      if (IsHandle(dtype)) return output;
      input.Describe(last_shape_ = inference_.ShapeOf(output));
      if (AreAccepted()) return output;
    }
    for (int i = 0; i == 0 || (i < kMostTries && !AreAccepted()); ++i) {
      input = OrdinaryTensor(dtype, MakeShape(), random_);
    }
    last_shape_ = input.shape();
    const bool is_fed = random_.OneIn(2);
    Node node = {.op = is_fed ? "Placeholder" : "Const"};
    node.attrs.Set("dtype", dtype).Set(is_fed ? kFedAttr : "value", input);
    return {AddNode(std::move(node))};
  }

  Node* AddNode(Node node) {
    node.name = Format("n{}", graph_.size());
    return graph_.Add(std::move(node));
  }

  Graph& graph_;
  Random& random_;
  ShapeInference inference_;
  std::vector<Endpoint> outputs_;
  const int64_t usual_dim_ = 2 + random_.Below(2);
  Shape last_shape_;
  std::optional<BoundOp> op_;
  std::vector<Tensor> inputs_;
};

}  // namespace

const OpSchema& PickOp(Random& random) {
  static const std::vector<const OpSchema*> ops = [] {
    std::vector<const OpSchema*> all = AllOps();
    std::erase_if(
        all, [](const OpSchema* op) { return LeavesTheProcess(*op) || op->name.starts_with('_'); });
    return all;
  }();
  return *random.Pick(ops);
}

void AddCall(Graph& graph, Random& random) { CallMaker(graph, random).Add(); }

}  // namespace tailrace::fuzz
