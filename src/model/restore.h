// Gives a SavedModel's variables and tables their saved values.
#pragma once

#include <span>
#include <string>

#include "model/meta_graph.h"
#include "model/signature.h"
#include "op/variable.h"
#include "plan/session.h"

namespace tailrace {

// The nodes that loading runs. Each may be null.
struct SetupNodes {
  Node* restore = nullptr;
  Node* init = nullptr;
};

// A model may lack its checkpoint only if no signature uses what that would hold.
SetupNodes FindSetupNodes(const std::string& folder, const MetaGraph& meta, const Graph& graph,
                          std::span<const Signature> signatures);

std::string AssetPath(const std::string& folder, const Asset& asset);

// The session's variable for a node, or null if the node is not one that names a variable.
Ref<Variable> VariableOf(const Node& node, Session& session);

// Runs the restore op, and then the init op.
void RestoreSavedModel(const std::string& folder, const MetaGraph& meta, SetupNodes nodes,
                       Session& session);

}  // namespace tailrace
