#include "capi/partial_run.h"

#include <algorithm>

namespace tailrace::capi {

PartialRun::PartialRun(Ref<Session> session, const Request& whole) : session_(std::move(session)) {
  const Graph& graph = session_->graph();
  const Lock lock(graph.mutex());
  for (Endpoint feed : whole.feeds) {
    graph.CheckEndpoint(feed);
    TR_REQUIRE(open_feeds_.insert(KeyOf(feed)).second, "{} is fed twice", feed);
  }
  for (Endpoint fetch : whole.fetches) {
    graph.CheckEndpoint(fetch);
    open_fetches_[KeyOf(fetch)] = fetch;
  }
  for (Node* target : whole.targets) {
    TR_REQUIRE(target->graph == &graph, "the target {} is in another graph", Quote(target->name));
    targets_.insert(target);
  }
  nodes_ = ReachedNodes(graph, whole);
  FindUnconditionalNodes();
}

void PartialRun::FindUnconditionalNodes() {
  // How many loops and Switches enclose each node. A loop's body lies inside one of each.
  std::map<const Node*, int> depths;
  for (const Node* node : nodes_) {
    int depth = 0;
    bool is_loop_head = false;
    for (Endpoint input : node->inputs) {
      depth = std::max(depth, depths[input.node]);
      is_loop_head |= input.node->op.ends_with("NextIteration");
    }
    for (const Node* control : node->control_inputs) depth = std::max(depth, depths[control]);
    std::string_view op = node->op;
    if (op.starts_with("Ref")) op.remove_prefix(3);
    if (op == "Enter" || op == "Switch") ++depth;
    if (op == "Merge" && !is_loop_head) --depth;
    if (op == "Exit") depth -= 2;
    depths[node] = depth;
    if (depth <= 0) unconditional_.insert(node);
  }
}

std::set<const Node*> PartialRun::BlockedNodes(const std::set<Key>& missing_feeds) const {
  std::set<Key> given;
  for (Endpoint value : kept_) given.insert(KeyOf(value));
  std::set<const Node*> blocked;
  const auto waits_for_value = [&](Endpoint input) {
    return missing_feeds.contains(KeyOf(input)) ||
           (blocked.contains(input.node) && !given.contains(KeyOf(input)));
  };
  const auto waits_for_node = [&](const Node* node) {
    return blocked.contains(node) || missing_feeds.contains({node->id, 0});
  };
  // Back edges take more than one pass.
  for (size_t before = -1; std::exchange(before, blocked.size()) != blocked.size();) {
    for (const Node* node : nodes_) {
      if (std::any_of(node->inputs.begin(), node->inputs.end(), waits_for_value) ||
          std::any_of(node->control_inputs.begin(), node->control_inputs.end(), waits_for_node)) {
        blocked.insert(node);
      }
    }
  }
  return blocked;
}

std::vector<Endpoint> PartialRun::ValuesToKeep(const std::set<const Node*>& running) const {
  std::map<Key, Endpoint> wanted = open_fetches_;
  std::set<Key> references;
  for (const Node* node : nodes_) {
    if (!node->schema || (running.contains(node) && unconditional_.contains(node))) continue;
    const std::vector<DType> types = node->schema->InputTypes(node->attrs);
    for (size_t i = 0; i < types.size(); ++i) {
      wanted[KeyOf(node->inputs[i])] = node->inputs[i];
      if (IsRef(types[i])) references.insert(KeyOf(node->inputs[i]));
    }
  }
  for (Endpoint value : kept_) wanted.erase(KeyOf(value));
  std::vector<Endpoint> values;
  for (const auto& [key, value] : wanted) {
    // A reference cannot be fed, and a variable's node does no harm by running again.
    const bool is_variable = IsRef(value.dtype()) && value.node->inputs.empty();
    if (running.contains(value.node) && unconditional_.contains(value.node) && !is_variable &&
        !references.contains(key) && !open_feeds_.contains(key)) {
      values.push_back(value);
    }
  }
  return values;
}

void PartialRun::Step(const Request& request, std::span<const Tensor> values,
                      std::span<Tensor> results) {
  TR_CHECK(!is_stepping_.exchange(true), kFailedPrecondition,
           "another thread is in a step of this partial run");
  const size_t kept_before = kept_.size(), fed_before = fed_values_.size();
  try {
    RunStep(request, values, results);
  } catch (...) {
    kept_.resize(kept_before);
    kept_values_.resize(kept_before);
    fed_values_.resize(fed_before);
    is_stepping_ = false;
    throw;
  }
  is_finished_ = open_feeds_.empty() && open_fetches_.empty();
  is_stepping_ = false;
}

void PartialRun::RunStep(const Request& request, std::span<const Tensor> values,
                         std::span<Tensor> results) {
  Graph& graph = session_->graph();
  std::unique_lock lock(graph.mutex());
  std::set<Key> missing_feeds = open_feeds_;
  for (size_t i = 0; i < values.size(); ++i) {
    const Endpoint feed = request.feeds[i];
    graph.CheckEndpoint(feed);
    TR_REQUIRE(missing_feeds.erase(KeyOf(feed)),
               "the feed {} was not declared for this partial run, or has been given", feed);
    kept_.push_back(feed);
    // The caller may change its tensor before the next step.
    kept_values_.push_back(values[i].Clone());
    fed_values_.push_back(kept_values_.back());
  }
  const std::set<const Node*> blocked = BlockedNodes(missing_feeds);
  for (Endpoint fetch : request.fetches) {
    graph.CheckEndpoint(fetch);
    TR_REQUIRE(open_fetches_.contains(KeyOf(fetch)),
               "the fetch {} was not declared for this partial run, or has been taken", fetch);
    const bool is_kept = std::find(kept_.begin(), kept_.end(), fetch) != kept_.end();
    TR_REQUIRE(is_kept || !(blocked.contains(fetch.node) || missing_feeds.contains(KeyOf(fetch))),
               "{} cannot be computed from the feeds given so far", fetch);
  }
  for (Node* target : request.targets) {
    TR_REQUIRE(targets_.contains(target), "the target {} was not declared for this partial run",
               Quote(target->name));
  }
  // Running all that can run finishes each loop whole, so that no later step repeats it.
  std::vector<Node*> targets;
  for (const Node* node : nodes_) {
    if (!blocked.contains(node) && (unconditional_.contains(node) || targets_.contains(node))) {
      targets.push_back(graph.node(node->id));
    }
  }

  Request step{kept_, request.fetches, targets, finished_nodes_};
  const std::vector<const Node*> running = ReachedNodes(graph, step);
  const std::vector<Endpoint> to_keep = ValuesToKeep({running.begin(), running.end()});
  lock.unlock();
  std::vector<Endpoint> fetches(request.fetches.begin(), request.fetches.end());
  fetches.insert(fetches.end(), to_keep.begin(), to_keep.end());
  step.fetches = fetches;
  std::vector<Tensor> fetched(fetches.size());
  if (!fetches.empty() || !running.empty()) {
    session_->Run(step, kept_values_, fetched, {.is_one_off = true, .callers_values = fed_values_});
  }

  std::move(fetched.begin(), fetched.begin() + results.size(), results.begin());
  kept_.insert(kept_.end(), to_keep.begin(), to_keep.end());
  kept_values_.insert(kept_values_.end(), fetched.begin() + results.size(), fetched.end());
  finished_nodes_.assign(targets.begin(), targets.end());
  open_feeds_ = std::move(missing_feeds);
  for (Endpoint fetch : request.fetches) open_fetches_.erase(KeyOf(fetch));
}

}  // namespace tailrace::capi
