#include "plan/flow.h"

#include "graph/graph.h"
#include "kernels/registry.h"
#include "plan/watch.h"

namespace tailrace {
namespace {

SmallVector<Tensor*, 8> InputsOf(Flow& flow, const Instruction& instruction) {
  SmallVector<Tensor*, 8> inputs;
  for (ValueId id : instruction.inputs) inputs.push_back(&flow.values[id]);
  return inputs;
}

}  // namespace

const Callable& CalledRoutines::Find(const FunctionAttr& function) {
  for (const auto& [name, routine] : routines_) {
    if (name == function) return *routine;
  }
  Fail(Code::kNotFound, "the function {} is not defined", Quote(function.name));
}

std::string Instruction::Describe() const {
  // In a fused instruction the first node takes the input, so it is the one that can object to it.
  const SourceNode& node = sources->front();
  return DescribeNode(node.name, node.op);
}

ValueId Flow::AddValue(DType dtype) {
  return AddConstant(Tensor::Unallocated(dtype, Shape::Unknown()));
}

ValueId Flow::AddConstant(Tensor value) {
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size() - 1);
}

void Flow::InferShapes(Instruction& instruction) {
  instruction.is_static = false;
  if (instruction.is_conditional) return;
  std::vector<Tensor> outputs(instruction.outputs.size());
  bool is_static = false;
  try {
    is_static = instruction.op->InferShapes(InputsOf(*this, instruction), outputs);
    for (const Tensor& output : outputs) is_static &= output.shape().num_elements() >= 0;
  } catch (const Error&) {
    return;
  }
  for (ValueId id : instruction.inputs) is_static &= shape(id).is_known();
  for (size_t i = 0; i < outputs.size(); ++i)
    values[instruction.outputs[i]] = std::move(outputs[i]);
  instruction.is_static = is_static;
}

bool Flow::Evaluate(const Instruction& instruction, ResourceTable* resources) {
  std::vector<Tensor> outputs(instruction.outputs.size());
  try {
    instruction.op->Execute(InputsOf(*this, instruction), outputs,
                            {.node_name = instruction.sources->back().name},
                            {.resources = resources});
  } catch (const Error&) {
    return false;
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    values[instruction.outputs[i]] = std::move(outputs[i]);
  return true;
}

void Flow::Settle(Instruction& instruction) {
  if (watch)
    watch->settled.push_back({instruction.watched_node, instruction.inputs, instruction.outputs});
  instruction = {};
}

void Flow::Prune() {
  std::vector<bool> is_needed(values.size());
  for (ValueId id : results) is_needed[id] = true;
  std::vector<Instruction> needed;
  for (auto it = instructions.rbegin(); it != instructions.rend(); ++it) {
    const bool is_read = (it->done != kNoValue && is_needed[it->done]) ||
                         std::any_of(it->outputs.begin(), it->outputs.end(),
                                     [&](ValueId id) { return is_needed[id]; });
    if (!is_read && !it->is_kept) continue;
    for (ValueId id : it->inputs) is_needed[id] = true;
    for (ValueId id : it->guards) is_needed[id] = true;
    needed.push_back(std::move(*it));
  }
  std::reverse(needed.begin(), needed.end());
  instructions = std::move(needed);
  // Every run of a watched flow reports its constants.
  for (size_t id = 0; id < values.size() && !watch; ++id) {
    if (!is_needed[id]) values[id].Deallocate();
  }
}

std::shared_ptr<const BoundOp> BindOp(std::string_view name, const std::vector<Attr>& attrs) {
  Attrs values;
  for (const Attr& attr : attrs) values.Set(attr.name, attr.value);
  return std::make_shared<BoundOp>(GetOp(name), std::move(values));
}

}  // namespace tailrace
