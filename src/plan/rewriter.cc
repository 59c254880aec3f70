#include "plan/rewriter.h"

namespace tailrace {

Rewriter::Rewriter(Flow& flow)
    : flow_(flow), producers_(flow.values.size(), -1), uses_(flow.values.size()) {
  for (const Instruction& instruction : flow.instructions) {
    for (ValueId id : instruction.inputs) ++uses_[id];
  }
  for (ValueId id : flow.results) ++uses_[id];
}

void Rewriter::Apply(Flow& flow, Rule rule) {
  Rewriter rewriter(flow);
  for (Instruction& root : flow.instructions) {
    const size_t first_emitted = rewriter.done_.size();
    const bool is_candidate = !root.is_conditional && !root.is_kept && !root.outputs.empty() &&
                              flow.dtype(root.outputs[0]) == DType::kFloat32;
    if (is_candidate && rule(rewriter, root)) {
      rewriter.Replace(root, first_emitted);
    } else {
      rewriter.Append(std::move(root));
    }
  }
  flow.instructions = std::move(rewriter.done_);
  flow.Prune();
}

void Rewriter::Append(Instruction instruction) {
  for (ValueId id : instruction.outputs) producers_[id] = static_cast<int>(done_.size());
  done_.push_back(std::move(instruction));
}

void Rewriter::Replace(const Instruction& root, size_t first_emitted) {
  std::vector<int> absorbed;
  for (std::vector<ValueId> unread(root.inputs.begin(), root.inputs.end()); !unread.empty();) {
    const ValueId id = unread.back();
    unread.pop_back();
    const Instruction* producer = --uses_[id] == 0 ? AnyProducer(id) : nullptr;
    if (!producer || std::any_of(producer->outputs.begin(), producer->outputs.end(),
                                 [&](ValueId output) { return IsUsed(output); }))
      continue;
    absorbed.push_back(producers_[id]);
    unread.insert(unread.end(), producer->inputs.begin(), producer->inputs.end());
  }
  std::sort(absorbed.begin(), absorbed.end());
  auto sources = std::make_shared<std::vector<SourceNode>>();
  for (int index : absorbed) {
    // A view emitted beside a fused op shares that op's sources.
    const Instruction instruction = std::exchange(done_[index], {});
    const bool is_repeat =
        !sources->empty() && sources->back().name == instruction.sources->back().name;
    if (!is_repeat)
      sources->insert(sources->end(), instruction.sources->begin(), instruction.sources->end());
  }
  sources->insert(sources->end(), root.sources->begin(), root.sources->end());
  for (size_t i = first_emitted; i < done_.size(); ++i) done_[i].sources = sources;
}

const Instruction* Rewriter::AnyProducer(ValueId id) const {
  if (producers_[id] < 0) return nullptr;
  const Instruction& producer = done_[producers_[id]];
  const bool is_plain =
      producer.op && !producer.is_conditional && !producer.is_kept && !producer.Has(kStateful);
  return is_plain ? &producer : nullptr;
}

const Instruction* Rewriter::Producer(ValueId id) const {
  const Instruction* producer = AnyProducer(id);
  return producer && producer->outputs.size() == 1 ? producer : nullptr;
}

const Instruction* Rewriter::Producer(ValueId id, std::string_view op) const {
  const Instruction* producer = Producer(id);
  return producer && producer->Is(op) ? producer : nullptr;
}

const Instruction* Rewriter::SoleProducer(ValueId id) const {
  return uses_[id] == 1 ? Producer(id) : nullptr;
}

std::optional<float> Rewriter::ScalarFor(ValueId id, ValueId like) const {
  const Tensor* value = constant(id);
  if (!value || value->dtype() != DType::kFloat32 || value->size() != 1 ||
      value->rank() > std::max(shape(like).rank(), 0)) {
    return std::nullopt;
  }
  return value->scalar<float>();
}

ValueId Rewriter::AddValue() {
  return AddConstant(Tensor::Unallocated(DType::kFloat32, Shape::Unknown()));
}

ValueId Rewriter::AddConstant(Tensor value) {
  producers_.push_back(-1);
  uses_.push_back(0);
  return flow_.AddConstant(std::move(value));
}

void Rewriter::Emit(std::shared_ptr<const BoundOp> op, const ValueIds& inputs, ValueId output) {
  Instruction instruction{.op = std::move(op), .inputs = inputs, .outputs = {output}};
  for (ValueId id : inputs) ++uses_[id];
  flow_.InferShapes(instruction);
  Append(std::move(instruction));
}

void Rewriter::EmitReshape(ValueId input, const Shape& shape, ValueId output) {
  const ValueId dims = AddConstant(Tensor::Vector(shape.dims()));
  Emit(BindReshape(DType::kFloat32), {input, dims}, output);
}

std::shared_ptr<const BoundOp> BindReshape(DType dtype) {
  return BindOp("Reshape", {{"T", dtype}, {"Tshape", DType::kInt64}});
}

bool IsAdd(const Instruction* instruction) {
  return instruction && (instruction->Is("AddV2") || instruction->Is("Add"));
}

}  // namespace tailrace
