#include "cli/survey.h"

#include "base/file.h"
#include "checkpoint/bundle_reader.h"
#include "kernels/registry.h"
#include "model/model_files.h"

namespace tailrace::cli {
namespace {

OpUse FindOpUse(const Graph& graph, const Request& request) {
  OpUse use{.counts = ReachedOps(graph, request)};
  for (const auto& [name, count] : use.counts) {
    const OpSchema* op = FindOp(name);
    if (!op) use.unsupported.push_back(name);
    if (op && op->has(kReadsFiles)) use.reading_files.push_back(name);
    if (op && op->has(kWritesFiles)) use.writing_files.push_back(name);
  }
  return use;
}

std::vector<Endpoint> Endpoints(std::span<const TensorSpec> specs) {
  std::vector<Endpoint> endpoints;
  for (const TensorSpec& spec : specs) {
    if (spec.endpoint.node) endpoints.push_back(spec.endpoint);
  }
  return endpoints;
}

// Counts each node once, though several signatures may reach it.
OpUse FindJointOpUse(const Model& model) {
  const Graph& graph = model.graph();
  std::vector<bool> is_reached(graph.size());
  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  for (const Signature& signature : model.signatures()) {
    const std::vector<Endpoint> inputs = Endpoints(signature.inputs);
    const std::vector<Endpoint> outputs = Endpoints(signature.outputs);
    for (const Node* node : ReachedNodes(graph, {inputs, outputs})) is_reached[node->id] = true;
    feeds.insert(feeds.end(), inputs.begin(), inputs.end());
    fetches.insert(fetches.end(), outputs.begin(), outputs.end());
  }
  // One signature may compute what another is fed.
  std::erase_if(feeds, [&](Endpoint feed) { return is_reached[feed.node->id]; });
  return FindOpUse(graph, {feeds, fetches});
}

void SurveyCheckpoint(const std::string& prefix, Survey& survey) {
  if (!PathExists(prefix + ".index")) return;
  const BundleReader reader(prefix);
  for (std::string_view name : reader.Names()) {
    if (name == "_CHECKPOINTABLE_OBJECT_GRAPH") continue;
    ++survey.checkpoint_tensors;
    if (reader.Entry(name).dtype == DType::kVariant) continue;
    // Reading verifies the checksum.
    const Tensor value = reader.Read(name);
    if (value.dtype() != DType::kString) {
      survey.checkpoint_bytes += value.byte_size();
      continue;
    }
    for (const TString& text : value.span<TString>()) survey.checkpoint_bytes += text.size();
  }
}

}  // namespace

Survey SurveyModel(const Model& model) {
  const Graph& graph = model.graph();
  Survey survey{.graph_bytes = static_cast<int64_t>(MapFile(model.graph_file()).size()),
                .function_count = static_cast<int64_t>(graph.library()->All().size())};
  if (model.is_saved_model()) SurveyCheckpoint(CheckpointPrefix(model.path()), survey);
  try {
    for (const Signature& signature : model.signatures()) {
      survey.signatures.push_back(
          FindOpUse(graph, {Endpoints(signature.inputs), Endpoints(signature.outputs)}));
    }
    survey.all_signatures = FindJointOpUse(model);
    survey.loading = FindOpUse(graph, {.targets = model.setup_nodes()});
  } catch (Error& error) {
    error.AddContext(Format("{} is damaged", Quote(model.graph_file())));
    throw;
  }
  std::erase(survey.loading.reading_files, "RestoreV2");
  return survey;
}

}  // namespace tailrace::cli
