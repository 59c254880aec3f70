#include "model/restore.h"

#include <algorithm>

#include "base/file.h"
#include "graph/node_def.h"
#include "model/model_files.h"

namespace tailrace {
namespace {

struct Feeds {
  std::vector<Endpoint> endpoints;
  std::vector<Tensor> values;

  void AddPath(Endpoint endpoint, const std::string& path) {
    // Some models list an asset twice.
    if (std::find(endpoints.begin(), endpoints.end(), endpoint) != endpoints.end()) return;
    endpoints.push_back(endpoint);
    values.push_back(Tensor::OfString(path));
  }

  void RunOnce(Session& session, Node* target) const {
    session.Run({.feeds = endpoints, .targets = {&target, 1}}, values, {},
                {.is_one_off = true, .is_loading = true});
  }
};

// The graph holds the paths that the assets had when it was exported.
Feeds AssetFeeds(const std::string& folder, const MetaGraph& meta, const Graph& graph) {
  Feeds feeds;
  for (const Asset& asset : meta.assets) {
    const std::string path = JoinPath(JoinPath(folder, "assets"), asset.file_name);
    // It would pass for a vocabulary of three lines.
    RequireNotLfsPointer(path);
    feeds.AddPath(graph.GetTensor(asset.tensor_name), path);
  }
  return feeds;
}

bool HoldsState(const Node& node) {
  return std::any_of(node.output_types.begin(), node.output_types.end(),
                     [](DType dtype) { return dtype == DType::kResource || IsRef(dtype); });
}

bool NeedsCheckpoint(const Graph& graph, Node* restore, std::span<const Signature> signatures) {
  std::vector<bool> is_restored(graph.size());
  for (const Node* node : ReachedNodes(graph, {.targets = {&restore, 1}})) {
    is_restored[node->id] = HoldsState(*node);
    if (is_restored[node->id] && signatures.empty()) return true;
  }
  std::vector<Endpoint> outputs;
  for (const Signature& signature : signatures) {
    for (const TensorSpec& output : signature.outputs) {
      if (output.endpoint.node) outputs.push_back(output.endpoint);
    }
  }
  const std::vector<const Node*> used = ReachedNodes(graph, {.fetches = outputs});
  return std::any_of(used.begin(), used.end(),
                     [&](const Node* node) { return is_restored[node->id]; });
}

bool HasVariables(const Graph& graph) {
  for (int id = 0; id < graph.size(); ++id) {
    const std::string& op = graph.node(id)->op;
    if (op == "VarHandleOp" || op == "VariableV2" || op == "Variable") return true;
  }
  return false;
}

Node* FindRestoreOp(const std::string& folder, const MetaGraph& meta, const Graph& graph,
                    std::span<const Signature> signatures) {
  if (meta.restore_op.empty()) return nullptr;
  Node* restore = graph.Find(ParseTensorName(meta.restore_op).node);
  // Freezing a graph removes its restore op, and can leave the saver behind.
  TR_CHECK(restore || !HasVariables(graph), kNotFound, "the restore op {} is not in the graph",
           Quote(meta.restore_op));
  const std::string index = CheckpointPrefix(folder) + ".index";
  if (!restore || PathExists(index)) return restore;
  TR_CHECK(!NeedsCheckpoint(graph, restore, signatures), kNotFound,
           "the model has variables, but {} is missing: copy the whole folder, or wait until it is "
           "written",
           Quote(index));
  return nullptr;
}

}  // namespace

SetupNodes FindSetupNodes(const std::string& folder, const MetaGraph& meta, const Graph& graph,
                          std::span<const Signature> signatures) {
  Node* init = graph.Find(ParseTensorName(meta.init_op).node);
  TR_CHECK(init || meta.init_op.empty(), kNotFound, "the init op {} is not in the graph",
           Quote(meta.init_op));
  return {FindRestoreOp(folder, meta, graph, signatures), init};
}

void RestoreSavedModel(const std::string& folder, const MetaGraph& meta, SetupNodes nodes,
                       Session& session) {
  const Feeds assets = AssetFeeds(folder, meta, session.graph());
  if (nodes.restore) {
    Feeds feeds = assets;
    feeds.AddPath(session.graph().GetTensor(meta.checkpoint_path_tensor), CheckpointPrefix(folder));
    feeds.RunOnce(session, nodes.restore);
  }
  if (nodes.init) assets.RunOnce(session, nodes.init);
}

}  // namespace tailrace
