#pragma once

#include "analysis/profiles/profile.h"

namespace tailrace::cli {

void PrintProfileReport(const profiles::Profile& profile);
void PrintProfileDiff(const profiles::Profile& first, const profiles::Profile& other);

}  // namespace tailrace::cli
