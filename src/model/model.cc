#include "model/model.h"

#include <map>

#include "base/file.h"
#include "base/path.h"
#include "graph/import.h"
#include "model/meta_graph.h"
#include "model/model_files.h"
#include "model/restore.h"

namespace tailrace {

// Fills in one model.
class ModelLoader {
 public:
  ModelLoader(std::string path, std::string graph_file, const LoadOptions& options)
      : options_(options), graph_(options.graph ? options.graph : MakeRef<Graph>()) {
    model_->path_ = std::move(path);
    model_->graph_file_ = std::move(graph_file);
  }

  Ref<Model> Load() {
    const std::string& file = model_->graph_file_;
    const bool is_saved_model = model_->is_saved_model();
    const SharedBytes proto = is_saved_model ? ReadSavedModelProto(file) : ReadGraphDefProto(file);
    try {
      is_saved_model ? LoadSavedModel(proto) : LoadFrozenGraph(proto);
    } catch (Error& error) {
      error.AddContext(
          Format("cannot load {}", Quote(has_read_graph_file_ ? model_->path_ : file)));
      EmptyGraph();
      throw;
    }
    return model_;
  }

 private:
  void LoadSavedModel(const SharedBytes& proto) {
    const std::vector<MetaGraph> meta_graphs = DecodeMetaGraphs(proto.view());
    TR_CHECK(!meta_graphs.empty(), kDataLoss,
             "its {} bytes hold no graph: it is cut short, or is not a SavedModel", proto.size());
    const MetaGraph& meta = ChooseMetaGraph(meta_graphs, options_.tags);
    model_->tags_ = meta.tags;
    model_->tensorflow_version_ = meta.tensorflow_version;
    model_->meta_graph_ = proto.Part(meta.proto);
    model_->object_graph_ = meta.object_graph;
    for (const Asset& asset : meta.assets)
      model_->assets_.push_back(AssetPath(model_->path_, asset));
    Import(proto.Part(meta.graph_def));
    graph_->library()->SetSourceLinesFile(
        JoinPath(model_->path_, "debug/saved_model_debug_info.pb"));

    std::map<std::string_view, std::string_view> signatures;
    for (const auto& [key, signature] : meta.signatures) signatures[key] = signature;
    for (const auto& [key, signature] : signatures) {
      model_->signatures_.push_back(DecodeSignature(key, signature, *graph_));
    }
    has_read_graph_file_ = true;
    const SetupNodes nodes = FindSetupNodes(model_->path_, meta, *graph_, model_->signatures_);
    for (Node* node : {nodes.restore, nodes.init}) {
      if (node) model_->setup_nodes_.push_back(node);
    }
    if (options_.caller_restores_objects && !meta.object_graph.empty()) return;
    if (options_.initialise) RestoreSavedModel(model_->path_, meta, nodes, *model_->session_);
  }

  void LoadFrozenGraph(const SharedBytes& proto) {
    TR_REQUIRE(!options_.tags, "it is a frozen graph, which has no tags");
    Import(proto);
    TR_CHECK(graph_->size() > 0, kDataLoss, "it holds no nodes, so it is not a frozen graph");
    model_->signatures_.push_back(GuessSignature(*graph_));
  }

  void Import(const SharedBytes& graph_def) {
    {
      const Lock lock(graph_->mutex());
      TR_REQUIRE(graph_->size() == 0, "the graph to load it into must be empty, but has {} nodes",
                 graph_->size());
      earlier_functions_ = graph_->library()->All();
      ImportGraphDef(*graph_, graph_def);
      has_imported_ = true;
      const std::string& path = model_->path_;
      graph_->origin() = {AbsolutePath(model_->is_saved_model() ? path : FolderOf(path)),
                          graph_->size()};
    }
    model_->session_ = MakeRef<Session>(graph_, options_.session);
  }

  // Lets the caller try again with the same graph.
  void EmptyGraph() {
    if (!has_imported_) return;
    model_ = nullptr;
    const Lock lock(graph_->mutex());
    graph_->Truncate(0);
    graph_->origin() = {};
    FunctionLibrary& library = *graph_->library();
    for (const auto& function : library.All()) library.Remove(function->name());
    for (const auto& function : earlier_functions_) library.Add(function);
  }

