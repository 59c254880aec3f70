// One run of a graph, spread over several calls.
#pragma once

#include <atomic>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "plan/session.h"

namespace tailrace::capi {

// Each step is an ordinary run, which also fetches what later steps need and is fed what earlier
// steps kept.
class PartialRun {
 public:
  // `whole` has everything that the steps may name.
  PartialRun(Ref<Session> session, const Request& whole);

  // Runs every node whose feeds have all come, whether this step names it or not.
  void Step(const Request& request, std::span<const Tensor> values, std::span<Tensor> results);
  // Whether every feed has been given and every fetch taken.
  bool is_finished() const { return is_finished_; }

 private:
  // A node's id and an output.
  using Key = std::pair<int, int>;
  static Key KeyOf(Endpoint endpoint) { return {endpoint.node->id, endpoint.index}; }

  void RunStep(const Request& request, std::span<const Tensor> values, std::span<Tensor> results);
  void FindUnconditionalNodes();
  std::set<const Node*> BlockedNodes(const std::set<Key>& missing_feeds) const;
  std::vector<Endpoint> ValuesToKeep(const std::set<const Node*>& running) const;

  const Ref<Session> session_;
  // Every node that the whole run executes, each after its inputs.
  std::vector<const Node*> nodes_;
  // Those that lie in no loop and no branch. Only their outputs can be kept.
  std::set<const Node*> unconditional_;
  std::set<Key> open_feeds_;
  std::map<Key, Endpoint> open_fetches_;
  std::set<const Node*> targets_;

  std::vector<Endpoint> kept_;
  std::vector<Tensor> kept_values_;
  // Those among them that the caller gave.
  std::vector<Tensor> fed_values_;
  std::vector<const Node*> finished_nodes_;
  std::atomic<bool> is_stepping_{false};
  std::atomic<bool> is_finished_{false};
};

}  // namespace tailrace::capi
