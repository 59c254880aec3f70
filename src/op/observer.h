// The hook through which debuggers and profilers watch execution.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "op/attrs.h"

namespace tailrace {

struct ValueEvent;
struct WatchedPlace;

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
  const Attrs& attrs;
};

// Called on the thread that runs the op. An exception fails the run.
class Observer {
 public:
  virtual ~Observer() = default;

  // If true, plans keep every node as it was written, and Computed is called. It must not change.
  virtual bool WantsValues() const { return false; }
  // Whether Computed needs the counts of signs, and the outputs' elements, besides their health.
  virtual bool WantsSigns() const { return false; }
  virtual bool WantsElements() const { return false; }

  // Around a session's run or a function's call, which nest. `name` is the function's, or empty.
  // EndCall comes after a failure too, and must not throw.
  virtual void BeginCall(std::string_view /*name*/) {}
  virtual void EndCall() {}

  // After does not come for an op that fails.
  virtual void Before(const OpEvent&) {}
  virtual void After(const OpEvent&) {}

  // Before the first of a graph's nodes, on each call. See op/watched_graph.h.
  virtual void EnterGraph(const WatchedPlace&) {}
  // After each eager op, each node, and each graph that the program itself called.
  virtual void Computed(const ValueEvent&) {}
};

// Reports one call to an observer, which may be null.
class ObservedCall {
 public:
  ObservedCall(Observer* observer, std::string_view name) : observer_(observer) {
    if (observer_) observer_->BeginCall(name);
  }
  ~ObservedCall() {
    if (observer_) observer_->EndCall();
  }
  ObservedCall(const ObservedCall&) = delete;
  ObservedCall& operator=(const ObservedCall&) = delete;

 private:
  Observer* observer_;
};

// Runs in progress go on calling an observer after its removal, so it must outlive them. Adding or
// removing one twice does nothing.
void AddObserver(Observer& observer);
void RemoveObserver(Observer& observer);

// Stands for all the process's observers. Null if there are none.
Observer* ActiveObserver();

}  // namespace tailrace
