#include "model/restore.h"

#include <algorithm>
#include <optional>

#include "base/file.h"
#include "graph/node_def.h"
#include "model/model_files.h"
#include "model/object_graph.h"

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
    session.Run(
        {.feeds = endpoints, .targets = {&target, 1}}, values, {},
        {.is_one_off = true, .is_loading = true, .callers_values = std::span<const Tensor>()});
  }
};

// The graph holds the paths that the assets had when it was exported.
Feeds AssetFeeds(const std::string& folder, const MetaGraph& meta, const Graph& graph) {
  Feeds feeds;
  for (const Asset& asset : meta.assets) {
    const std::string path = AssetPath(folder, asset);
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

bool IsVariable(const Node& node) {
  return node.op == "VarHandleOp" || node.op == "VariableV2" || node.op == "Variable";
}

bool HasVariables(const Graph& graph) {
  for (int id = 0; id < graph.size(); ++id) {
    if (IsVariable(*graph.node(id))) return true;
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
  const bool has_saved_objects = !meta.object_graph.empty() && HasVariables(graph);
  TR_CHECK(!has_saved_objects && !NeedsCheckpoint(graph, restore, signatures), kNotFound,
           "the model has variables, but {} is missing: copy the whole folder, or wait until it is "
           "written",
           Quote(index));
  return nullptr;
}

// Keras 3 exports each weight as two variables. The restore op fills one, and the signatures read
// the other, which only the object graph connects to the checkpoint.
void RestoreCapturedVariables(const std::string& folder, const MetaGraph& meta, Session& session) {
  std::optional<BundleReader> checkpoint;
  std::optional<ObjectGraph> objects;
  const Graph& graph = session.graph();
  for (int id = 0; id < graph.size(); ++id) {
    const Node& call = *graph.node(id);
    if (call.op != "StatefulPartitionedCall") continue;
    std::vector<int64_t> captures;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Ref<Variable> variable = VariableOf(*call.inputs[i].node, session);
      if (!variable || variable->Peek().is_allocated()) continue;
      if (!objects)
        objects.emplace(meta.object_graph, checkpoint.emplace(CheckpointPrefix(folder)));
      if (captures.empty()) captures = objects->Captures(call.attrs.Function("f").name);
      const size_t from_end = call.inputs.size() - i;
      if (from_end <= captures.size())
        objects->Restore(captures[captures.size() - from_end], *variable);
    }
  }
}

}  // namespace

std::string AssetPath(const std::string& folder, const Asset& asset) {
  TR_REQUIRE(Format("/{}/", asset.file_name).find("/../") == std::string::npos,
             "the asset's name {} leads out of the model's assets folder", Quote(asset.file_name));
  return JoinPath(JoinPath(folder, "assets"), asset.file_name);
}

Ref<Variable> VariableOf(const Node& node, Session& session) {
  if (!IsVariable(node)) return nullptr;
  const std::string& shared_name = node.attrs.String("shared_name");
  const std::string& name = shared_name.empty() ? node.name : shared_name;
  return session.resources().FindOrCreate<Variable>(node.attrs.String("container"), name, [&] {
    return MakeRef<Variable>(name, WithoutRef(node.attrs.Type("dtype")));
  });
}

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
    if (!meta.object_graph.empty()) RestoreCapturedVariables(folder, meta, session);
  }
  if (nodes.init) assets.RunOnce(session, nodes.init);
}

}  // namespace tailrace
