// What a flow keeps for an observer that wants values.
#pragma once

#include <memory>
#include <vector>

#include "op/watched_graph.h"
#include "plan/flow.h"

namespace tailrace {

// A watched flow drops no node and fuses none. What depends only on constants and weights is still
// computed once, and every run starts by reporting it.
struct Watch {
  // A node whose outputs exist before the first step: a feed, a constant, or one that was folded.
  struct Settled {
    int node;
    ValueIds inputs;
    ValueIds outputs;
  };

  std::shared_ptr<const WatchedGraph> graph;
  // In an order in which they could run.
  std::vector<Settled> settled;
  // By value. Only those of constants are set.
  std::vector<TensorHealth> health;
  std::vector<bool> is_measured;
};

// Finishes a flow whose instructions and `settled` refer to `nodes`, once it has been pruned.
void StartWatching(Flow& flow, std::vector<WatchedNode> nodes, std::vector<Watch::Settled> settled,
                   std::string_view function);

// Gives convolutions the kernel that a plain plan's have, with nothing fused into it.
void AllowWinograd(Flow& flow);

// Measures the constants that have appeared since the last time.
void MeasureConstants(Flow& flow);

}  // namespace tailrace
