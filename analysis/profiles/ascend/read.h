#pragma once

#include "analysis/profiles/ascend/folder.h"
#include "analysis/profiles/profile.h"
#include "analysis/text/text_file.h"

namespace tailrace::profiles::ascend {

// One for each device, and at least one. A bad file costs only its own part, and gives a warning.
std::vector<Rank> ReadRanks(const RankFolder& folder, const ByteCounter& counter);

// About how many bytes that will count.
int64_t BytesToRead(const RankFolder& folder);

}  // namespace tailrace::profiles::ascend
