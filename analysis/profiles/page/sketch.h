// A rank's timeline, cut down to what a page can hold.
#pragma once

#include <cstddef>
#include <string>

#include "analysis/profiles/profile.h"

namespace tailrace::profiles {

// Keeps the longest `most_spans` spans, and for each track how densely the others lie. As JSON:
//   {origin: [seconds, ns], first_step, names, omitted, damage,
//    tracks: [{process, thread, spans, haze: {start, width, levels}}]}
// Other times are nanoseconds from the origin. `spans` has three numbers for each span, in order of
// time: its start less the previous start, its duration, and an index of `names`. `levels` has one
// digit for each stretch of `width`, from 0 for empty to 9 for full.
std::string SketchTimeline(const Rank& rank, size_t most_spans);

}  // namespace tailrace::profiles
