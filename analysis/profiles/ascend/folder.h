// Which files make up one rank of an Ascend run.
#pragma once

#include <array>

#include "analysis/profiles/ascend/paths.h"

namespace tailrace::profiles::ascend {

struct DataFile {
  std::string path;
  // What the names of the old per-device files tell.
  std::optional<int64_t> device;
  std::optional<int64_t> iteration;
};

enum FileKind {
  kKernelDetails,
  kOpSummary,
  kDatabase,
  kTraceView,
  kTimeline,
  kOpStatistic,
  kStepTraceTime,
  // These alone do not make a rank.
  kApiStatistic,
  kCommunication,
  kAnalysisDatabase,
  kFileKinds,
};

struct RankFolder {
  std::string path;
  std::array<std::vector<DataFile>, kFileKinds> files;
  // Those in which rank_id may stand, the most trusted first.
  Paths info_files;
  std::string start_info;
  bool has_raw_data = false;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// Nothing if the folder is no rank's. `parts` gets the subfolders that belong to the rank.
std::optional<RankFolder> SurveyFolder(const std::string& path, Paths& parts);
// A rank of one file, if that is a CSV, a trace or a database.
std::optional<RankFolder> SurveyFile(const std::string& path);

// Adds a warning, and returns true, if others than its owner can write to the folder.
bool WarnIfWritable(const std::string& folder, std::vector<std::string>& warnings);

}  // namespace tailrace::profiles::ascend
