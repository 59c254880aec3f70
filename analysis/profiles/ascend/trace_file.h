// The vendor's traces: trace_view.json, and msprof's timelines. Tracks may be named after their
// events, so a first pass surveys the file, and later ones stream it.
#pragma once

#include "analysis/profiles/ascend/folder.h"
#include "analysis/profiles/ascend/host.h"
#include "analysis/profiles/ascend/kernels.h"
#include "analysis/profiles/ascend/trace_events.h"

namespace tailrace::profiles::ascend {

class TraceFile {
 public:
  TraceFile(DataFile file, Clock clock) : file_(std::move(file)), clock_(clock) {}

  // On damage it throws, having taken in what came before. Later passes stop there silently.
  void Survey(const ByteCounter& counter, Host& host);
  // Slices of one timeline name their tracks only once.
  void BorrowNames(const TraceFile& other);

  std::optional<int64_t> start_ns() const { return start_ns_; }
  bool has_device_events() const { return HasEventsOf("Ascend Hardware"); }
  bool has_overlap_analysis() const { return HasEventsOf("Overlap Analysis"); }

  void GiveEvents(EventSink sink) const;

  // Gives the kernels, and the spans of the vendor's Overlap Analysis as if they were kernels.
  void GiveDeviceWork(const ByteCounter& counter, KernelSink kernels, KernelSink overlap) const;

 private:
  struct Process {
    std::string name;
    std::optional<int64_t> device;
    StringMap<std::string> threads;
    bool has_events = false;
  };

  bool HasEventsOf(std::string_view process) const;
  void NameTrack(const TraceEvent& event);
  void ReadAgain(
      const ByteCounter& counter, bool keeps_args,
      FunctionRef<void(const TraceEvent&, const Process&, std::string_view thread)> sink) const;

  DataFile file_;
  Clock clock_;
  StringMap<Process> processes_;
  std::optional<int64_t> start_ns_;
  bool is_damaged_ = false;
};

}  // namespace tailrace::profiles::ascend
