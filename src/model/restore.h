// Gives a SavedModel's variables and tables their saved values.
#pragma once

#include <span>
#include <string>

#include "model/meta_graph.h"
#include "model/signature.h"
#include "plan/session.h"

namespace tailrace {

// The nodes that a meta graph names for loading. Each may be null.
struct SetupNodes {
  Node* restore = nullptr;
  Node* init = nullptr;
};

SetupNodes FindSetupNodes(const MetaGraph& meta, const Graph& graph);

// Runs the restore op and then the init op. A model may lack a checkpoint only if no signature uses
// what the checkpoint would hold.
void RestoreSavedModel(const std::string& folder, const MetaGraph& meta, SetupNodes nodes,
                       std::span<const Signature> signatures, Session& session);

}  // namespace tailrace
