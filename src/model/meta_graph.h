// The parts of a SavedModel message that loading uses. Views point into the message.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/reader.h"

namespace tailrace {

struct Asset {
  // The tensor that takes the file's path.
  std::string_view tensor_name;
  std::string_view file_name;
};

struct MetaGraph {
  std::string_view proto;
  // Sorted, without repeats.
  std::vector<std::string> tags;
  std::string_view tensorflow_version;
  std::string_view graph_def;
  // Each value is a SignatureDef.
  std::vector<wire::MapEntry> signatures;
  std::vector<Asset> assets;
  // These are empty where the model has none.
  std::string_view checkpoint_path_tensor;
  std::string_view restore_op;
  std::string_view init_op;
  // A SavedObjectGraph.
  std::string_view object_graph;
};

std::vector<MetaGraph> DecodeMetaGraphs(std::string_view saved_model);

// `tags` is as in LoadOptions. Fails with NOT_FOUND, listing the tag sets.
const MetaGraph& ChooseMetaGraph(const std::vector<MetaGraph>& meta_graphs,
                                 const std::optional<std::vector<std::string>>& tags);

}  // namespace tailrace