  const LoadOptions& options_;
  const Ref<Graph> graph_;
  Ref<Model> model_ = MakeRef<Model>();
  bool has_imported_ = false;
  // Later failures may be the fault of any file in the folder.
  bool has_read_graph_file_ = false;
  std::vector<std::shared_ptr<const Function>> earlier_functions_;
};

Ref<Model> Model::LoadSavedModel(const std::string& folder, const LoadOptions& options) {
  std::string file = FindSavedModelFile(folder);
  if (file.empty()) FailNotSavedModel(folder);
  return ModelLoader(folder, std::move(file), options).Load();
}

Ref<Model> Model::Load(const std::string& path, const LoadOptions& options) {
  if (!PathExists(path)) FailNotSavedModel(path);
  if (IsDirectory(path)) {
    if (!FindSavedModelFile(path).empty()) return LoadSavedModel(path, options);
    const std::vector<std::string> names = FindModelFolders(path);
    if (names.empty() || !IsVersionName(names.back())) FailNotSavedModel(path);
    return LoadSavedModel(JoinPath(path, names.back()), options);
  }
  const size_t slash = path.rfind('/');
  const std::string name = path.substr(slash + 1);
  if (name != "saved_model.pb" && name != "saved_model.pbtxt") {
    return ModelLoader(path, path, options).Load();
  }
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  return ModelLoader(folder, path, options).Load();
}

const Signature& Model::GetSignature(std::string_view key) const {
  if (key.empty() && signatures_.size() == 1) return signatures_[0];
  if (key.empty()) key = Signature::kDefaultKey;
  for (const Signature& signature : signatures_) {
    if (signature.key == key) return signature;
  }
  TR_CHECK(!signatures_.empty(), kNotFound,
           "{} has no signatures: name the tensors to feed and fetch, or save it again with "
           "signatures",
           Quote(path_));
  std::vector<std::string> keys;
  for (const Signature& signature : signatures_) keys.push_back(Quote(signature.key));
  Fail(Code::kNotFound, "{} has no signature {}; choose one of: {}", Quote(path_), Quote(key),
       Join(keys));
}

std::vector<Tensor> Model::Run(const Signature& signature, std::span<const NamedTensor> inputs,
                               const RunOptions& options) const {
  SmallVector<Endpoint, 8> fetches;
  for (const TensorSpec& spec : signature.outputs) fetches.push_back(spec.GetEndpoint());
  return Fetch(signature, inputs, fetches, options);
}

std::vector<Tensor> Model::Fetch(const Signature& signature, std::span<const NamedTensor> inputs,
                                 std::span<const Endpoint> fetches,
                                 const RunOptions& options) const {
  std::vector<Tensor> values(signature.inputs.size());
  std::vector<Tensor> strings;
  for (const NamedTensor& input : inputs) {
    const TensorSpec& spec = signature.GetInput(input.key);
    Tensor& value = values[&spec - signature.inputs.data()];
    TR_REQUIRE(value.dtype() == DType::kInvalid, "input {} is given twice", Quote(spec.key));
    CheckInput(spec, input.value);
    value = input.value;
    if (value.dtype() == DType::kString) strings.push_back(value);
  }

  SmallVector<Endpoint, 8> feeds;
  for (size_t i = 0; i < values.size(); ++i) {
    const TensorSpec& spec = signature.inputs[i];
    if (values[i].dtype() == DType::kInvalid) {
      TR_REQUIRE(spec.is_optional(), "input {} is missing; signature {} takes: {}", Quote(spec.key),
                 Quote(signature.key), DescribeSpecs(signature.inputs));
      if (!spec.default_value.is_allocated()) continue;
      values[i] = spec.default_value;
    }
    std::swap(values[feeds.size()], values[i]);
    feeds.push_back(spec.GetEndpoint());
  }
  values.resize(feeds.size());

  std::vector<Tensor> results(fetches.size());
  RunOptions without_defaults = options;
  without_defaults.callers_values = strings;
  session_->Run({.feeds = feeds, .fetches = fetches}, values, results, without_defaults);
  return results;
}

}  // namespace tailrace
