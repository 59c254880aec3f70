#include "analysis/profiles/ascend/host.h"

#include <algorithm>

namespace tailrace::profiles::ascend {

void Host::AddMarker(const StepMarker& marker) {
  const auto is_earlier = [&](const StepMarker& other) {
    return other.start_ns <= marker.start_ns;
  };
  markers_.insert(std::partition_point(markers_.begin(), markers_.end(), is_earlier), marker);
}

void Host::AddCall(std::string_view level, std::string_view name, int64_t duration_ns) {
  key_.assign(level).append(1, '\0').append(name);
  const auto [place, is_new] = api_places_.try_emplace(key_, apis_.size());
  if (is_new) apis_.push_back({std::string(level), std::string(name)});
  Api& api = apis_[place->second];
  // Welford's update.
  const double earlier = static_cast<double>(api.time.count);
  const double deviation =
      is_new
          ? 0
          : (static_cast<double>(duration_ns) - static_cast<double>(api.time.total_ns) / earlier) /
                1000;
  api.variance = (api.variance + deviation * deviation / (earlier + 1)) * earlier / (earlier + 1);
  api.time.Add(duration_ns);
}

}  // namespace tailrace::profiles::ascend
