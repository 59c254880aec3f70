// A SavedModel or a frozen graph, loaded and ready to run.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_bytes.h"
#include "model/signature.h"
#include "plan/session.h"

namespace tailrace {

struct LoadOptions {
  // Chooses the meta graph with exactly these tags. When unset, it is the only one, or else the one
  // tagged "serve".
  std::optional<std::vector<std::string>> tags;
  SessionOptions session;
  // An empty graph to load into, or null for a new one. The loader takes its mutex while it adds
  // nodes. If loading fails, the graph is left empty.
  Ref<Graph> graph;
  // When false, the model can be inspected but its variables and tables stay uninitialised.
  bool initialise = true;
  // The caller restores a model that has an object graph, so such a model is not initialised.
  bool caller_restores_objects = false;
};

struct NamedTensor {
  std::string_view key;
  Tensor value;
};

// Many threads may use one model at once. Its session and graph may outlive it.
class Model final : public RefCounted {
 public:
  // Takes only a SavedModel's folder, as TF_LoadSessionFromSavedModel does. Any other path fails
  // with NOT_FOUND and says what is there instead.
  static Ref<Model> LoadSavedModel(const std::string& folder, const LoadOptions& options = {});
  // Also takes a saved_model.pb, a folder of numbered versions (the highest is used), or a frozen
  // graph in binary or text form.
  static Ref<Model> Load(const std::string& path, const LoadOptions& options = {});

  // The SavedModel's folder, or the frozen graph's file.
  const std::string& path() const { return path_; }
  // The saved_model.pb, saved_model.pbtxt or frozen graph that was read.
  const std::string& graph_file() const { return graph_file_; }
  bool is_saved_model() const { return path_ != graph_file_; }
  const std::vector<std::string>& tags() const { return tags_; }
  // The TensorFlow release that wrote the model, if it says.
  const std::string& tensorflow_version() const { return tensorflow_version_; }
  // The MetaGraphDef in binary form. It is empty for a frozen graph.
  const SharedBytes& meta_graph() const { return meta_graph_; }
  // The SavedObjectGraph within it, which only TF2 models have.
  std::string_view object_graph() const { return object_graph_; }
  // The paths of its assets.
  const std::vector<std::string>& assets() const { return assets_; }

  const Ref<Session>& session() const { return session_; }
  Graph& graph() const { return session_->graph(); }
  // The nodes that loading runs: the restore op and the init op, where there are such.
  const std::vector<Node*>& setup_nodes() const { return setup_nodes_; }

  // Sorted by key. A frozen graph has one, made by GuessSignature.
  const std::vector<Signature>& signatures() const { return signatures_; }
  // An empty key means "serving_default", or else the only signature. Fails with NOT_FOUND,
  // listing the keys.
  const Signature& GetSignature(std::string_view key = {}) const;

  // Gives a tensor for each of signature.outputs. An input's key may also be its tensor's name.
  // Refuses an unknown, repeated or missing input, and a wrong dtype or shape.
  std::vector<Tensor> Run(const Signature& signature, std::span<const NamedTensor> inputs,
                          const RunOptions& options = {}) const;
  // As Run, but gives these tensors.
  std::vector<Tensor> Fetch(const Signature& signature, std::span<const NamedTensor> inputs,
                            std::span<const Endpoint> fetches,
                            const RunOptions& options = {}) const;

 private:
  friend class ModelLoader;

  std::string path_;
  std::string graph_file_;
  std::vector<std::string> tags_;
  std::string tensorflow_version_;
  SharedBytes meta_graph_;
  std::string_view object_graph_;
  std::vector<std::string> assets_;
  Ref<Session> session_;
  std::vector<Node*> setup_nodes_;
  std::vector<Signature> signatures_;
};

}  // namespace tailrace
