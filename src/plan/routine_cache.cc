#include "plan/routine_cache.h"

#include "graph/function_body.h"
#include "plan/lower.h"

namespace tailrace {
namespace {

// Binding smaller constants would give a recursive function a routine for each counter value.
constexpr int64_t kSmallestBoundTensor = 16;

bool SameBinding(const Tensor& a, const Tensor& b) {
  if (!a.is_allocated() || !b.is_allocated()) return a.is_allocated() == b.is_allocated();
  if (a.dtype() == DType::kResource) return Identical(a, b);
  return a.bytes() == b.bytes() && a.dtype() == b.dtype() && a.shape() == b.shape();
}

}  // namespace

const Callable& RoutineCache::Find(const FunctionAttr& function, std::vector<Tensor> bound) {
  while (!bound.empty() && !bound.back().is_allocated()) bound.pop_back();
  const Lock lock(mutex_);
  for (auto [it, end] = entries_.equal_range(function.name); it != end; ++it) {
    const Entry& entry = it->second;
    if (entry.function == function && std::equal(bound.begin(), bound.end(), entry.bound.begin(),
                                                 entry.bound.end(), SameBinding)) {
      return *entry.routine;
    }
  }
  Entry& entry = entries_.emplace(function.name, Entry{function, std::move(bound)})->second;
  entry.routine = std::make_unique<Routine>(
      *this, Routine::Use::kFunction, function.name,
      [this, &entry](Lowering lowering) { return LowerFunction(entry, lowering); });
  return *entry.routine;
}

Flow RoutineCache::LowerFunction(const FunctionAttr& function, Lowering lowering) const {
  const FunctionBody body = InstantiateFunction(function, library_);
  std::vector<Endpoint> feeds;
  for (Node* argument : body.arguments) feeds.push_back({argument});
  return Lower(*body.graph, {feeds, body.results, body.effects}, lowering, function.name);
}

Flow RoutineCache::LowerFunction(const Entry& entry, Lowering lowering) const {
  Flow flow = LowerFunction(entry.function, lowering);
  for (size_t i = 0; i < std::min(entry.bound.size(), flow.arguments.size()); ++i) {
    const DType dtype = flow.dtype(flow.arguments[i]);
    if (!entry.bound[i].is_allocated() || entry.bound[i].dtype() != dtype) continue;
    // Its readers get the constant, and what a call passes goes to a value that nothing reads.
    flow.values[flow.arguments[i]] = entry.bound[i];
    flow.arguments[i] = flow.AddValue(dtype);
  }
  return flow;
}

std::vector<Tensor> RoutineCache::ConstantArguments(const Flow& flow, const Instruction& call) {
  const Attrs& attrs = call.attrs();
  const bool is_loop = call.Is("While") || call.Is("StatelessWhile");
  const bool is_branch =
      call.Is("If") || call.Is("StatelessIf") || call.Is("Case") || call.Is("StatelessCase");
  if (!is_loop && !is_branch && !call.Is("PartitionedCall") && !call.Is("StatefulPartitionedCall"))
    return {};

  std::vector<Tensor> bound;
  for (ValueId id : std::span(call.inputs).subspan(is_branch ? 1 : 0)) {
    const Tensor* value = flow.constant(id);
    const bool is_worth_binding =
        value && (value->dtype() == DType::kResource || value->size() >= kSmallestBoundTensor);
    bound.push_back(is_worth_binding ? *value : Tensor());
  }
  if (is_loop) {
    const std::vector<bool> unchanged = analysis_.UnchangedArguments(attrs.Function("body"));
    for (size_t i = 0; i < bound.size(); ++i) {
      if (i >= unchanged.size() || !unchanged[i]) bound[i] = Tensor();
    }
  }
  return bound;
}

void RoutineCache::LinkCalls(Flow& flow) {
  for (Instruction& instruction : flow.instructions) {
    const std::vector<FunctionAttr> functions = CalledFunctions(instruction);
    if (functions.empty()) continue;
    const std::vector<Tensor> bound = ConstantArguments(flow, instruction);
    instruction.routines = std::make_shared<CalledRoutines>();
    for (const FunctionAttr& function : functions)
      instruction.routines->Add(function, Find(function, bound));
  }
}

}  // namespace tailrace
