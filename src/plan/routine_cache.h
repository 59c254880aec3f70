#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "op/packed_weights.h"
#include "op/resource_table.h"
#include "plan/effects.h"
#include "plan/routine.h"

namespace tailrace {

// The routines of a library's functions, and what their plans share. There is one for each session
// and eager context. Safe to use from many threads.
class RoutineCache final : public FunctionSource {
 public:
  RoutineCache(std::shared_ptr<FunctionLibrary> library, ResourceTable& resources)
      : library_(library), resources_(resources), analysis_(std::move(library)) {}

  const Callable& Find(const FunctionAttr& function) override { return Find(function, {}); }

  // A routine that takes the allocated tensors in `bound` as constants, whatever a call passes in
  // those positions. It lives as long as the cache.
  const Callable& Find(const FunctionAttr& function, std::vector<Tensor> bound);

  // Gives each instruction that calls functions its routines. They are bound to the variables and
  // weights that the instruction always passes, so that a loop's body can fold and pack them.
  void LinkCalls(Flow& flow);

  Flow LowerFunction(const FunctionAttr& function, Lowering lowering = Lowering::kPlain) const;

  ResourceTable& resources() { return resources_; }
  FunctionAnalysis& analysis() { return analysis_; }
  PackedWeightIndex& packed_index() { return packed_index_; }

 private:
  struct Entry {
    FunctionAttr function;
    std::vector<Tensor> bound;
    std::unique_ptr<Routine> routine;
  };

  std::vector<Tensor> ConstantArguments(const Flow& flow, const Instruction& call);
  Flow LowerFunction(const Entry& entry, Lowering lowering) const;

  const std::shared_ptr<FunctionLibrary> library_;
  ResourceTable& resources_;
  FunctionAnalysis analysis_;
  PackedWeightIndex packed_index_;
  Mutex mutex_;
  std::unordered_multimap<std::string, Entry> entries_;
};

}  // namespace tailrace
