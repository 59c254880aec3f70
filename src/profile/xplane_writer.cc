#include "profile/xplane_writer.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/string_map.h"
#include "base/usage.h"
#include "base/version.h"
#include "profile/xplane_format.h"
#include "wire/writer.h"

namespace tailrace::profile {
namespace {

using namespace xplane;
using wire::Writer;

// A proto3 reader refuses a string that is not UTF-8.
void AddText(Writer& message, uint32_t field, std::string_view text) {
  wire::AddBytes(message, field, EscapeForTerminal(text));
}

template <class Number>
bool Parse(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

// Adds statistics to one message. Ids count from 1.
class Stats {
 public:
  Stats(Writer& message, uint32_t field) : message_(message), field_(field) {}

  void Int(size_t index, int64_t value) { Begin(index).add_int64(XStat::kSigned, value); }
  void Unsigned(size_t index, uint64_t value) { Begin(index).add_uint64(XStat::kUnsigned, value); }
  void Real(size_t index, double value) { Begin(index).add_double(XStat::kDouble, value); }
  void Text(size_t index, std::string_view value) {
    if (value.empty()) return;
    Writer stat = Begin(index);
    AddText(stat, XStat::kString, value);
  }
  // As in TensorFlow, text that spells a number is stored as one.
  void Any(size_t index, std::string_view value) {
    if (int64_t whole = 0; Parse(value, whole)) return Int(index, whole);
    if (double real = 0; Parse(value, real)) return Real(index, real);
    Text(index, value);
  }

 private:
  Writer Begin(size_t index) {
    Writer stat(message_, field_);
    stat.add_uint64(XStat::kMetadataId, index + 1);
    return stat;
  }

  Writer& message_;
  uint32_t field_;
};

// Tailrace's own names, then the keys of traces.
class StatNames {
 public:
  StatNames() {
    for (std::string_view name : kStatNames) IndexOf(name);
  }

  size_t IndexOf(std::string_view name) {
    const auto [entry, is_new] = indices_.try_emplace(std::string(name), names_.size());
    if (is_new) names_.push_back(entry->first);
    return entry->second;
  }

  void AddTo(Writer& plane) const {
    for (size_t i = 0; i < names_.size(); ++i) {
      Writer entry(plane, XPlane::kStatMetadata);
      entry.add_uint64(MapEntry::kKey, i + 1);
      Writer metadata(entry, MapEntry::kValue);
      metadata.add_uint64(XStatMetadata::kId, i + 1);
      AddText(metadata, XStatMetadata::kName, names_[i]);
    }
  }

 private:
  StringMap<size_t> indices_;
  std::vector<std::string_view> names_;
};

void AddSite(Writer& plane, size_t index, const Site& site, const Totals& totals) {
  Writer entry(plane, XPlane::kEventMetadata);
  entry.add_uint64(MapEntry::kKey, index + 1);
  Writer metadata(entry, MapEntry::kValue);
  metadata.add_uint64(XEventMetadata::kId, index + 1);
  AddText(metadata, XEventMetadata::kName,
          site.is_op() ? Format("{}:{}", site.name, site.type) : site.name);
  Stats stats(metadata, XEventMetadata::kStats);
  if (site.kind == Site::Kind::kCall) stats.Int(kIsCall, 1);
  if (!site.is_op()) return;
  AddText(metadata, XEventMetadata::kDisplayName, site.type);
  stats.Text(kKernel, site.kernel);
  stats.Text(kShapes, site.shapes);
  stats.Text(kFusedNodes, site.fused_nodes);
  stats.Int(kTotalCalls, totals.calls);
  stats.Int(kTotalNs, totals.self_ns);
  stats.Int(kShortestNs, totals.shortest_ns);
  stats.Int(kLongestNs, totals.longest_ns);
  stats.Real(kTotalFlops, totals.cost.flops);
  stats.Real(kTotalBytes, totals.cost.bytes);
  stats.Int(kMostThreads, totals.most_threads);
}

void AddEvent(Writer& line, const Event& event, const Snapshot& snapshot, StatNames& names) {
  constexpr int64_t kPsPerNs = 1000;
  const int64_t duration_ns = event.span.end_ns - event.span.start_ns;
  Writer message(line, XLine::kEvents);
  message.add_uint64(XEvent::kMetadataId, event.site + 1);
  // Unsigned, so that after 106 days, which is all that the format holds, it wraps.
  message.add_uint64(XEvent::kOffsetPs,
                     static_cast<uint64_t>(event.span.start_ns - snapshot.start_ns) * kPsPerNs);
  message.add_uint64(XEvent::kDurationPs, static_cast<uint64_t>(duration_ns) * kPsPerNs);
  Stats stats(message, XEvent::kStats);
  if (event.is_root) stats.Int(kIsRoot, 1);
  if (event.metadata) {
    for (const auto& [key, value] : *event.metadata) stats.Any(names.IndexOf(key), value);
  }
  const Site& site = *snapshot.sites[event.site].site;
  if (!site.is_op()) return;
  if (site.kind == Site::Kind::kEagerOp) stats.Int(kIsEager, 1);
  stats.Int(kThreads, event.threads);
  stats.Int(kHeldBytes, event.held_bytes);
  if (duration_ns == 0) return;
  if (event.flops > 0) stats.Real(kFlopRate, event.flops / static_cast<double>(duration_ns));
  if (event.bytes > 0) stats.Real(kByteRate, event.bytes / static_cast<double>(duration_ns));
}

void AddHostPlane(Writer& space, const Snapshot& snapshot) {
  std::map<int32_t, std::vector<const Event*>> by_thread;
  for (const Event& event : snapshot.events) {
    if (event.span.start_ns >= snapshot.complete_since_ns)
      by_thread[event.span.thread].push_back(&event);
  }
  Writer plane(space, XSpace::kPlanes);
  AddText(plane, XPlane::kName, kHostPlane);
  StatNames names;
  for (auto& [thread, events] : by_thread) {
    // An event goes before those within it.
    std::sort(events.begin(), events.end(), [](const Event* a, const Event* b) {
      return std::pair(a->span.start_ns, b->span.end_ns) <
             std::pair(b->span.start_ns, a->span.end_ns);
    });
    Writer line(plane, XPlane::kLines);
    line.add_int64(XLine::kId, thread);
    AddText(line, XLine::kName, thread == getpid() ? "main" : Format("thread {}", thread));
    for (const Event* event : events) AddEvent(line, *event, snapshot, names);
  }
  for (size_t i = 0; i < snapshot.sites.size(); ++i)
    AddSite(plane, i, *snapshot.sites[i].site, snapshot.sites[i].totals);
  names.AddTo(plane);
}

void AddEnvironmentPlane(Writer& space, const Snapshot& snapshot) {
  Writer plane(space, XSpace::kPlanes);
  plane.add_int64(XPlane::kId, 1);
  AddText(plane, XPlane::kName, kEnvironmentPlane);
  StatNames().AddTo(plane);
  Stats stats(plane, XPlane::kStats);
  stats.Unsigned(kStartTime, snapshot.start_unix_ns);
  stats.Unsigned(kStopTime, snapshot.start_unix_ns + (NowNs() - snapshot.start_ns));
  stats.Text(kProducer, Version());
  stats.Int(kPeakBytes, PeakBytes());
  stats.Int(kDroppedEvents, snapshot.dropped_events);
  stats.Int(kStepCount,
            snapshot.numbered_steps > 0 ? snapshot.numbered_steps : snapshot.outermost_calls);
}

}  // namespace

std::string EncodeXSpace(const Snapshot& snapshot, std::string_view host_name) {
  std::string bytes;
  Writer space(bytes);
  AddHostPlane(space, snapshot);
  AddEnvironmentPlane(space, snapshot);
  AddText(space, XSpace::kHostNames, host_name);
  return bytes;
}

}  // namespace tailrace::profile
