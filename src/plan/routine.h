// A graph's signature or a function, with the plans made for it so far.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "plan/freeze.h"
#include "plan/fuse.h"
#include "plan/lanes.h"
#include "plan/plan.h"

namespace tailrace {

class RoutineCache;

// Safe to run from many threads. Nothing is planned until the first run.
class Routine final : public Callable {
 public:
  enum class Use {
    // Every new set of argument shapes gets a plan, and the least recently used one is dropped.
    kSignature,
    // Shapes may change on every call, as in a loop: after the first few, one plan serves the rest.
    kFunction,
    // Optimising would cost more than it saves.
    kOnce,
  };

  Routine(RoutineCache& cache, Use use, std::string name, std::function<Flow(Lowering)> lower)
      : cache_(cache), use_(use), name_(std::move(name)), lower_(std::move(lower)) {}

  void Call(std::span<Tensor> arguments, std::vector<Tensor>& results,
            const RunEnvironment& environment) const override;

 private:
  // The flow, optimised as far as is possible without the arguments' shapes.
  struct Program {
    Flow flow;
    std::vector<FrozenVariable> frozen;
    DerivedConstants derived;
    // Most recently used first.
    std::vector<std::shared_ptr<const Plan>> by_shapes;
    std::shared_ptr<const Plan> for_any_shapes;
  };

  // What a caller needs to repeat its last run without the lock.
  struct Runner {
    bool Serves(std::span<const Tensor> arguments, Lowering wanted) const;

    std::shared_ptr<const Plan> plan;
    Lowering lowering;
    std::vector<FrozenVariable> frozen;
    Workspace workspace;
  };

  void Equip(std::unique_ptr<Runner>& runner, std::span<const Tensor> arguments,
             Lowering lowering) const;
  void Run(std::span<Tensor> arguments, std::vector<Tensor>& results,
           const RunEnvironment& environment) const;
  std::shared_ptr<const Plan> PlanFor(std::span<const Tensor> arguments, Lowering lowering) const;
  Program& CurrentProgram(Lowering lowering) const;
  std::unique_ptr<Program> MakeProgram(Lowering lowering) const;
  void Freeze(Flow& flow, Program& program) const;
  std::shared_ptr<const Plan> Specialise(Program& program, std::span<const Tensor> arguments) const;

  RoutineCache& cache_;
  const Use use_;
  // The function's, or empty.
  const std::string name_;
  const std::function<Flow(Lowering)> lower_;

  mutable Mutex mutex_;
  mutable std::unique_ptr<Program> plain_;
  mutable std::unique_ptr<Program> watched_;
  // How often each variable has made a program stale.
  mutable std::map<const Variable*, int> changes_;
  // Those that found their lane taken.
  mutable std::vector<std::unique_ptr<Runner>> spare_runners_;
  mutable Lanes<Runner> runners_;
};

}  // namespace tailrace
