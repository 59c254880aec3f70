#include "plan/loop_order.h"

#include <map>
#include <queue>
#include <set>

namespace tailrace {
namespace {

constexpr int kRoot = 0;
constexpr int kMaxLoopNesting = 100;

// Sorts each frame's items, where an item is a node or a whole inner loop.
class LoopSorter {
 public:
  LoopSorter(const Graph& graph, const Request& request, const std::vector<const Node*>& nodes)
      : graph_(graph), items_(graph.size()), output_frames_(graph.size(), kRoot), frames_(1) {
    for (Endpoint feed : request.feeds) fed_.emplace(feed.node->id, feed.index);
    for (const Node* node : nodes) Place(*node);
    for (const Node* node : nodes) CheckBackEdges(*node);
    for (Endpoint fetch : request.fetches) {
      TR_REQUIRE(output_frames_[fetch.node->id] == kRoot,
                 "{} is inside a loop, so it cannot be fetched", Quote(ToString(fetch)));
    }
  }

  std::vector<OrderedItem> Sort() && {
    SortFrame(kRoot);
    return std::move(order_);
  }

 private:
  struct Item {
    int frame = -1;
    int inner_frame = -1;  // Set for a loop.
    int waiting_for = 0;
    std::vector<int> followers;
  };
  struct Frame {
    int parent = -1;
    int depth = 0;
    int item = -1;
    std::vector<int> members;
    std::map<std::string, int> children;
  };

  bool IsFed(Endpoint value) const { return fed_.contains({value.node->id, value.index}); }

  void Place(const Node& node) {
    std::vector<const Node*> sources;
    int frame = -1;
    const auto join = [&](const Node* source, bool is_fed) {
      const int theirs = is_fed ? kRoot : output_frames_[source->id];
      TR_REQUIRE(frame < 0 || frame == theirs, "{}: its inputs come from different loops",
                 DescribeNode(node.name, node.op));
      frame = theirs;
      if (!is_fed && items_[source->id].frame >= 0) sources.push_back(source);
    };
    for (Endpoint input : node.inputs) {
      if (IsFed(input) || PlainOpName(*input.node) != "NextIteration")
        join(input.node, IsFed(input));
    }
    for (const Node* control : node.control_inputs) join(control, false);
    frame = std::max(frame, kRoot);

    items_[node.id].frame = output_frames_[node.id] = frame;
    frames_[frame].members.push_back(node.id);
    for (const Node* source : sources) {
      const int source_frame = items_[source->id].frame;
      // An edge from an Enter is implied by the loop following all its Enters.
      if (source_frame == frame) Link(source->id, node.id);
      if (frames_[source_frame].parent == frame) Link(frames_[source_frame].item, node.id);
    }

    const std::string_view op = PlainOpName(node);
    TR_REQUIRE(frame != kRoot || (op != "Exit" && op != "NextIteration"), "{} is not inside a loop",
               DescribeNode(node.name, node.op));
    if (op == "Exit") output_frames_[node.id] = frames_[frame].parent;
    if (op == "Enter") {
      const int inner = InnerFrame(frame, node.attrs.String("frame_name"));
      output_frames_[node.id] = inner;
      Link(node.id, frames_[inner].item);
    }
  }

  void CheckBackEdges(const Node& node) const {
    for (Endpoint input : node.inputs) {
      if (IsFed(input) || PlainOpName(*input.node) != "NextIteration") continue;
      TR_REQUIRE(
          PlainOpName(node) == "Merge" && items_[input.node->id].frame == items_[node.id].frame,
          "{}: a NextIteration may feed only a Merge of its own loop",
          DescribeNode(node.name, node.op));
    }
  }

  int InnerFrame(int parent, const std::string& name) {
    const auto [entry, is_new] = frames_[parent].children.try_emplace(name, frames_.size());
    const int inner = entry->second;
    if (!is_new) return inner;
    const int depth = frames_[parent].depth + 1;
    TR_REQUIRE(depth <= kMaxLoopNesting, "loops are nested over {} deep", kMaxLoopNesting);
    const int item = static_cast<int>(items_.size());
    items_.push_back({.frame = parent, .inner_frame = inner});
    frames_[parent].members.push_back(item);
    frames_.push_back({.parent = parent, .depth = depth, .item = item});
    return inner;
  }

  void Link(int first, int second) {
    items_[first].followers.push_back(second);
    ++items_[second].waiting_for;
  }

  void SortFrame(int frame) {
    // Taking the lowest id keeps the author's order wherever the edges allow it.
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int id : frames_[frame].members) {
      if (items_[id].waiting_for == 0) ready.push(id);
    }
    size_t sorted = 0;
    for (; !ready.empty(); ++sorted) {
      const int id = ready.top();
      ready.pop();
      if (items_[id].inner_frame < 0) {
        order_.push_back({OrderedItem::kNode, graph_.node(id)});
      } else {
        order_.push_back({OrderedItem::kLoopBegin});
        SortFrame(items_[id].inner_frame);
        order_.push_back({OrderedItem::kLoopEnd});
      }
      for (int follower : items_[id].followers) {
        if (--items_[follower].waiting_for == 0) ready.push(follower);
      }
    }
    TR_REQUIRE(sorted == frames_[frame].members.size(), "a loop needs its own result to start");
  }

  const Graph& graph_;
  std::set<std::pair<int, int>> fed_;
  // Nodes by id, then loops.
  std::vector<Item> items_;
  std::vector<int> output_frames_;
  std::vector<Frame> frames_;
  std::vector<OrderedItem> order_;
};

}  // namespace

std::string_view PlainOpName(const Node& node) {
  const std::string_view op = node.op;
  const bool has_ref_form = op == "RefEnter" || op == "RefExit" || op == "RefNextIteration" ||
                            op == "RefSwitch" || op == "RefMerge" || op == "RefIdentity";
  return has_ref_form ? op.substr(3) : op;
}

std::vector<OrderedItem> OrderNodes(const Graph& graph, const Request& request) {
  const std::vector<const Node*> nodes = ReachedNodes(graph, request);
  std::vector<OrderedItem> order;
  for (const Node* node : nodes) {
    const std::string_view op = PlainOpName(*node);
    if (op == "Enter" || op == "Exit" || op == "NextIteration") {
      return LoopSorter(graph, request, nodes).Sort();
    }
    order.push_back({OrderedItem::kNode, node});
  }
  return order;
}

}  // namespace tailrace
