// What tailrace.profiler's analysis and path manager are built on. Paths go both ways as bytes.
#include <string>

#include "analysis/profiles/ascend/paths.h"
#include "analysis/profiles/json.h"
#include "analysis/profiles/trace.h"
#include "python/native/tensor.h"

namespace tailrace::python {
namespace {

namespace ascend = profiles::ascend;

std::string ToPath(nb::handle path) { return std::string(ToText(path)); }

nb::bytes ToBytes(std::string_view path) { return nb::bytes(path.data(), path.size()); }

nb::list ToList(const ascend::Paths& paths) {
  nb::list list;
  for (const std::string& path : paths) list.append(ToBytes(path));
  return list;
}

nb::object Analyze(nb::handle path, nb::handle other_path, nb::handle trace_path) {
  const std::string paths[] = {ToPath(path), ToPath(other_path), ToPath(trace_path)};
  std::string json;
  {
    const ReleasedGil released;
    profiles::Profile profile = profiles::ReadProfile(paths[0]);
    std::optional<profiles::Profile> other;
    if (!paths[1].empty()) other = profiles::ReadProfile(paths[1]);
    if (!paths[2].empty()) WriteTrace(profile, paths[2]);
    json = ToJson(profile, other ? &*other : nullptr);
  }
  return ToPythonText(json);
}

}  // namespace

void BindProfileReaders(nb::module_& module) {
  module.def("analyze_profile", Analyze);
  module.attr("ASCEND_FRAMEWORK_DIR") = ToPythonText(ascend::kFrameworkFolder);

  constexpr std::pair<const char*, std::string (*)(const std::string&)> kFinders[] = {
      {"ascend_framework_path", ascend::FrameworkPath},
      {"ascend_cann_path", ascend::CannPath},
      {"ascend_platform_path", ascend::PlatformPath},
      {"ascend_profiler_info_path", ascend::ProfilerInfoPath},
      {"ascend_host_info_path", ascend::HostInfoPath},
      {"ascend_host_start_log_path", ascend::HostStartLogPath},
      {"ascend_host_path", ascend::HostPath},
      {"ascend_start_info_path", ascend::StartInfoPath},
  };
  for (const auto& finder : kFinders) {
    module.def(finder.first,
               [find = finder.second](nb::handle folder) { return ToBytes(find(ToPath(folder))); });
  }
  constexpr std::pair<const char*, ascend::Paths (*)(const std::string&)> kListers[] = {
      {"ascend_entries", ascend::Entries},
      {"ascend_device_paths", ascend::DevicePaths},
      {"ascend_raw_rank_folders", ascend::RawRankFolders},
  };
  for (const auto& lister : kListers) {
    module.def(lister.first,
               [list = lister.second](nb::handle folder) { return ToList(list(ToPath(folder))); });
  }
  module.def("ascend_entries_of_subfolder", [](nb::handle folder, nb::handle name) {
    return ToList(ascend::EntriesOfSubfolder(ToPath(folder), ToPath(name)));
  });
  module.def("ascend_all_subfolders", [](nb::handle folder, int64_t levels) {
    return ToList(ascend::AllSubfolders(ToPath(folder), levels));
  });
  module.def("ascend_device_ids", [](nb::handle folder) {
    nb::list ids;
    for (const int64_t id : ascend::DeviceIds(ToPath(folder))) ids.append(id);
    return ids;
  });
}

}  // namespace tailrace::python
