// Recording profiles.

#include "profile/profiler.h"

#include "python/native/tensor.h"

namespace tailrace::python {
namespace {

void StartProfile(nb::handle logdir) { profile::Start(std::string(ToText(logdir))); }

void StopProfile(bool save) {
  const ReleasedGil released;
  profile::Stop(save);
}

nb::object BeginTrace() {
  if (!profile::IsRecording()) return nb::none();
  return nb::int_(profile::NowNs());
}

void EndTrace(nb::handle name, const nb::dict& values, int64_t start_ns) {
  profile::Metadata metadata;
  for (const auto& [key, value] : values) metadata.emplace_back(ToText(key), ToText(value));
  profile::AddTrace(ToText(name), std::move(metadata), start_ns);
}

}  // namespace

void BindProfiler(nb::module_& module) {
  module.def("start_profile", StartProfile);
  module.def("stop_profile", StopProfile);
  module.def("begin_trace", BeginTrace);
  module.def("end_trace", EndTrace);
}

}  // namespace tailrace::python
