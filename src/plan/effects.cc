#include "plan/effects.h"

#include <algorithm>
#include <map>

#include "graph/function_body.h"
#include "graph/reach.h"

namespace tailrace {
namespace {

bool OnlyReadsVariables(const OpSchema& op) {
  for (std::string_view reader :
       {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VarIsInitializedOp",
        "IsVariableInitialized", "VariableShape", "DisableCopyOnRead"}) {
    if (op.name == reader) return true;
  }
  // RefSwitch, RefEnter and the like only pass a reference on.
  return op.name.starts_with("Ref");
}

bool TakesReference(const OpSchema& op) {
  return std::any_of(op.inputs.begin(), op.inputs.end(),
                     [](const ArgSchema& arg) { return arg.is_ref; });
}

}  // namespace

bool HasEffects(const OpSchema& op) {
  return (op.has(kStateful) || op.has(kWritesFiles) || TakesReference(op) || op.name == "Abort") &&
         !OnlyReadsVariables(op) && !NamesVariable(op);
}

bool MayWriteVariables(const OpSchema& op) {
  for (std::string_view other_resource :
       {"LookupTable", "InitializeTable", "TensorArray", "Queue"}) {
    if (op.name.starts_with(other_resource)) return false;
  }
  const bool takes_handle =
      std::any_of(op.inputs.begin(), op.inputs.end(),
                  [](const ArgSchema& arg) { return arg.is_ref || arg.dtype == DType::kResource; });
  return takes_handle && HasEffects(op);
}

bool NamesVariable(const OpSchema& op) {
  return op.name == "VarHandleOp" || op.name == "VariableV2" || op.name == "Variable";
}

FunctionAnalysis::Summary& FunctionAnalysis::Summarize(const FunctionAttr& function) {
  if (const auto found = summaries_.find(function.name); found != summaries_.end())
    return found->second;
  Summary summary;
  try {
    const FunctionBody body = InstantiateFunction(function, library_);
    for (int id = 0; id < body.graph->size(); ++id) {
      const Node& node = *body.graph->node(id);
      for (FunctionAttr& callee : CalledFunctions(node))
        summary.callees.push_back(std::move(callee));
      if (!node.schema || node.function) continue;
      summary.effects.writes_variables |= MayWriteVariables(*node.schema);
      summary.effects.names_variables |= NamesVariable(*node.schema);
    }
    for (size_t i = 0; i < std::min(body.arguments.size(), body.results.size()); ++i) {
      const Node* source = body.results[i].node;
      while (source->op == "Identity") source = source->inputs[0].node;
      summary.unchanged_arguments.push_back(source == body.arguments[i]);
    }
    // Another call could give other attributes, and with them other callees or arguments.
    const std::vector<AttrSchema>& attrs = library_->Get(function.name)->signature().attrs;
    if (std::any_of(attrs.begin(), attrs.end(),
                    [](const AttrSchema& attr) { return attr.kind != AttrKind::kType; })) {
      summary = {.effects = {true, true}};
    }
  } catch (const Error&) {
    // A call reports the fault. Until then, the function may still be added to the library.
    summary = {.effects = {true, true}};
  }
  return summaries_.emplace(function.name, std::move(summary)).first->second;
}

FunctionEffects FunctionAnalysis::EffectsOf(const FunctionAttr& function) {
  const Lock lock(mutex_);
  Summary& root = Summarize(function);
  // Completes every function on the way too, or a chain of calls would take quadratic time.
  std::map<Summary*, std::vector<Summary*>> callers;
  std::vector<Summary*> reached{&root};
  for (size_t i = 0; i < reached.size(); ++i) {
    Summary* caller = reached[i];
    if (std::exchange(caller->is_complete, true)) continue;
    for (const FunctionAttr& callee : caller->callees) {
      reached.push_back(&Summarize(callee));
      callers[reached.back()].push_back(caller);
    }
  }
  for (const auto effect :
       {&FunctionEffects::writes_variables, &FunctionEffects::names_variables}) {
    std::vector<Summary*> pending;
    for (const auto& [callee, unused] : callers) {
      if (callee->effects.*effect) pending.push_back(callee);
    }
    while (!pending.empty()) {
      const auto found = callers.find(pending.back());
      pending.pop_back();
      if (found == callers.end()) continue;
      for (Summary* caller : found->second) {
        if (!std::exchange(caller->effects.*effect, true)) pending.push_back(caller);
      }
    }
  }
  return root.effects;
}

std::vector<bool> FunctionAnalysis::UnchangedArguments(const FunctionAttr& function) {
  const Lock lock(mutex_);
  return Summarize(function).unchanged_arguments;
}

}  // namespace tailrace
