// TF_Operation is a Node under another name, and TF_Output an Endpoint.
#pragma once

#include "capi/guard.h"
#include "graph/shape_inference.h"
#include "tensorflow/c/c_api.h"

// Unfinished operations and loops hold a reference, besides the caller's.
struct TF_Graph final : tailrace::RefCounted {
  const tailrace::Ref<tailrace::Graph> graph = tailrace::MakeRef<tailrace::Graph>();
  tailrace::ShapeInference shapes{*graph};

  // Set for the condition of a loop that is being built.
  tailrace::Ref<TF_Graph> loop_owner;
  std::vector<tailrace::Endpoint> loop_initial_values;
};

struct TF_Function {
  explicit TF_Function(std::shared_ptr<const tailrace::Function> definition)
      : function(std::move(definition)), name(function->name()) {}

  // Setting an attribute replaces it.
  std::shared_ptr<const tailrace::Function> function;
  const std::string name;
};

namespace tailrace::capi {

static_assert(sizeof(Endpoint) == sizeof(TF_Output));

inline Graph& Unwrap(const TF_Graph* graph) { return *Deref(graph, "the graph").graph; }

inline Node* ToNode(const TF_Operation* oper) {
  return reinterpret_cast<Node*>(const_cast<TF_Operation*>(oper));
}
inline Node& Unwrap(const TF_Operation* oper) { return Deref(ToNode(oper), "the operation"); }
inline TF_Operation* Wrap(Node* node) { return reinterpret_cast<TF_Operation*>(node); }

inline Endpoint ToEndpoint(TF_Output output) { return {ToNode(output.oper), output.index}; }
inline TF_Output Wrap(Endpoint endpoint) { return {Wrap(endpoint.node), endpoint.index}; }

// These refuse a null operation, naming the array and the position.
std::span<const Endpoint> Endpoints(const TF_Output* outputs, int count, const char* what);
std::span<Node* const> Nodes(const TF_Operation* const* opers, int count, const char* what);

}  // namespace tailrace::capi
