// A device's kernel rows, wherever they come from, and the figures that follow from them.
#pragma once

#include "analysis/profiles/steps.h"

namespace tailrace::profiles::ascend {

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
  struct Device {
    Rank rank;
    StepBuilder steps;
    StringMap<size_t> op_places;
    // By the number of a kernel's name, as are the rank's nodes.
    std::vector<size_t> latest_ops;
    bool has_guessed_types = false;
  };

  static void AddComputing(const KernelRow& row, uint32_t name, Device& device);

  std::span<const StepMarker> markers_;
  bool keeps_times_;
  std::map<std::optional<int64_t>, Device> devices_;
};

}  // namespace tailrace::profiles::ascend
