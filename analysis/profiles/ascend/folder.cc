#include "analysis/profiles/ascend/folder.h"

#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "analysis/text/text_file.h"
#include "base/error.h"
#include "base/file.h"

namespace tailrace::profiles::ascend {
namespace {

constexpr std::string_view kOutputFolder = "ASCEND_PROFILER_OUTPUT";
constexpr size_t kTimestampDigits = 14;

// A name is a stem, any of "_slice" and "_<number>", and an extension.
constexpr struct {
  std::string_view stem;
  std::string_view extension;
  FileKind kind;
} kNames[] = {
    {"kernel_details", ".csv", kKernelDetails},
    {"op_summary", ".csv", kOpSummary},
    {"ascend_pytorch_profiler", ".db", kDatabase},
    {"ascend_mindspore_profiler", ".db", kDatabase},
    {"msprof", ".db", kDatabase},
    {"trace_view", ".json", kTraceView},
    {"msprof", ".json", kTimeline},
    {"op_statistic", ".csv", kOpStatistic},
    {"step_trace_time", ".csv", kStepTraceTime},
    {"api_statistic", ".csv", kApiStatistic},
    {"communication", ".json", kCommunication},
    {"analysis", ".db", kAnalysisDatabase},
};

bool IsExtension(std::string_view text, std::string_view extension) {
  return text.size() == extension.size() &&
         strncasecmp(text.data(), extension.data(), text.size()) == 0;
}

// Exporting twice leaves the same file under two times, and its rows must not count twice.
bool IsRepeatedExport(const std::string& path, const std::string& earlier) {
  constexpr size_t kComparedBytes = 1 << 16;
  const size_t stem = path.rfind('_');
  if (path.rfind('.') - stem != kTimestampDigits + 1 || path.size() != earlier.size() ||
      path.compare(0, stem, earlier, 0, stem) != 0) {
    return false;
  }
  try {
    return RegularFileSize(path) == RegularFileSize(earlier) &&
           ReadFile(path, kComparedBytes) == ReadFile(earlier, kComparedBytes);
  } catch (const Error&) {
    return false;  // Reading it will say what is wrong.
  }
}

std::optional<int64_t> SliceNumber(std::string_view path) {
  std::string_view name = BaseName(path);
  name.remove_prefix(std::min(name.find("_slice_"), name.size()));
  return TakePrefix(name, "_slice_") ? ParseInteger(TakeDigits(name)) : std::nullopt;
}

bool AddFile(const std::string& path, std::optional<int64_t> device, RankFolder& rank) {
  for (const auto& [stem, extension, kind] : kNames) {
    std::string_view name = BaseName(path);
    if (!TakePrefix(name, stem)) continue;
    const bool is_slice = TakePrefix(name, "_slice");
    std::vector<std::string_view> numbers;
    while (TakePrefix(name, "_")) numbers.push_back(TakeDigits(name));
    if (!IsExtension(name, extension)) continue;

    std::vector<DataFile>& files = rank.files[kind];
    if (!files.empty() && IsRepeatedExport(path, files.back().path)) {
      rank.notes.push_back(
          Format("{} repeats an earlier export, and is left out.", BaseName(path)));
      return true;
    }
    const std::optional<int64_t> previous =
        files.empty() ? std::nullopt : SliceNumber(files.back().path);
    if (previous && SliceNumber(path) > *previous + 1) {
      rank.warnings.push_back(
          Format("{}_slice_{}, before '{}', is missing", stem, *previous + 1, path));
    }
    DataFile& file = files.emplace_back(DataFile{path, device});
    if (!is_slice && numbers.size() >= 2 && numbers.back().size() < kTimestampDigits) {
      file.device = ParseInteger(numbers[0]);
      file.iteration = ParseInteger(numbers.back());
    }
    return true;
  }
  return false;
}

// Slice 10 comes after slice 9.
Paths InNaturalOrder(Paths paths) {
  std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return paths;
}

void AddFilesOf(const std::string& folder, std::string_view name, std::optional<int64_t> device,
                RankFolder& rank) {
  try {
    for (const std::string& path : InNaturalOrder(EntriesOfSubfolder(folder, std::string(name)))) {
      AddFile(path, device, rank);
    }
  } catch (const Error& error) {
    rank.warnings.push_back(error.message());
  }
}

void AddCannFolder(const std::string& folder, RankFolder& rank) {
  rank.has_raw_data = true;
  try {
    AddFilesOf(folder, "mindstudio_profiler_output", {}, rank);
    AddFilesOf(folder, "analyze", {}, rank);
    if (const std::string info = JoinPath(folder, "host/info.json"); PathExists(info)) {
      rank.info_files.push_back(info);
    }
    for (const std::string& path : InNaturalOrder(DevicePaths(folder))) {
      const std::optional<int64_t> device = DeviceId(path);
      AddFilesOf(path, "summary", device, rank);
      AddFilesOf(path, "timeline", device, rank);
      const std::string info = JoinPath(path, Format("info.json.{}", device.value_or(0)));
      if (PathExists(info)) rank.info_files.push_back(info);
    }
    if (rank.start_info.empty()) rank.start_info = StartInfoPath(folder);
  } catch (const Error& error) {
    rank.warnings.push_back(error.message());
  }
}

bool HasData(const RankFolder& rank) {
  return std::any_of(rank.files.begin(), rank.files.begin() + kApiStatistic,
                     [](const auto& files) { return !files.empty(); });
}

// The framework's export repeats the toolkit's, so each kind comes from one of them.
void FillIn(RankFolder& rank, const RankFolder& cann) {
  for (int kind = 0; kind < kFileKinds; ++kind) {
    if (rank.files[kind].empty()) rank.files[kind] = cann.files[kind];
  }
  rank.info_files.insert(rank.info_files.end(), cann.info_files.begin(), cann.info_files.end());
  rank.notes.insert(rank.notes.end(), cann.notes.begin(), cann.notes.end());
  rank.warnings.insert(rank.warnings.end(), cann.warnings.begin(), cann.warnings.end());
  rank.start_info = cann.start_info;
  rank.has_raw_data |= cann.has_raw_data;
}

}  // namespace

std::optional<RankFolder> SurveyFolder(const std::string& path, Paths& parts) {
  const std::string_view name = BaseName(path);
  const std::string output = JoinPath(path, kOutputFolder);
  const bool is_output = name == kOutputFolder;
  const Paths entries = InNaturalOrder(Entries(path));
  RankFolder rank = {.path = path, .has_raw_data = !FrameworkPath(path).empty()};
  if (std::string info = ProfilerInfoPath(is_output ? JoinPath(path, "..") : path); !info.empty()) {
    rank.info_files.push_back(std::move(info));
  }
  const bool is_framework_run = rank.has_raw_data || !rank.info_files.empty() || is_output ||
                                IsDirectory(output) || name.ends_with("_ascend_pt") ||
                                name.ends_with("_ascend_ms");
  // One that was renamed, or is called ".", is known by what it holds.
  const bool is_cann = IsCannName(name) ||
                       IsDirectory(JoinPath(path, "mindstudio_profiler_output")) ||
                       !StartInfoPath(path).empty();

  AddFilesOf(path, kOutputFolder, {}, rank);
  RankFolder cann;
  if (is_cann) AddCannFolder(path, cann);
  for (const std::string& entry : entries) {
    if (!IsDirectory(entry)) {
      AddFile(entry, {}, cann);
    } else if (is_framework_run && IsCannName(BaseName(entry))) {
      AddCannFolder(entry, cann);
      AddFilesOf(entry, "", {}, cann);
      parts.push_back(entry);
    } else if (is_cann || entry == output) {
      parts.push_back(entry);
    }
  }
  FillIn(rank, cann);
  if (!is_framework_run && !is_cann && !HasData(rank)) return std::nullopt;
  if (!WarnIfWritable(path, rank.warnings)) WarnIfWritable(output, rank.warnings);
  return rank;
}

std::optional<RankFolder> SurveyFile(const std::string& path) {
  RankFolder rank = {.path = path};
  if (AddFile(path, {}, rank)) return rank;
  const std::string_view extension =
      std::string_view(path).substr(std::min(path.rfind('.'), path.size()));
  for (const auto& name : kNames) {
    if (!IsExtension(extension, name.extension)) continue;
    rank.files[name.kind].push_back({path});
    return rank;
  }
  return std::nullopt;
}

bool WarnIfWritable(const std::string& folder, std::vector<std::string>& warnings) {
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0 || !(status.st_mode & (S_IWGRP | S_IWOTH))) return false;
  warnings.push_back(
      Format("'{}' is writable by other users (mode {:o}), who could have changed its files",
             folder, status.st_mode & 0777));
  return true;
}

}  // namespace tailrace::profiles::ascend
