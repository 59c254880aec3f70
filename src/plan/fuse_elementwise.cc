#include "plan/fuse_elementwise.h"

#include <algorithm>

#include "kernels/math/fused_elementwise.h"
#include "plan/rewriter.h"

namespace tailrace {
namespace {

// Bounds the inputs and intermediates that share the cache.
constexpr size_t kMaxSteps = 24;

// The name of the step that does what the instruction does. Empty if there is none.
std::string_view StepOf(const Flow& flow, const Instruction& instruction) {
  if (!instruction.is_static || instruction.is_kept || instruction.outputs.size() != 1 ||
      flow.dtype(instruction.outputs[0]) != DType::kFloat32) {
    return {};
  }
  std::string_view op = instruction.op->schema().name;
  if (op == "BiasAdd" && instruction.attrs().String("data_format") == "NHWC") op = "AddV2";
  if (!IsElementwiseStep(op)) op = ActivationOf(instruction) ? "_Activation" : "";
  const Shape& shape = flow.shape(instruction.outputs[0]);
  const bool fits =
      std::all_of(instruction.inputs.begin(), instruction.inputs.end(),
                  [&](ValueId id) { return !op.empty() && RepeatsWhole(flow.shape(id), shape); });
  return fits ? op : "";
}

// Places of instructions, in order. Only the last one's output is read outside the group.
using Group = std::vector<int>;

std::vector<Group> FindGroups(const Flow& flow) {
  // For each value, the group that holds all of its readers.
  constexpr int kUnread = -1, kNoGroup = -2;
  std::vector<int> readers(flow.values.size(), kUnread);
  for (ValueId id : flow.results) readers[id] = kNoGroup;
  std::vector<Group> groups;
  for (int i = static_cast<int>(flow.instructions.size()) - 1; i >= 0; --i) {
    const Instruction& instruction = flow.instructions[i];
    int group = kNoGroup;
    if (!StepOf(flow, instruction).empty()) {
      group = readers[instruction.outputs[0]];
      if (group < 0 || groups[group].size() == kMaxSteps ||
          flow.shape(instruction.outputs[0]) !=
              flow.shape(flow.instructions[groups[group].back()].outputs[0])) {
        group = static_cast<int>(groups.size());
        groups.emplace_back();
      }
      groups[group].insert(groups[group].begin(), i);
    }
    for (ValueId id : instruction.inputs)
      readers[id] = readers[id] == kUnread || readers[id] == group ? group : kNoGroup;
    for (ValueId id : instruction.guards) readers[id] = kNoGroup;
  }
  return groups;
}

Instruction Merge(const Flow& flow, const Group& group) {
  ValueIds inputs, results;
  const auto place = [](const ValueIds& ids, ValueId id) -> int64_t {
    return std::find(ids.begin(), ids.end(), id) - ids.begin();
  };
  for (int i : group) {
    for (ValueId id : flow.instructions[i].inputs) {
      if (place(results, id) == results.size() && place(inputs, id) == inputs.size())
        inputs.push_back(id);
    }
    results.push_back(flow.instructions[i].outputs[0]);
  }
  ValueIds operands = inputs;
  operands.append(results);

  std::vector<std::string> ops;
  std::vector<int64_t> firsts, seconds, activations;
  std::vector<float> alphas;
  auto sources = std::make_shared<std::vector<SourceNode>>();
  for (int i : group) {
    const Instruction& step = flow.instructions[i];
    const simd::Activation activation = ActivationOf(step).value_or(simd::Activation());
    ops.emplace_back(StepOf(flow, step));
    firsts.push_back(place(operands, step.inputs[0]));
    seconds.push_back(place(operands, step.inputs.back()));
    activations.push_back(static_cast<int>(activation.kind));
    alphas.push_back(activation.alpha);
    sources->insert(sources->end(), step.sources->begin(), step.sources->end());
  }
  return {.op = BindOp("_Elementwise", {{"N", static_cast<int64_t>(inputs.size())},
                                        {"ops", ops},
                                        {"firsts", firsts},
                                        {"seconds", seconds},
                                        {"activations", activations},
                                        {"alphas", alphas}}),
          .inputs = inputs,
          .outputs = {results.back()},
          .sources = std::move(sources)};
}

}  // namespace

void FuseElementwise(Flow& flow) {
  for (ValueId id : flow.arguments) {
    if (!flow.shape(id).is_known()) return;
  }
  for (const Group& group : FindGroups(flow)) {
    if (group.size() < 2) continue;
    Instruction merged = Merge(flow, group);
    flow.InferShapes(merged);
    flow.instructions[group.back()] = std::move(merged);
  }
  flow.Prune();
}

}  // namespace tailrace
