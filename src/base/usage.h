// What the runtime uses of the machine, for profiles.
#pragma once

#include <cstdint>

namespace tailrace {

// The bytes that AllocateBlock has taken from the system and not given back.
int64_t HeldBytes();
// The most that it has held since ResetPeakBytes.
int64_t PeakBytes();
void ResetPeakBytes();

// The most threads among which a loop of this thread was shared since the last call: at least 1.
int TakeThreadsUsed();

}  // namespace tailrace
