#pragma once

#include "analysis/profiles/profile.h"
#include "analysis/profiles/xplane/space.h"

namespace tailrace::xplane {

// Fills in the rank's ops, nodes, steps and gaps from the host's plane. On damage among the events
// it throws, having filled in what came before.
void Summarise(const Space& space, const Plane& host, profiles::Rank& rank);

// The "Type" of an event named "node:Type", which is how XProf knows an op; otherwise empty.
std::string_view OpTypeOf(const EventType& type, const Space& space);

}  // namespace tailrace::xplane
