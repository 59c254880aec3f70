// A device's kernel rows, wherever they come from, and the figures that follow from them.
#pragma once

#include "analysis/profiles/steps.h"

namespace tailrace::profiles::ascend {

// Old files count from when the machine started.
struct Clock {
  int64_t ToUnix(int64_t time_ns) const {
    constexpr int64_t kThirtyYearsNs = 1'000'000'000'000'000'000;
    return time_ns < kThirtyYearsNs ? time_ns + boot_time_ns : time_ns;
  }

  int64_t boot_time_ns = 0;
};

struct KernelRow {
  bool is_communication() const;

  std::optional<int64_t> device;
  std::optional<int64_t> step;
  std::string_view name;
  // Each may be empty or "N/A".
  std::string_view type;
  std::string_view core;
  std::string_view stream;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
};

using KernelSink = FunctionRef<void(const KernelRow&)>;

// For a rank without a trace.
void GiveAsEvent(const KernelRow& row, EventSink sink);

// The rank for a device, which is added if need be. An unknown device matches any.
Rank& RankOf(std::optional<int64_t> device, std::vector<Rank>& ranks);

class KernelTally {
 public:
  // Without `keeps_times` there are no steps, and memory does not grow with the rows.
  explicit KernelTally(std::span<const StepMarker> markers, bool keeps_times = true)
      : markers_(markers), keeps_times_(keeps_times) {}

  void Add(const KernelRow& row);
  // One for each device.
  std::vector<Rank> Finish();

 private:
  struct Places {
    size_t node = SIZE_MAX;
    size_t op = SIZE_MAX;
  };
  struct Device {
    Rank rank;
    StepBuilder steps;
    StringMap<size_t> op_places;
    // By the number of a kernel's name: its node, and the op that it last belonged to.
    std::vector<Places> places;
    bool has_guessed_types = false;
  };

  static void AddComputing(const KernelRow& row, uint32_t name, Device& device);

  std::span<const StepMarker> markers_;
  bool keeps_times_;
  std::map<std::optional<int64_t>, Device> devices_;
};

}  // namespace tailrace::profiles::ascend
