#include "analysis/profiles/ascend/paths.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>

#include "base/file.h"

namespace tailrace::profiles::ascend {
namespace {

bool TakeNumbered(std::string_view& text, std::string_view prefix) {
  return TakePrefix(text, prefix) && !TakeDigits(text).empty();
}

Paths Subfolders(const std::string& folder, bool (*is_wanted)(std::string_view name)) {
  Paths paths = Entries(folder);
  std::erase_if(paths, [&](const std::string& path) {
    return !is_wanted(BaseName(path)) || !IsDirectory(path);
  });
  return paths;
}

Paths Subfolders(const std::string& folder) {
  return Subfolders(folder, [](std::string_view) { return true; });
}

std::string First(const Paths& paths) { return paths.empty() ? "" : paths[0]; }

std::string IfPresent(const std::string& folder, std::string_view name) {
  const std::string path = JoinPath(folder, name);
  return !folder.empty() && PathExists(path) ? path : "";
}

void AddSubfolders(const std::string& folder, int64_t levels,
                   std::vector<std::pair<uint64_t, uint64_t>>& above, Paths& paths) {
  if (levels <= 0) return;
  const auto identity = FolderIdentity(folder);
  if (std::find(above.begin(), above.end(), identity) != above.end()) return;
  above.push_back(identity);
  for (const std::string& path : Subfolders(folder)) {
    paths.push_back(path);
    AddSubfolders(path, levels - 1, above, paths);
  }
  above.pop_back();
}

bool HoldsRawData(const std::string& folder) {
  return !FrameworkPath(folder).empty() || !CannPath(folder).empty();
}

}  // namespace

std::string_view BaseName(std::string_view path) {
  path = path.substr(0, path.find_last_not_of('/') + 1);
  return path.substr(path.rfind('/') + 1);
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool IsCannName(std::string_view name) {
  return TakeNumbered(name, "PROF_") && TakeNumbered(name, "_") && TakePrefix(name, "_") &&
         !name.empty() && std::isalnum(name[0] & 0xff);
}

std::pair<uint64_t, uint64_t> FolderIdentity(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("list", path);
  return {status.st_dev, status.st_ino};
}

Paths Entries(const std::string& folder) {
  Paths paths;
  if (folder.empty()) return paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) FailWithErrno("list", folder);
  while (const dirent* entry = readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") paths.push_back(JoinPath(folder, name));
  }
  return paths;
}

Paths EntriesOfSubfolder(const std::string& folder, const std::string& name) {
  const std::string path = name.starts_with('/') ? name : IfPresent(folder, name);
  return IsDirectory(path) ? Entries(path) : Paths();
}

Paths AllSubfolders(const std::string& folder, int64_t levels) {
  std::vector<std::pair<uint64_t, uint64_t>> above;
  Paths paths;
  AddSubfolders(folder, levels, above, paths);
  return paths;
}

std::string FrameworkPath(const std::string& rank_folder) {
  const std::string path = IfPresent(rank_folder, kFrameworkFolder);
  return IsDirectory(path) ? path : "";
}

std::string CannPath(const std::string& rank_folder) {
  return First(Subfolders(rank_folder, IsCannName));
}

std::string PlatformPath(const std::string& rank_folder) {
  return First(Subfolders(rank_folder,
                          [](std::string_view name) { return TakeNumbered(name, "PLATFORM_"); }));
}

std::string ProfilerInfoPath(const std::string& rank_folder) {
  for (const std::string& path : Entries(rank_folder)) {
    std::string_view name = BaseName(path);
    if (name == "profiler_info.json") return path;
    if (TakeNumbered(name, "profiler_info_") && name.starts_with(".json")) return path;
  }
  return "";
}

std::string HostInfoPath(const std::string& rank_folder) {
  return IfPresent(CannPath(rank_folder), "host/info.json");
}

std::string HostStartLogPath(const std::string& rank_folder) {
  return IfPresent(CannPath(rank_folder), "host/host_start.log");
}

std::string HostPath(const std::string& cann_folder) { return IfPresent(cann_folder, "host"); }

Paths DevicePaths(const std::string& cann_folder) {
  return Subfolders(cann_folder,
                    [](std::string_view name) { return TakeNumbered(name, "device_"); });
}

std::optional<int64_t> DeviceId(std::string_view device_folder) {
  std::string_view name = BaseName(device_folder);
  return TakePrefix(name, "device_") ? ParseInteger(name) : std::nullopt;
}

std::vector<int64_t> DeviceIds(const std::string& cann_folder) {
  std::vector<int64_t> ids;
  for (const std::string& path : DevicePaths(cann_folder)) {
    const std::optional<int64_t> id = DeviceId(path);
    if (!id) return {};
    ids.push_back(*id);
  }
  return ids;
}

std::string StartInfoPath(const std::string& cann_folder) {
  if (std::string path = IfPresent(cann_folder, "host/start_info"); !path.empty()) return path;
  const std::string device = First(DevicePaths(cann_folder));
  std::string_view suffix = BaseName(device);
  if (!TakePrefix(suffix, "device_") || suffix.find('_') != suffix.npos) return "";
  return IfPresent(device, "start_info." + std::string(suffix));
}

Paths RawRankFolders(const std::string& folder) {
  if (!IsDirectory(folder)) return {};
  if (HoldsRawData(folder)) return {folder};
  Paths paths = Subfolders(folder);
  std::erase_if(paths, [](const std::string& path) { return !HoldsRawData(path); });
  return paths;
}

}  // namespace tailrace::profiles::ascend
