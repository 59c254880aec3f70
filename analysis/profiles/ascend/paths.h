// The parts of an Ascend profiler's folder, as torch_npu's ProfilerPathManager finds them. Paths
// are joined onto the argument as it is, lists are in the system's order, and what is absent is
// empty. An empty argument is an absent folder, never the working directory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tailrace::profiles::ascend {

using Paths = std::vector<std::string>;

inline constexpr std::string_view kFrameworkFolder = "FRAMEWORK";

std::string_view BaseName(std::string_view path);
// Each removes what it finds from the start of the text.
bool TakePrefix(std::string_view& text, std::string_view prefix);
std::string_view TakeDigits(std::string_view& text);
// Nothing unless the whole text is an integer.
std::optional<int64_t> ParseInteger(std::string_view text);

bool IsCannName(std::string_view name);

// The same for all paths to one folder.
std::pair<uint64_t, uint64_t> FolderIdentity(const std::string& path);

// Fails if the folder cannot be listed, as do those below that must search one.
Paths Entries(const std::string& folder);
Paths EntriesOfSubfolder(const std::string& folder, const std::string& name);
// Down to `levels` deep, parents first. A link to a folder above it is listed but not entered.
Paths AllSubfolders(const std::string& folder, int64_t levels);

std::string FrameworkPath(const std::string& rank_folder);
std::string CannPath(const std::string& rank_folder);
std::string PlatformPath(const std::string& rank_folder);
std::string ProfilerInfoPath(const std::string& rank_folder);
std::string HostInfoPath(const std::string& rank_folder);
std::string HostStartLogPath(const std::string& rank_folder);

std::string HostPath(const std::string& cann_folder);
Paths DevicePaths(const std::string& cann_folder);
std::optional<int64_t> DeviceId(std::string_view device_folder);
std::vector<int64_t> DeviceIds(const std::string& cann_folder);
std::string StartInfoPath(const std::string& cann_folder);

// The folder if it holds raw data, or else its children that do.
Paths RawRankFolders(const std::string& folder);

}  // namespace tailrace::profiles::ascend
