#include "graph/reach.h"

#include <set>

#include "graph/function_body.h"

namespace tailrace {

std::vector<const Node*> ReachedNodes(const Graph& graph, const Request& request) {
  std::set<std::pair<int, int>> fed;
  for (Endpoint feed : request.feeds) fed.emplace(feed.node->id, feed.index);

  std::vector<bool> is_reached(graph.size());
  std::vector<const Node*> pending;
  const auto reach = [&](const Node* node) {
    if (!is_reached[node->id]) pending.push_back(node);
    is_reached[node->id] = true;
  };
  const auto reach_value = [&](Endpoint value) {
    if (!fed.contains({value.node->id, value.index})) reach(value.node);
  };
  const std::set<const Node*> finished(request.finished.begin(), request.finished.end());
  const auto reach_effect = [&](const Node* node) {
    if (finished.contains(node)) return;
    // A fed placeholder has happened already.
    if (!node->op.starts_with("Placeholder") || !fed.contains({node->id, 0})) reach(node);
  };
  for (Endpoint fetch : request.fetches) reach_value(fetch);
  for (const Node* target : request.targets) reach_effect(target);
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (Endpoint input : node->inputs) reach_value(input);
    for (const Node* control : node->control_inputs) reach_effect(control);
  }

  // A node is added after its inputs, so the graph's own order will do.
  std::vector<const Node*> nodes;
  for (int id = 0; id < graph.size(); ++id) {
    if (is_reached[id]) nodes.push_back(graph.node(id));
  }
  return nodes;
}

std::vector<FunctionAttr> CalledFunctions(const OpSchema& op, const Attrs& attrs) {
  std::vector<FunctionAttr> functions;
  for (const AttrSchema& attr : op.attrs) {
    if (attr.kind == AttrKind::kFunction) functions.push_back(attrs.Function(attr.name));
    if (attr.kind != AttrKind::kFunctions) continue;
    for (const FunctionAttr& function : attrs.Functions(attr.name)) functions.push_back(function);
  }
  return functions;
}

std::vector<FunctionAttr> CalledFunctions(const Node& node) {
  if (node.function) return {{node.op, std::make_shared<Attrs>(node.attrs)}};
  if (!node.schema) return {};
  return CalledFunctions(*node.schema, node.attrs);
}

std::map<std::string, int> ReachedOps(const Graph& graph, const Request& request) {
  std::map<std::string, int> counts;
  std::set<std::string> seen;
  std::vector<FunctionAttr> pending;
  const auto visit = [&](const Graph& part, const Request& needs) {
    for (const Node* node : ReachedNodes(part, needs)) {
      if (!node->function) ++counts[node->op];
      for (FunctionAttr& function : CalledFunctions(*node)) {
        if (seen.insert(function.name).second) pending.push_back(std::move(function));
      }
    }
  };
  visit(graph, request);
  while (!pending.empty()) {
    const FunctionBody body = InstantiateFunction(pending.back(), graph.library());
    pending.pop_back();
    std::vector<Endpoint> arguments;
    for (Node* argument : body.arguments) arguments.push_back({argument});
    visit(*body.graph, {arguments, body.results, body.effects});
  }
  return counts;
}

}  // namespace tailrace
