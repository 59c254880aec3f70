#include "analysis/dumps/runs.h"

#include <unistd.h>

#include <map>

#include "analysis/dumps/events.h"
#include "base/file.h"
#include "base/string_map.h"
#include "wire/reader.h"

namespace tailrace::dumps {
namespace {

using SetsByTime = std::multimap<double, RunFiles>;

void ReadMetadata(RunFiles& set) {
  using Field = tfdbg::DebugMetadata;
  RecordFile file(set.Path(tfdbg::kMetadata));
  file.Refresh();
  const bool is_read = file.Next([&](Bytes record, uint64_t) {
    const Envelope envelope(record.view);
    set.starting_wall_time = envelope.wall_time;
    set.run_id = wire::FindBytes(envelope.payload, Field::kTfdbgRunId);
    set.tensorflow_version = wire::FindBytes(envelope.payload, Field::kTensorflowVersion);
    set.file_version = wire::FindBytes(envelope.payload, Field::kFileVersion);
  });
  if (is_read) return;
  const Damage empty = {Damage::kCutShort, set.Path(tfdbg::kMetadata), 0, "it is empty"};
  set.metadata_damage = ToString(file.damage().value_or(empty));
}

void FindSets(const std::string& folder, bool look_inside, SetsByTime& sets) {
  constexpr std::string_view kSuffix = ".metadata";
  for (const std::string& name : ListDirectory(folder)) {
    const std::string path = JoinPath(folder, name);
    if (IsDirectory(path)) {
      if (look_inside && access(path.c_str(), R_OK) == 0) FindSets(path, false, sets);
    } else if (name.starts_with(tfdbg::kFilePrefix) && name.ends_with(kSuffix)) {
      RunFiles set = {folder, {path.substr(0, path.size() - kSuffix.size())}};
      ReadMetadata(set);
      sets.emplace(set.starting_wall_time, set);
    }
  }
}

}  // namespace

std::string RunFiles::Path(tfdbg::File file, size_t set) const {
  return prefixes.at(set) + "." + std::string(tfdbg::kFileSuffixes[file]);
}

std::vector<RunFiles> ListRuns(const std::string& root) {
  SetsByTime sets;
  FindSets(root, true, sets);
  std::vector<RunFiles> runs;
  StringMap<size_t> places;
  for (auto& [time, set] : sets) {
    const auto [place, is_new] = places.emplace(JoinPath(set.folder, set.run_id), runs.size());
    if (is_new || set.run_id.empty()) {
      runs.push_back(std::move(set));
    } else {
      runs[place->second].prefixes.push_back(set.prefixes[0]);
    }
  }
  return runs;
}

}  // namespace tailrace::dumps
