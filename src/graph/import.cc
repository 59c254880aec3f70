#include "graph/import.h"

#include <unordered_map>

#include "graph/add_nodes.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

// Before this version, a placeholder's empty shape meant an unknown one.
constexpr int kFirstVersionWithScalarPlaceholders = 22;

struct GraphDef {
  std::vector<NodeDef> nodes;
  std::vector<std::shared_ptr<const Function>> functions;
  GraphVersions versions{.producer = 0};
};

GraphDef DecodeGraphDef(const SharedBytes& proto) {
  GraphDef def;
  for (wire::Reader r(proto.view()); r.Next();) {
    if (r.field() == 1) {
      def.nodes.push_back(DecodeNodeDef(proto.Part(r.Bytes())));
    } else if (r.field() == 2) {
      for (wire::Reader library(r.Bytes()); library.Next();) {
        if (library.field() != 1) continue;
        def.functions.push_back(std::make_shared<Function>(proto.Part(library.Bytes())));
      }
    } else if (r.field() == 4) {
      for (wire::Reader versions(r.Bytes()); versions.Next();) {
        if (versions.field() == 1) def.versions.producer = versions.Int32();
        if (versions.field() == 2) def.versions.min_consumer = versions.Int32();
      }
    }
  }
  return def;
}

void UpgradePlaceholder(Node& node) {
  const AttrValue* shape = node.op == "Placeholder" ? node.attrs.Find("shape") : nullptr;
  if (shape && *shape == Shape()) node.attrs.Set("shape", Shape::Unknown());
}

void AddGraphNodes(Graph& graph, GraphDef& def) {
  std::unordered_map<std::string_view, int> by_name;
  for (const NodeDef& node : def.nodes) {
    TR_REQUIRE(by_name.emplace(node.name, by_name.size()).second, "two nodes are named {}",
               Quote(node.name));
  }
  const auto stored_index = [&](std::string_view input) {
    const auto found =
        by_name.find(input.starts_with('^') ? input.substr(1) : ParseTensorName(input).node);
    TR_REQUIRE(found != by_name.end(), "its input {} is not in the graph", Quote(input));
    return found->second;
  };
  const auto endpoint = [](std::string_view input, Node* added) {
    return Endpoint{added, ParseTensorName(input).index};
  };
  const auto adjust = [&](Node& node) {
    if (def.versions.producer < kFirstVersionWithScalarPlaceholders) UpgradePlaceholder(node);
  };
  AddNodes(graph, def.nodes, {stored_index, endpoint, adjust});
}

}  // namespace

void ImportGraphDef(Graph& graph, const SharedBytes& proto) {
  GraphDef def = DecodeGraphDef(proto);
  const int old_size = graph.size();
  std::vector<std::string_view> new_functions;
  try {
    for (const auto& function : def.functions) {
      if (graph.library()->Add(function)) new_functions.push_back(function->name());
    }
    AddGraphNodes(graph, def);
  } catch (...) {
    graph.Truncate(old_size);
    for (std::string_view name : new_functions) graph.library()->Remove(name);
    throw;
  }
}

}  // namespace tailrace
