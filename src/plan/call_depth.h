// Lets functions call each other deeply without overflowing the host program's stack.
#pragma once

#include "base/function_ref.h"

namespace tailrace {

// A branch or a loop's body counts as a call.
inline constexpr int kMaxCallDepth = 50'000;

// Runs the call that is number `depth` of those in progress. Deep ones run on a stack of our own,
// while the caller waits. Fails with RESOURCE_EXHAUSTED beyond kMaxCallDepth.
void RunAtDepth(int depth, FunctionRef<void()> call);

}  // namespace tailrace
