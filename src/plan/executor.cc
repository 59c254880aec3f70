// Runs a plan's steps. In TF1 control flow, a slot with no tensor is what TensorFlow calls dead.

#include "plan/plan.h"
#include "plan/watched_run.h"

namespace tailrace {

void Plan::Run(std::span<Tensor> arguments, std::span<Tensor> results, Workspace& workspace,
               const RunEnvironment& environment) const {
  if (workspace.plan_serial != serial_) SetUp(workspace);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const int slot = slot_of_[flow_.arguments[i]];
    if (slot != kNoSlot) workspace.slots[slot] = std::move(arguments[i]);
    arguments[i].Deallocate();
  }
  if (!environment.observer) [[likely]] {
    RunSteps<false>(workspace, environment, nullptr);
    CopyResults(workspace, results);
  } else if (!flow_.watch) {
    RunSteps<true>(workspace, environment, nullptr);
    CopyResults(workspace, results);
  } else {
    WatchedRun watched(*this, workspace, environment);
    watched.ReportSettled();
    RunSteps<true>(workspace, environment, &watched);
    CopyResults(workspace, results);
    watched.ReportResults(results);
  }
  for (int slot : final_releases_) workspace.slots[slot].Deallocate();
}

void Plan::CopyResults(const Workspace& workspace, std::span<Tensor> results) const {
  for (size_t i = 0; i < results.size(); ++i) {
    const ValueId id = flow_.results[i];
    results[i] = slot_of_[id] == kNoSlot ? flow_.values[id] : workspace.slots[slot_of_[id]];
    TR_REQUIRE(results[i].is_allocated(),
               "result {} has no value: it is on a branch that was not taken", i);
  }
}

template <bool kObserved>
void Plan::RunSteps(Workspace& workspace, const RunEnvironment& environment,
                    WatchedRun* watched) const {
  const Step* step = steps_.data();
  const Step* const end = step + steps_.size();
  try {
    while (step != end) {
      const Instruction& instruction = *step->instruction;
      if (!instruction.is_conditional) [[likely]] {
        RunKernel<kObserved>(*step, workspace, environment, watched);
      } else if (IsLive(*step, workspace)) {
        if (instruction.role == Role::kKernel) {
          RunKernel<kObserved>(*step, workspace, environment, watched);
        } else {
          const bool repeats = Route(*step, workspace);
          if (kObserved && watched) watched->AfterStep(*step);
          if (repeats) {
            environment.cancellation.Check();
            step = &steps_[step->loop_start];
            continue;
          }
        }
        if (instruction.done != kNoValue) {
          workspace.slots[slot_of_[instruction.done]] =
              Tensor::Over(DType::kBool, {0}, nullptr, nullptr);
        }
      }
      for (int slot : step->releases) workspace.slots[slot].Deallocate();
      ++step;
    }
  } catch (...) {
    Error error = CurrentError();
    if (step->instruction->sources) error.Blame(step->instruction->Describe());
    throw Error(std::move(error));
  }
}

template <bool kObserved>
void Plan::RunKernel(const Step& step, Workspace& workspace, const RunEnvironment& environment,
                     WatchedRun* watched) const {
  if (kObserved && step.is_idle) return watched->AfterStep(step);
  if (kObserved && watched) watched->BeforeStep(step);
  const Instruction& instruction = *step.instruction;
  const BoundOp& op = *instruction.op;
  const auto inputs =
      std::span(workspace.inputs).subspan(step.first_input, instruction.inputs.size());
  const auto outputs =
      std::span(workspace.slots).subspan(step.first_output, instruction.outputs.size());
  if constexpr (kObserved)
    environment.observer->Before({op.schema().name, *instruction.sources, inputs, {}, op.attrs()});
  if (instruction.is_static) {
    RunContext context({op.attrs(), inputs, outputs}, step.params, step.site, environment);
    op.kernel().Run(context);
    context.Finish();
  } else {
    op.Execute(inputs, outputs, step.site, environment,
               std::span(input_constants_).subspan(step.first_input, inputs.size()), &packed_);
    if (step.checks_outputs) CheckOutputs(step, outputs);
  }
  if constexpr (kObserved)
    environment.observer->After(
        {op.schema().name, *instruction.sources, inputs, outputs, op.attrs()});
  if (kObserved && watched) watched->AfterStep(step);
}

void Plan::CheckOutputs(const Step& step, std::span<const Tensor> outputs) const {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Shape& planned = flow_.shape(step.instruction->outputs[i]);
    TR_CHECK(outputs[i].shape().IsCompatibleWith(planned), kInternal,
             "output {} is {}, but its shape function promised {}", i, outputs[i], planned);
  }
}

bool Plan::IsLive(const Step& step, const Workspace& workspace) const {
  const Instruction& instruction = *step.instruction;
  if (instruction.role == Role::kLoopEnd) return true;
  const auto inputs =
      std::span(workspace.inputs).subspan(step.first_input, instruction.inputs.size());
  const auto has_value = [](const Tensor* tensor) { return tensor->is_allocated(); };
  if (instruction.role == Role::kMerge) return std::any_of(inputs.begin(), inputs.end(), has_value);
  return std::all_of(inputs.begin(), inputs.end(), has_value) &&
         std::all_of(instruction.guards.begin(), instruction.guards.end(),
                     [&](ValueId id) { return has_value(&workspace.slots[slot_of_[id]]); });
}

// Returns whether a loop goes round again.
bool Plan::Route(const Step& step, Workspace& workspace) const {
  const Instruction& instruction = *step.instruction;
  Tensor* const* inputs = workspace.inputs.data() + step.first_input;
  Tensor* outputs = workspace.slots.data() + step.first_output;
  switch (instruction.role) {
    case Role::kSwitch:
      TR_REQUIRE(inputs[1]->rank() == 0, "the predicate must be a scalar, but is {}", *inputs[1]);
      outputs[inputs[1]->scalar<bool>()] = *inputs[0];
      return false;
    case Role::kMerge: {
      int32_t live = 0;
      while (!inputs[live]->is_allocated()) ++live;
      outputs[0] = *inputs[live];
      outputs[1] = Tensor::Scalar(live);
      return false;
    }
    case Role::kLoopEnd: {
      bool repeats = false;
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        repeats |= inputs[i]->is_allocated();
        outputs[i] = *inputs[i];
        inputs[i]->Deallocate();
      }
      return repeats;
    }
    default:
      outputs[0] = *inputs[0];
      return false;
  }
}

}  // namespace tailrace
