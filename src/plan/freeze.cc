#include "plan/freeze.h"

#include <map>

#include "graph/reach.h"
#include "op/resource_table.h"

namespace tailrace {
namespace {

Variable* VariableAt(const Flow& flow, ValueId id) {
  const Tensor* handle = flow.constant(id);
  if (!handle || handle->dtype() != DType::kResource || handle->size() != 1) return nullptr;
  return dynamic_cast<Variable*>(handle->data<ObjectRef>()->get());
}

void ResolveHandles(Flow& flow, ResourceTable& resources) {
  for (Instruction& instruction : flow.instructions) {
    if (!instruction.is_conditional && NamesVariable(instruction.op->schema()) &&
        instruction.attrs().String("shared_name") != ResourceTable::kAnonymousName &&
        flow.Evaluate(instruction, &resources)) {
      flow.Settle(instruction);
    }
  }
  std::erase_if(flow.instructions, [](const Instruction& instruction) {
    return instruction.role == Role::kKernel && !instruction.op;
  });
}

// Adds the variables that the flow may write. Returns false if that could be any of them.
bool FindWritten(const Flow& flow, FunctionAnalysis& analysis, std::set<const Variable*>& written) {
  for (const Instruction& instruction : flow.instructions) {
    if (!instruction.op || instruction.role != Role::kKernel) continue;
    bool writes = MayWriteVariables(instruction.op->schema());
    for (const FunctionAttr& function : CalledFunctions(instruction)) {
      const FunctionEffects effects = analysis.EffectsOf(function);
      if (effects.writes_variables && effects.names_variables) return false;
      writes |= effects.writes_variables;
    }
    for (ValueId id : instruction.inputs) {
      if (!writes || !kObjectTypes.contains(flow.dtype(id))) continue;
      // A list or an optional could hold any handle.
      const Tensor* handles = flow.constant(id);
      if (!handles || handles->size() != 1 || flow.dtype(id) != DType::kResource) return false;
      written.insert(VariableAt(flow, id));
    }
  }
  return true;
}

void GatherFromConstant(Flow& flow, Instruction& gather, Tensor params) {
  const Attrs& attrs = gather.attrs();
  const int64_t batch_dims = attrs.Int("batch_dims");
  gather.inputs = {flow.AddConstant(std::move(params)), gather.inputs[1],
                   flow.AddConstant(Tensor::Scalar(batch_dims))};
  gather.op = BindOp("GatherV2", {{"Tparams", attrs.Type("dtype")},
                                  {"Tindices", attrs.Type("Tindices")},
                                  {"Taxis", DType::kInt64},
                                  {"batch_dims", batch_dims}});
}

}  // namespace

std::vector<FunctionAttr> CalledFunctions(const Instruction& instruction) {
  if (!instruction.op) return {};
  return CalledFunctions(instruction.op->schema(), instruction.attrs());
}

bool MayWriteVariables(const Flow& flow, FunctionAnalysis& analysis) {
  std::set<const Variable*> written;
  return !FindWritten(flow, analysis, written) || !written.empty();
}

std::vector<FrozenVariable> FreezeVariables(Flow& flow, ResourceTable& resources,
                                            FunctionAnalysis& analysis,
                                            const std::set<const Variable*>& excluded) {
  ResolveHandles(flow, resources);
  const auto variable_read_by = [&](const Instruction& instruction) -> Variable* {
    const bool is_read =
        instruction.Is("ReadVariableOp") || (instruction.Is("ResourceGather") && !flow.watch &&
                                             instruction.attrs().Int("batch_dims") >= 0);
    return is_read && !instruction.is_conditional ? VariableAt(flow, instruction.inputs[0])
                                                  : nullptr;
  };
  std::set<const Variable*> changing = excluded;
  if (std::none_of(flow.instructions.begin(), flow.instructions.end(), variable_read_by) ||
      !FindWritten(flow, analysis, changing)) {
    return {};
  }

  std::vector<FrozenVariable> frozen;
  std::map<const Variable*, Tensor> values;
  for (Instruction& read : flow.instructions) {
    Variable* variable = variable_read_by(read);
    if (!variable || changing.contains(variable) || variable->dtype() != read.attrs().Type("dtype"))
      continue;
    const auto [entry, is_new] = values.try_emplace(variable);
    if (is_new) {
      frozen.push_back({Ref<Variable>::Share(variable)});
      entry->second = variable->Peek(&frozen.back().version);
    }
    if (!entry->second.is_allocated()) continue;
    if (read.Is("ResourceGather")) {
      GatherFromConstant(flow, read, entry->second);
    } else {
      flow.values[read.outputs[0]] = entry->second;
      flow.Settle(read);
    }
  }
  flow.Prune();
  return frozen;
}

}  // namespace tailrace
