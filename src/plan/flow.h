// The planner's form of a graph: a list of instructions in the order that they run, with calls
// inlined. The order stands in for control edges, so no pass may move an effect.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/small_vector.h"
#include "op/bound_op.h"
#include "op/environment.h"
#include "op/observer.h"
#include "op/schema.h"

namespace tailrace {

struct Watch;

// A watched flow is for an observer that wants values: see watch.h.
enum class Lowering { kPlain, kWatched };

using ValueId = int32_t;
using ValueIds = SmallVector<ValueId, 4>;
inline constexpr ValueId kNoValue = -1;

// TF1 control flow is carried out by the executor, not by kernels.
enum class Role : uint8_t {
  kKernel,
  kSwitch,
  kMerge,
  // Enter, Exit and NextIteration.
  kForward,
  kLoopBegin,
  // Moves its inputs to its outputs, and jumps back if there were any. Its guards are the loop's
  // invariants, which must live until then.
  kLoopEnd,
};

// The functions that one instruction calls.
class CalledRoutines final : public FunctionSource {
 public:
  void Add(FunctionAttr function, const Callable& routine) {
    routines_.emplace_back(std::move(function), &routine);
  }
  // For a routine that only this instruction calls.
  void Add(FunctionAttr function, std::shared_ptr<const Callable> routine) {
    Add(std::move(function), *owned_.emplace_back(std::move(routine)));
  }
  const Callable& Find(const FunctionAttr& function) override;

 private:
  std::vector<std::pair<FunctionAttr, const Callable*>> routines_;
  std::vector<std::shared_ptr<const Callable>> owned_;
};

struct Instruction {
  // Null for a loop's markers.
  std::shared_ptr<const BoundOp> op;
  ValueIds inputs;
  ValueIds outputs;
  std::shared_ptr<const std::vector<SourceNode>> sources;
  Role role = Role::kKernel;
  // It runs even if nothing reads its outputs.
  bool is_kept = false;
  // Every shape is known and checked, so a run needs no shape function.
  bool is_static = false;

  // Downstream of a Switch or inside a loop: it is skipped when an input or guard has no value.
  // Passes leave such instructions alone.
  bool is_conditional = false;
  ValueIds guards;
  // If set, a value that exists only when the instruction ran, for others' guards.
  ValueId done = kNoValue;

  std::shared_ptr<CalledRoutines> routines;
  // Its place in a watched flow's graph.
  int watched_node = -1;

  bool Is(std::string_view op_name) const { return op && op->schema().name == op_name; }
  bool Has(OpFlag flag) const { return op && op->schema().has(flag); }
  const Attrs& attrs() const { return op->attrs(); }
  // "node 'dense/MatMul' (MatMul)".
  std::string Describe() const;
};

struct Flow {
  // A constant is allocated. Any other value has its dtype and what is known of its shape.
  std::vector<Tensor> values;
  std::vector<Instruction> instructions;
  std::vector<ValueId> arguments;
  std::vector<ValueId> results;
  // Null unless it is watched. Copies of the flow share it.
  std::shared_ptr<Watch> watch;

  ValueId AddValue(DType dtype);
  ValueId AddConstant(Tensor value);
  // Null unless it is a constant.
  const Tensor* constant(ValueId id) const {
    return values[id].is_allocated() ? &values[id] : nullptr;
  }
  const Shape& shape(ValueId id) const { return values[id].shape(); }
  DType dtype(ValueId id) const { return values[id].dtype(); }

  // Sets the outputs' shapes and is_static. A failure is left for the run to report, in its turn.
  void InferShapes(Instruction& instruction);
  // Runs it now, and makes its outputs constants. Returns false, changing nothing, if it fails.
  bool Evaluate(const Instruction& instruction, ResourceTable* resources = nullptr);

  // Empties an instruction whose outputs have become constants.
  void Settle(Instruction& instruction);

  // Drops the instructions and constants that nothing needs.
  void Prune();
};

// Binds one of Tailrace's registered ops.
std::shared_ptr<const BoundOp> BindOp(std::string_view name, const std::vector<Attr>& attrs);

}  // namespace tailrace
