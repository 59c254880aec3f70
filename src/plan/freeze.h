// SavedModel weights are variables. A plan takes the ones that it never writes as constants.
#pragma once

#include <set>
#include <vector>

#include "op/variable.h"
#include "plan/effects.h"
#include "plan/flow.h"

namespace tailrace {

struct FrozenVariable {
  Ref<Variable> variable;
  uint64_t version;

  bool operator==(const FrozenVariable&) const = default;
  bool is_stale() const { return variable->version() != version; }
};

// Replaces named handles, and reads of variables that are not `excluded`, by constants. The flow
// is valid until one of the returned variables is stale.
std::vector<FrozenVariable> FreezeVariables(Flow& flow, ResourceTable& resources,
                                            FunctionAnalysis& analysis,
                                            const std::set<const Variable*>& excluded);

bool MayWriteVariables(const Flow& flow, FunctionAnalysis& analysis);

// The functions that an instruction's attributes name.
std::vector<FunctionAttr> CalledFunctions(const Instruction& instruction);

}  // namespace tailrace
