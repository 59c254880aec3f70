#include "model/meta_graph.h"

#include <algorithm>

#include "base/error.h"

namespace tailrace {
namespace {

using wire::FindBytes;

constexpr std::string_view kInitOpKey = "__saved_model_init_op";
constexpr std::string_view kTrainOpKey = "__saved_model_train_op";

std::vector<std::string> AsSet(std::vector<std::string> tags) {
  std::sort(tags.begin(), tags.end());
  tags.erase(std::unique(tags.begin(), tags.end()), tags.end());
  return tags;
}

std::string DescribeTags(const std::vector<std::string>& tags) {
  return "{" + EscapeForTerminal(Join(tags, ",")) + "}";
}

Asset DecodeAsset(std::string_view proto) {
  return {.tensor_name = FindBytes(FindBytes(proto, 1), 1), .file_name = FindBytes(proto, 2)};
}

// What TF1 kept in collections.
struct Collections {
  std::string_view main_op;
  std::string_view legacy_init_op;
  std::vector<Asset> assets;

  void Read(wire::MapEntry collection) {
    const auto only_node = [&] { return FindBytes(FindBytes(collection.value, 1), 1); };
    if (collection.key == "saved_model_main_op") main_op = only_node();
    if (collection.key == "legacy_init_op") legacy_init_op = only_node();
    if (collection.key != "saved_model_assets") return;
    for (wire::Reader any(FindBytes(collection.value, 5)); any.Next();) {
      assets.push_back(DecodeAsset(FindBytes(any.Bytes(), 2)));
    }
  }
};

void ReadMetaInfo(std::string_view proto, MetaGraph& meta) {
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 4) meta.tags.emplace_back(r.Bytes());
    if (r.field() == 5) meta.tensorflow_version = r.Bytes();
  }
  meta.tags = AsSet(std::move(meta.tags));
}

void ReadSignature(wire::MapEntry signature, MetaGraph& meta) {
  if (signature.key == kInitOpKey) {
    const wire::MapEntry only_output = wire::ReadMapEntry(FindBytes(signature.value, 2));
    meta.init_op = FindBytes(only_output.value, 1);
  } else if (signature.key != kTrainOpKey) {
    meta.signatures.push_back(signature);
  }
}

MetaGraph DecodeMetaGraph(std::string_view proto) {
  MetaGraph meta{.proto = proto};
  Collections collections;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1) ReadMetaInfo(r.Bytes(), meta);
    if (r.field() == 2) meta.graph_def = r.Bytes();
    if (r.field() == 3) {
      meta.checkpoint_path_tensor = FindBytes(r.Bytes(), 1);
      meta.restore_op = FindBytes(r.Bytes(), 3);
    }
    if (r.field() == 4) collections.Read(wire::ReadMapEntry(r.Bytes()));
    if (r.field() == 5) ReadSignature(wire::ReadMapEntry(r.Bytes()), meta);
    if (r.field() == 6) meta.assets.push_back(DecodeAsset(r.Bytes()));
    if (r.field() == 7) meta.object_graph = r.Bytes();
  }
  if (meta.init_op.empty()) meta.init_op = collections.main_op;
  if (meta.init_op.empty()) meta.init_op = collections.legacy_init_op;
  if (meta.assets.empty()) meta.assets = std::move(collections.assets);
  return meta;
}

}  // namespace

std::vector<MetaGraph> DecodeMetaGraphs(std::string_view saved_model) {
  std::vector<MetaGraph> meta_graphs;
  for (wire::Reader r(saved_model); r.Next();) {
    if (r.field() == 2) meta_graphs.push_back(DecodeMetaGraph(r.Bytes()));
  }
  return meta_graphs;
}

const MetaGraph& ChooseMetaGraph(const std::vector<MetaGraph>& meta_graphs,
                                 const std::optional<std::vector<std::string>>& tags) {
  if (!tags && meta_graphs.size() == 1) return meta_graphs[0];
  const std::vector<std::string> wanted = AsSet(tags.value_or(std::vector<std::string>{"serve"}));
  std::vector<std::string> present;
  for (const MetaGraph& meta : meta_graphs) {
    if (meta.tags == wanted) return meta;
    present.push_back(DescribeTags(meta.tags));
  }
  Fail(Code::kNotFound, "no graph has exactly the tags {}; choose one of the tag sets present: {}",
       DescribeTags(wanted), Join(present));
}

}  // namespace tailrace
