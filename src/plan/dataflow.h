#pragma once

#include <vector>

#include "plan/flow.h"

namespace tailrace {

// Who makes and who reads each value. It is valid until instructions are added or removed.
class Dataflow {
 public:
  explicit Dataflow(Flow& flow)
      : producers_(flow.values.size()), readers_(flow.values.size()), returns_(flow.values.size()) {
    for (Instruction& instruction : flow.instructions) {
      for (ValueId id : instruction.inputs) readers_[id].push_back(&instruction);
      for (ValueId id : instruction.outputs) producers_[id] = &instruction;
    }
    for (ValueId id : flow.results) ++returns_[id];
  }

  // Null unless an unconditional instruction with this op makes the value.
  Instruction* Producer(ValueId id, std::string_view op) const {
    Instruction* producer = producers_[id];
    return producer && producer->Is(op) && !producer->is_conditional ? producer : nullptr;
  }
  const std::vector<Instruction*>& Readers(ValueId id) const { return readers_[id]; }
  // How many of the flow's results it is.
  int Returns(ValueId id) const { return returns_[id]; }

 private:
  std::vector<Instruction*> producers_;
  std::vector<std::vector<Instruction*>> readers_;
  std::vector<int> returns_;
};

}  // namespace tailrace
