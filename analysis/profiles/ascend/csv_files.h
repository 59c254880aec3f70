// The vendor's CSV files, with old or new columns. Each reader fails if a file is of no use.
#pragma once

#include "analysis/profiles/ascend/folder.h"
#include "analysis/profiles/ascend/kernels.h"
#include "analysis/text/text_file.h"

namespace tailrace::profiles::ascend {

using Warnings = std::vector<std::string>;

// kernel_details or op_summary. Returns the unit, in nanoseconds, to which the start times were
// rounded by passing through a double or a spreadsheet; 1 if they were not.
int64_t ReadKernelCsv(const DataFile& file, Clock clock, const ByteCounter& counter,
                      Warnings& warnings, KernelSink sink);

// The vendor's summaries, each added to the rank of its device.
void ReadOpStatistic(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks);
void ReadStepTraceTime(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks);
void ReadApiStatistic(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks);

}  // namespace tailrace::profiles::ascend
