// A dataflow graph as the user wrote it. Plans are made from it and never change it.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "base/ref.h"
#include "graph/function_library.h"
#include "op/schema.h"

namespace tailrace {

class Graph;
struct Node;

// One output of a node. It is laid out as TF_Output.
struct Endpoint {
  Node* node = nullptr;
  int index = 0;

  // kInvalid for an output of an op that Tailrace lacks.
  DType dtype() const;
  bool operator==(const Endpoint&) const = default;
};

// "node:0".
std::string ToString(Endpoint endpoint);

struct Node {
  std::string name;
  std::string op;
  std::string device;
  Attrs attrs;
  std::vector<Endpoint> inputs;
  std::vector<Node*> control_inputs;
  // NodeDef fields that we do not interpret, as they were stored.
  std::string other_fields;

  // The graph sets the rest.
  Graph* graph = nullptr;
  int id = -1;
  // Null for an op that Tailrace lacks. Such a node is an error only for a run that reaches it.
  const OpSchema* schema = nullptr;
  // Set when `op` names a function.
  std::shared_ptr<const Function> function;
  std::vector<DType> output_types;
};

// "node 'dense/MatMul' (MatMul)".
std::string DescribeNode(std::string_view name, std::string_view op);

// An edge, seen from its source.
struct Use {
  static constexpr int kControl = -1;

  Node* consumer = nullptr;
  // Which of the consumer's inputs it is.
  int input = kControl;
};

struct GraphVersions {
  // TensorFlow 2.19's.
  static constexpr int kCurrent = 2129;

  int producer = kCurrent;
  int min_consumer = 0;
};

// The loaded model that a graph holds, if any. Every session of the graph limits its file access.
struct GraphOrigin {
  // Absolute, or empty for a graph that the caller built.
  std::string model_folder;
  // Later nodes are the caller's.
  int model_size = 0;
};

// Nodes are only ever added, and keep their addresses. Whoever shares a graph between threads
// holds mutex() while using it.
class Graph final : public RefCounted {
 public:
  explicit Graph(std::shared_ptr<FunctionLibrary> library = std::make_shared<FunctionLibrary>())
      : library_(std::move(library)) {}

  // Looks up the op, infers and completes the attributes, and checks the inputs. `list_lengths`
  // is as for OpSchema::InferAttrs. A null input is a loop's back edge: see SetBackEdge.
  Node* Add(Node node, std::span<const int> list_lengths = {});
  void SetBackEdge(Node& merge, int input, Endpoint source);
  // Undoes the additions made since there were `size` nodes.
  void Truncate(int size);

  int size() const { return static_cast<int>(nodes_.size()); }
  Node* node(int id) { return &nodes_[id]; }
  const Node* node(int id) const { return &nodes_[id]; }
  Node* Find(std::string_view name) const;
  // "node" or "node:1". Fails with NOT_FOUND.
  Endpoint GetTensor(std::string_view name) const;
  // Fails unless the endpoint is an output of one of this graph's nodes.
  void CheckEndpoint(Endpoint endpoint) const;

  // In the order of the consumers. The result lasts until the graph changes.
  std::span<const Use> UsesOf(const Node& node);

  const std::shared_ptr<FunctionLibrary>& library() const { return library_; }
  // FunctionDefLibrary fields that we do not interpret, each as it was stored.
  std::set<std::string>& other_library_fields() { return other_library_fields_; }
  const std::set<std::string>& other_library_fields() const { return other_library_fields_; }
  GraphVersions& versions() { return versions_; }
  const GraphVersions& versions() const { return versions_; }
  GraphOrigin& origin() { return origin_; }
  const GraphOrigin& origin() const { return origin_; }
  Mutex& mutex() const { return mutex_; }

 private:
  void Check(Node& node, std::span<const int> list_lengths) const;

  std::deque<Node> nodes_;
  std::unordered_map<std::string_view, Node*> by_name_;
  // Built on demand. It holds the edges into the first uses_.size() nodes.
  std::vector<std::vector<Use>> uses_;
  std::shared_ptr<FunctionLibrary> library_;
  std::set<std::string> other_library_fields_;
  GraphVersions versions_;
  GraphOrigin origin_;
  mutable Mutex mutex_;
};

}  // namespace tailrace
