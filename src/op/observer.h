// The hook through which debuggers and profilers watch execution.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tailrace {

// A node of the user's graph.
struct SourceNode {
  std::string op;
  // With the path of calls that led to it: "StatefulPartitionedCall/dense/MatMul".
  std::string name;
};

struct OpEvent {
  // The op that runs. After fusion it is one of Tailrace's own.
  std::string_view op;
  // The nodes that it stands for; the last one makes its outputs. Empty in eager execution.
  std::span<const SourceNode> sources;
  std::span<Tensor* const> inputs;
  // Set only for After. The tensors may be transient.
  std::span<const Tensor> outputs;
};

// Called on the thread that runs the op. An exception fails the run.
class Observer {
 public:
  virtual ~Observer() = default;

  // If true, plans keep every node as it was written: nothing is folded, fused or overwritten.
  virtual bool WantsValues() const { return false; }

  virtual void Before(const OpEvent&) {}
  virtual void After(const OpEvent&) {}
};

// The process's observer, or null. It must outlive the runs that start while it is set.
Observer* ActiveObserver();
void SetActiveObserver(Observer* observer);

}  // namespace tailrace
