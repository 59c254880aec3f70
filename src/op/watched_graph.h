// What an observer that wants values is told: each node as the user wrote it, and its tensors.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "op/health.h"

namespace tailrace {

struct OpSchema;

struct StackFrame {
  std::string file;
  int line = 0;
  std::string function;
};
// Outermost first.
using Stack = std::vector<StackFrame>;

struct WatchedNode {
  std::string op;
  // With the path of inlined calls that led to it.
  std::string name;
  // Where it was written, if the model says.
  Stack stack;
  // "name:slot" of the nodes that make them, which calls and identities only pass on.
  std::vector<std::string> inputs;
  // The graph's tensors are numbered from 0, node by node.
  int first_tensor = 0;
  int num_outputs = 0;
  // It stands for a feed or a function's argument.
  bool is_fed = false;
};

// The nodes that a session's run or a function reaches, with calls inlined.
struct WatchedGraph {
  // No other graph in the process has it.
  uint64_t serial = 0;
  // The function's, or empty.
  std::string name;
  std::vector<WatchedNode> nodes;
  int num_tensors = 0;
};

// Where execution is.
struct WatchedPlace {
  // Both are null for an eager op. The node alone is null for a graph as a whole.
  const WatchedGraph* graph = nullptr;
  const WatchedNode* node = nullptr;
  // The loop, branch or call that runs this graph, if known.
  const WatchedPlace* caller = nullptr;
  // 0 for an eager op, and 1 in the graph that the program called.
  int call_depth = 0;
};

struct WatchedTensor {
  // Floating elements are there only for an observer that wants them, and never an input's in a
  // graph: the op may have overwritten them.
  const Tensor* tensor;
  // Null where it has not been measured, as in eager execution.
  const TensorHealth* health;
};

struct ValueEvent {
  WatchedPlace place;
  // Null for a constant, a feed, and anything else that is known before the first step.
  const OpSchema* schema = nullptr;
  std::string_view op;
  std::span<const WatchedTensor> inputs;
  std::span<const WatchedTensor> outputs;
  // What the observer wanted when the run began.
  bool has_signs = true;
  bool has_elements = true;
};

}  // namespace tailrace
