#include "analysis/profiles/xplane/space.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "wire/reader.h"

namespace tailrace::xplane {
namespace {

using wire::Reader;

constexpr int64_t kPsPerNs = 1000;

// So that two times and an offset can be added without overflow.
int64_t ClampTime(int64_t ns) { return std::clamp<int64_t>(ns, 0, 4'500'000'000'000'000'000); }

struct Entry {
  int64_t key = 0;
  std::string_view value;
};

Entry ReadEntry(std::string_view message) {
  Entry entry;
  for (Reader r(message); r.Next();) {
    if (r.field() == MapEntry::kKey) entry.key = r.Int();
    if (r.field() == MapEntry::kValue) entry.value = r.Bytes();
  }
  return entry;
}

Line ReadLine(std::string_view message) {
  Line line{.message = message};
  for (Reader r(message); r.Next();) {
    if (r.field() == XLine::kId) line.id = r.Int();
    if (r.field() == XLine::kName) line.name = r.Bytes();
    if (r.field() == XLine::kTimestampNs) line.start_ns = ClampTime(r.Int());
  }
  return line;
}

}  // namespace

const Stats::Value* Stats::Find(std::string_view name) const {
  for (const auto& [key, value] : entries) {
    if (key == name) return &value;
  }
  return nullptr;
}

int64_t Stats::Int(Stat stat) const {
  const Value* value = Find(kStatNames[stat]);
  if (const auto* number = std::get_if<uint64_t>(value)) return static_cast<int64_t>(*number);
  const auto* number = std::get_if<int64_t>(value);
  return number ? *number : 0;
}

double Stats::Real(Stat stat) const {
  const auto* number = std::get_if<double>(Find(kStatNames[stat]));
  return number ? *number : 0;
}

std::string_view Stats::Text(Stat stat) const {
  const auto* text = std::get_if<std::string_view>(Find(kStatNames[stat]));
  return text ? *text : "";
}

Plane::Plane(std::string_view message) {
  for (Reader r(message); r.Next();) {
    if (r.field() != XPlane::kStatMetadata) continue;
    const Entry entry = ReadEntry(r.Bytes());
    stat_names_[entry.key] = wire::FindBytes(entry.value, XStatMetadata::kName);
  }
  for (Reader r(message); r.Next();) {
    if (r.field() == XPlane::kName) name = r.Bytes();
    if (r.field() == XPlane::kLines) lines.push_back(ReadLine(r.Bytes()));
    if (r.field() == XPlane::kStats) AddStat(r.Bytes(), stats);
    if (r.field() != XPlane::kEventMetadata) continue;
    const Entry entry = ReadEntry(r.Bytes());
    EventType& type = types[entry.key];
    for (Reader field(entry.value); field.Next();) {
      if (field.field() == XEventMetadata::kName) type.name = field.Bytes();
      if (field.field() == XEventMetadata::kStats) AddStat(field.Bytes(), type.stats);
    }
  }
}

void Plane::ForEachEvent(const Line& line, FunctionRef<void(const TimedEvent&)> visit) const {
  TimedEvent event;
  for (Reader events(line.message); events.Next();) {
    if (events.field() != XLine::kEvents) continue;
    int64_t id = 0, offset_ps = 0, duration_ps = 0, end_ps = 0;
    event.stats.entries.clear();
    for (Reader r(events.Bytes()); r.Next();) {
      if (r.field() == XEvent::kMetadataId) id = r.Int();
      if (r.field() == XEvent::kOffsetPs) offset_ps = r.Int();
      if (r.field() == XEvent::kDurationPs) duration_ps = r.Int();
      if (r.field() == XEvent::kStats) AddStat(r.Bytes(), event.stats);
    }
    const auto type = types.find(id);
    TR_REQUIRE(type != types.end(), "an event has the unknown metadata id {}", id);
    TR_REQUIRE(duration_ps >= 0 && !__builtin_add_overflow(offset_ps, duration_ps, &end_ps),
               "an event lasts {} ps", duration_ps);
    event.type = &type->second;
    event.start_ns = line.start_ns + offset_ps / kPsPerNs;
    event.end_ns = line.start_ns + end_ps / kPsPerNs;
    visit(event);
  }
}

void Plane::AddStat(std::string_view message, Stats& to) const {
  auto& [key, value] = to.entries.emplace_back();
  for (Reader r(message); r.Next();) {
    if (r.field() == XStat::kMetadataId) key = StatName(r.Int());
    if (r.field() == XStat::kDouble) value = r.Double();
    if (r.field() == XStat::kUnsigned) value = static_cast<uint64_t>(r.Int());
    if (r.field() == XStat::kSigned) value = r.Int();
    if (r.field() == XStat::kString) value = r.Bytes();
    if (r.field() == XStat::kBytes) value = std::string_view("(bytes)");
    if (r.field() == XStat::kReference) value = StatName(r.Int());
  }
}

std::string_view Plane::StatName(int64_t id) const {
  const auto found = stat_names_.find(id);
  return found == stat_names_.end() ? "" : found->second;
}

Space::Space(const std::string& path) : bytes_(MapFile(path)) {
  for (Reader r(bytes_.view()); r.Next();) {
    if (r.field() == XSpace::kPlanes) planes.emplace_back(r.Bytes());
    if (r.field() == XSpace::kErrors || r.field() == XSpace::kWarnings)
      complaints.push_back(r.Bytes());
  }
  if (const Plane* plane = Find(kEnvironmentPlane)) environment = plane->stats;
}

const Plane* Space::Find(std::string_view name) const {
  const auto found =
      std::find_if(planes.begin(), planes.end(), [&](const Plane& p) { return p.name == name; });
  return found == planes.end() ? nullptr : &*found;
}

int64_t Space::start_ns() const { return ClampTime(environment.Int(kStartTime)); }

int64_t Space::stop_ns() const { return ClampTime(environment.Int(kStopTime)); }

}  // namespace tailrace::xplane
