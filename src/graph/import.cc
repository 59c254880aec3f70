#include "graph/import.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "graph/add_nodes.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

// Before this version, a placeholder's empty shape meant an unknown one.
constexpr int kFirstVersionWithScalarPlaceholders = 22;

struct GraphDef {
  std::vector<NodeDef> nodes;
  std::vector<std::shared_ptr<const Function>> functions;
  std::vector<std::string_view> other_library_fields;
  GraphVersions versions{.producer = 0};
};

GraphDef DecodeGraphDef(const SharedBytes& proto) {
  GraphDef def;
  for (wire::Reader r(proto.view()); r.Next();) {
    if (r.field() == 1) {
      def.nodes.push_back(DecodeNodeDef(proto.Part(r.Bytes())));
    } else if (r.field() == 2) {
      for (wire::Reader library(r.Bytes()); library.Next();) {
        if (library.field() == 1) {
          def.functions.push_back(std::make_shared<Function>(proto.Part(library.Bytes())));
        } else {
          def.other_library_fields.push_back(library.raw());
        }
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

// Names of nodes, and of the scopes that they lie in. It points into the names that it is given.
class TakenNames {
 public:
  explicit TakenNames(const Graph& graph) {
    for (int id = 0; id < graph.size(); ++id) Add(graph.node(id)->name);
  }

  void Add(std::string_view name) {
    while (names_.insert(name).second && name.find('/') != name.npos) {
      name = name.substr(0, name.rfind('/'));
    }
  }
  bool Contains(std::string_view name) const { return names_.contains(name); }
  std::string Unused(std::string_view name) const {
    std::string candidate(name);
    for (int i = 1; Contains(candidate); ++i) candidate = Format("{}_{}", name, i);
    return candidate;
  }

 private:
  std::unordered_set<std::string_view> names_;
};

TensorName ParseInput(std::string_view text) {
  return text.starts_with('^') ? TensorName{text.substr(1), Use::kControl} : ParseTensorName(text);
}

class Importer {
 public:
  Importer(Graph& graph, GraphDef& def, const ImportOptions& options)
      : graph_(graph), def_(def), options_(options), first_id_(graph.size()) {}

  ImportResults Import() {
    CheckOptions();
    for (const NodeDef& node : def_.nodes) {
      TR_REQUIRE(by_name_.emplace(node.name, by_name_.size()).second, "two nodes are named {}",
                 Quote(node.name));
    }
    ChooseNames();
    const auto stored_index = [&](std::string_view input) {
      const TensorName name = ParseInput(input);
      return Mapped(name) ? NodeSource::kOutside : IndexOf(name.node, "its input");
    };
    const auto endpoint = [&](std::string_view input, Node* added) {
      const TensorName name = ParseInput(input);
      return added ? Endpoint{added, name.index} : *Mapped(name);
    };
    const auto adjust = [&](Node& node) { Adjust(node); };
    nodes_ = AddNodes(graph_, def_.nodes, {stored_index, endpoint, adjust});
    return Results();
  }

 private:
  void CheckOptions() const {
    for (const auto& [key, target] : options_.input_map) {
      TR_REQUIRE(target.node && target.node->graph == &graph_,
                 "the replacement for {} is not in this graph", Quote(key.first));
      if (key.second != Use::kControl) graph_.CheckEndpoint(target);
    }
    for (const Node* node : options_.control_inputs) {
      TR_REQUIRE(node && node->graph == &graph_, "a control dependency is not in this graph");
    }
  }

  int IndexOf(std::string_view name, std::string_view what) const {
    const auto found = by_name_.find(name);
    TR_REQUIRE(found != by_name_.end(), "{} {} is not in the graph", what, Quote(name));
    return found->second;
  }

  const Endpoint* Mapped(TensorName name) {
    if (options_.input_map.empty()) return nullptr;
    const auto found = options_.input_map.find({std::string(name.node), name.index});
    if (found == options_.input_map.end()) return nullptr;
    used_mappings_.insert(&found->second);
    return &found->second;
  }

  void ChooseNames() {
    prefix_ = options_.prefix;
    if (prefix_.ends_with('/')) prefix_.pop_back();
    if (!prefix_.empty()) {
      prefix_ = (options_.uniquify_prefix ? UnusedName(graph_, prefix_) : prefix_) + '/';
    }
    if (prefix_.empty() && !options_.uniquify_names) return;
    for (const NodeDef& node : def_.nodes) new_names_.push_back(prefix_ + std::string(node.name));
    if (!options_.uniquify_names) return;

    TakenNames taken(graph_);
    std::vector<std::string*> clashes;
    for (std::string& name : new_names_) {
      if (taken.Contains(name)) clashes.push_back(&name);
    }
    const std::vector<std::string> wanted_names = new_names_;
    for (const std::string& name : wanted_names) taken.Add(name);
    for (std::string* name : clashes) taken.Add(*name = taken.Unused(*name));
  }

  void Adjust(Node& node) const {
    if (def_.versions.producer < kFirstVersionWithScalarPlaceholders) UpgradePlaceholder(node);
    if (node.device.empty()) node.device = options_.default_device;
    if (!new_names_.empty()) Rename(node);
    if (options_.control_inputs.empty()) return;
    // A node that follows another imported one has the dependencies already.
    const auto is_imported = [&](const Node* source) { return source && source->id >= first_id_; };
    if (std::none_of(node.control_inputs.begin(), node.control_inputs.end(), is_imported) &&
        std::none_of(node.inputs.begin(), node.inputs.end(),
                     [&](Endpoint input) { return is_imported(input.node); })) {
      for (Node* control : options_.control_inputs) node.control_inputs.push_back(control);
    }
  }

  void Rename(Node& node) const {
    node.name = new_names_[by_name_.at(node.name)];
    // Two copies of a loop must not share a frame.
    const AttrValue* frame = node.op.ends_with("Enter") ? node.attrs.Find("frame_name") : nullptr;
    if (frame && frame->kind() == AttrKind::kString) {
      node.attrs.Set("frame_name", prefix_ + node.attrs.String("frame_name"));
    }
    // TensorFlow refuses a graph that is colocated with a node which it lacks.
    const AttrValue* colocation = node.attrs.Find("_class");
    if (!colocation || colocation->kind() != AttrKind::kStrings) return;
    constexpr std::string_view kMark = "loc:@";
    std::vector<std::string> groups = node.attrs.Strings("_class");
    for (std::string& group : groups) {
      if (!group.starts_with(kMark)) continue;
      const auto found = by_name_.find(std::string_view(group).substr(kMark.size()));
      if (found != by_name_.end()) group = std::string(kMark) + new_names_[found->second];
    }
    node.attrs.Set("_class", std::move(groups));
  }

  ImportResults Results() {
    ImportResults results;
    for (const auto& [key, target] : options_.input_map) {
      const auto found = by_name_.find(key.first);
      const bool is_made = found != by_name_.end() && HasOutput(*nodes_[found->second], key.second);
      if (!is_made && !used_mappings_.contains(&target)) results.missing_inputs.push_back(key);
    }
    for (const auto& [name, index] : options_.return_outputs) {
      if (const Endpoint* mapped = Mapped({name, index})) {
        results.outputs.push_back(*mapped);
        continue;
      }
      Node* node = nodes_[IndexOf(name, "the node to return")];
      TR_REQUIRE(HasOutput(*node, index), "{} has no output {} to return", Quote(name), index);
      results.outputs.push_back({node, index});
    }
    for (const std::string& name : options_.return_nodes) {
      results.nodes.push_back(nodes_[IndexOf(name, "the node to return")]);
    }
    return results;
  }

  static bool HasOutput(const Node& node, int index) {
    return index >= Use::kControl && (!node.schema || index < std::ssize(node.output_types));
  }

  Graph& graph_;
  GraphDef& def_;
  const ImportOptions& options_;
  const int first_id_;
  std::unordered_map<std::string_view, int> by_name_;
  std::string prefix_;
  // Empty when the nodes keep their names.
  std::vector<std::string> new_names_;
  std::unordered_set<const Endpoint*> used_mappings_;
  std::vector<Node*> nodes_;
};

}  // namespace

ImportResults ImportGraphDef(Graph& graph, const SharedBytes& proto, const ImportOptions& options) {
  GraphDef def = DecodeGraphDef(proto);
  TR_REQUIRE(def.versions.min_consumer <= GraphVersions::kCurrent,
             "the graph needs a reader of version {}, but this one has version {}",
             def.versions.min_consumer, GraphVersions::kCurrent);
  const int old_size = graph.size();
  std::vector<std::string_view> new_functions;
  try {
    for (const auto& function : def.functions) {
      if (graph.library()->Add(function)) new_functions.push_back(function->name());
    }
    ImportResults results = Importer(graph, def, options).Import();
    for (std::string_view field : def.other_library_fields) {
      graph.other_library_fields().emplace(field);
    }
    GraphVersions& versions = graph.versions();
    versions.producer = std::min(versions.producer, def.versions.producer);
    versions.min_consumer = std::max(versions.min_consumer, def.versions.min_consumer);
    return results;
  } catch (...) {
    graph.Truncate(old_size);
    for (std::string_view name : new_functions) graph.library()->Remove(name);
    throw;
  }
}

std::string UnusedName(const Graph& graph, std::string_view name) {
  return TakenNames(graph).Unused(name);
}

}  // namespace tailrace
