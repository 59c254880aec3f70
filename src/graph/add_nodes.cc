#include "graph/add_nodes.h"

namespace tailrace {
namespace {

bool IsBackEdge(const NodeDef& from, const NodeDef& to, std::string_view input) {
  return (to.op == "Merge" || to.op == "RefMerge") && !input.starts_with('^') &&
         (from.op == "NextIteration" || from.op == "RefNextIteration");
}

class NodeAdder {
 public:
  NodeAdder(Graph& graph, std::span<NodeDef> defs, const NodeSource& source)
      : graph_(graph), defs_(defs), source_(source), added_(defs.size()), is_open_(defs.size()) {}

  std::vector<Node*> AddAll() {
    for (size_t i = 0; i < defs_.size(); ++i) {
      if (!added_[i]) AddWithInputs(static_cast<int>(i));
    }
    for (const BackEdge& edge : back_edges_) {
      graph_.SetBackEdge(*added_[edge.merge], edge.input,
                         source_.endpoint(edge.text, added_[edge.from]));
    }
    return std::move(added_);
  }

 private:
  struct Pending {
    int index;
    size_t next_input = 0;
    Node node = {};
  };
  struct BackEdge {
    int merge, input, from;
    std::string_view text;
  };

  // A depth-first walk on a stack of its own, as chains can be 100,000 nodes long.
  void AddWithInputs(int first) {
    std::vector<Pending> stack(1, {first});
    while (!stack.empty()) {
      Pending& top = stack.back();
      NodeDef& def = defs_[top.index];
      is_open_[top.index] = true;
      try {
        if (const int missing = ConnectInputs(top); missing >= 0) {
          stack.push_back({missing});
          continue;
        }
      } catch (const Error& error) {
        Error invalid(Code::kInvalidArgument, error.message());
        invalid.Blame(DescribeNode(def.name, def.op));
        throw Error(std::move(invalid));
      }
      top.node.name = def.name;
      top.node.op = def.op;
      top.node.device = def.device;
      top.node.attrs = std::move(def.attrs);
      top.node.other_fields = std::move(def.other_fields);
      source_.adjust(top.node);
      added_[top.index] = graph_.Add(std::move(top.node));
      stack.pop_back();
    }
  }

  // Returns the stored node that has to be added before going on, or -1 when done.
  int ConnectInputs(Pending& pending) {
    const NodeDef& def = defs_[pending.index];
    Node& node = pending.node;
    for (; pending.next_input < def.inputs.size(); ++pending.next_input) {
      const std::string_view text = def.inputs[pending.next_input];
      const int from = source_.stored_index(text);
      if (from >= 0 && IsBackEdge(defs_[from], def, text)) {
        back_edges_.push_back({pending.index, static_cast<int>(node.inputs.size()), from, text});
        node.inputs.emplace_back();
        continue;
      }
      if (from >= 0 && !added_[from]) {
        TR_REQUIRE(!is_open_[from], "its input {} is part of a cycle", Quote(text));
        return from;
      }
      const Endpoint endpoint = source_.endpoint(text, from >= 0 ? added_[from] : nullptr);
      if (text.starts_with('^')) {
        node.control_inputs.push_back(endpoint.node);
      } else {
        graph_.CheckEndpoint(endpoint);
        node.inputs.push_back(endpoint);
      }
    }
    return -1;
  }

  Graph& graph_;
  std::span<NodeDef> defs_;
  const NodeSource& source_;
  std::vector<Node*> added_;
  std::vector<bool> is_open_;
  std::vector<BackEdge> back_edges_;
};

}  // namespace

std::vector<Node*> AddNodes(Graph& graph, std::span<NodeDef> defs, const NodeSource& source) {
  return NodeAdder(graph, defs, source).AddAll();
}

}  // namespace tailrace
