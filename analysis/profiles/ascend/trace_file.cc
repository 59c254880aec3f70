#include "analysis/profiles/ascend/trace_file.h"

#include <algorithm>

#include "base/error.h"

namespace tailrace::profiles::ascend {
namespace {

std::optional<Event::Phase> PhaseOf(char letter) {
  if (letter == 'I') return Event::kInstant;
  if (std::string_view("XiCstf").find(letter) == std::string_view::npos) return std::nullopt;
  return static_cast<Event::Phase>(letter);
}

bool IsCommunication(std::string_view process) {
  return process == "HCCL" || process == "Communication";
}

// The device's other tasks copy, signal and wait.
bool IsKernel(std::string_view task_type) {
  return task_type.find("AI_") != task_type.npos || task_type.find("MIX_") != task_type.npos ||
         task_type.find("AICORE") != task_type.npos || task_type.find("AIVEC") != task_type.npos ||
         task_type.find("AICPU") != task_type.npos || task_type.starts_with("DSA");
}

}  // namespace

void TraceFile::NameTrack(const TraceEvent& event) {
  Process& process = processes_[event.pid];
  std::string_view label = event.label;
  if (event.name == "process_name") process.name = label;
  if (event.name == "thread_name") process.threads[event.tid] = label;
  if (event.name == "process_labels" && TakePrefix(label, "NPU "))
    process.device = ParseInteger(label);
}

void TraceFile::Survey(const ByteCounter& counter, Host& host) {
  is_damaged_ = true;
  ReadTraceEvents(file_.path, counter, /*keeps_args=*/false, [&](const TraceEvent& event) {
    if (event.phase == 'M') return NameTrack(event);
    if (!event.start_ns || !PhaseOf(event.phase)) return;
    const int64_t start = clock_.ToUnix(*event.start_ns);
    start_ns_ = std::min(start, start_ns_.value_or(start));
    if (event.phase != Event::kSpan) return;
    processes_[event.pid].has_events = true;
    std::string_view name = event.name;
    if (!event.level.empty()) {
      host.AddCall(event.level, name.substr(name.find('@') + 1), event.duration_ns);
    } else if (TakePrefix(name, "ProfilerStep#")) {
      if (const auto id = ParseInteger(name))
        host.AddMarker({*id, start, start + event.duration_ns});
    }
  });
  is_damaged_ = false;
}

void TraceFile::BorrowNames(const TraceFile& other) {
  for (const auto& [pid, theirs] : other.processes_) {
    Process& ours = processes_[pid];
    if (ours.name.empty()) ours.name = theirs.name;
    if (!ours.device) ours.device = theirs.device;
    ours.threads.insert(theirs.threads.begin(), theirs.threads.end());
  }
}

bool TraceFile::HasEventsOf(std::string_view process) const {
  return std::any_of(processes_.begin(), processes_.end(), [&](const auto& entry) {
    return entry.second.has_events && entry.second.name == process;
  });
}

void TraceFile::ReadAgain(
    const ByteCounter& counter, bool keeps_args,
    FunctionRef<void(const TraceEvent&, const Process&, std::string_view thread)> sink) const {
  if (!start_ns_) return;
  const Process unnamed;
  try {
    ReadTraceEvents(file_.path, counter, keeps_args, [&](const TraceEvent& event) {
      if (!event.start_ns) return;
      const auto found = processes_.find(event.pid);
      const Process& process = found == processes_.end() ? unnamed : found->second;
      const auto thread = process.threads.find(event.tid);
      sink(event, process, thread == process.threads.end() ? event.tid : thread->second);
    });
  } catch (const Error& error) {
    if (!is_damaged_ || error.code() != Code::kDataLoss) throw;
  }
}

void TraceFile::GiveEvents(EventSink sink) const {
  std::string group;
  std::string track;
  ReadAgain(
      nullptr, /*keeps_args=*/true,
      [&](const TraceEvent& event, const Process& process, std::string_view thread) {
        const std::optional<Event::Phase> phase = PhaseOf(event.phase);
        if (!phase) return;
        group = process.name.empty() ? event.pid : process.name;
        if (const std::optional<int64_t> device = process.device ? process.device : file_.device) {
          group.append(" (NPU ").append(std::to_string(*device)).append(")");
        }
        track = thread;
        // A marked range begins and ends inside Python calls, so the two kinds would not nest.
        if (event.category == "python_function") track += " (Python calls)";
        const bool is_stream =
            process.name == "Ascend Hardware" && !thread.starts_with("Step Trace");
        sink({.phase = *phase,
              .process = group,
              .thread = track,
              .name = event.name,
              .category = event.category,
              .start_ns = clock_.ToUnix(event.start_ns.value_or(0)),
              .duration_ns = event.duration_ns,
              .flow = event.id,
              .args = event.args,
              .is_queued = is_stream || IsCommunication(process.name) ||
                           process.name == "Overlap Analysis"});
      });
}

void TraceFile::GiveDeviceWork(const ByteCounter& counter, KernelSink kernels,
                               KernelSink overlap) const {
  ReadAgain(
      counter, /*keeps_args=*/false,
      [&](const TraceEvent& event, const Process& process, std::string_view thread) {
        if (event.phase != Event::kSpan) return;
        KernelRow row = {.device = process.device ? process.device : file_.device,
                         .step = file_.iteration,
                         .name = event.name,
                         .core = event.task_type,
                         .start_ns = clock_.ToUnix(event.start_ns.value_or(0)),
                         .duration_ns = event.duration_ns};
        if (process.name == "Overlap Analysis") {
          overlap(row);
        } else if (process.name == "Ascend Hardware" && IsKernel(event.task_type)) {
          kernels(row);
        } else if (IsCommunication(process.name) && (thread.find("Communication") != thread.npos ||
                                                     event.name.starts_with("hcom_"))) {
          row.core = "COMMUNICATION";
          kernels(row);
        }
      });
}

}  // namespace tailrace::profiles::ascend
