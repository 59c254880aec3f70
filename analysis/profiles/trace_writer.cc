#include "analysis/profiles/trace_writer.h"

#include <algorithm>
#include <charconv>

#include "analysis/text/json.h"
#include "base/format.h"

namespace tailrace::profiles {
namespace {

// A double holds a Unix time to 0.25 us, and some files print it with one decimal.
constexpr int64_t kRoundingNs = 500;
constexpr size_t kMostLanes = 64;
constexpr size_t kMostMovedSpans = 1 << 20;
constexpr size_t kBlockSize = 1 << 20;

void AppendInteger(std::string_view key, int64_t value, std::string& text) {
  char digits[24];
  text.append(key).append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
}

void AppendMicroseconds(std::string_view key, int64_t ns, std::string& text) {
  AppendInteger(key, ns / 1000, text);
  text += '.';
  for (const int unit : {100, 10, 1}) text += static_cast<char>('0' + ns / unit % 10);
}

// Leaves the object open.
void AppendEvent(const Event& event, int pid, int tid, int64_t start_ns, std::string& text) {
  text.append(",\n{\"ph\":\"").append(1, event.phase).append("\",\"name\":");
  AppendJsonString(event.name, text);
  if (!event.category.empty()) AppendJsonString(event.category, text.append(",\"cat\":"));
  AppendInteger(",\"pid\":", pid, text);
  AppendInteger(",\"tid\":", tid, text);
  AppendMicroseconds(",\"ts\":", start_ns, text);
  if (!event.args.empty()) text.append(",\"args\":").append(event.args);
}

// Viewers add doubles, whose sum can pass a time that the integers only reach.
bool SeemsToPass(int64_t start_ns, int64_t end_ns) {
  return start_ns / 1e3 + (end_ns - start_ns) / 1e3 > end_ns / 1e3;
}

}  // namespace

TraceWriter::TraceWriter(const std::string& path, int64_t origin_ns)
    : file_(path),
      origin_ns_(origin_ns),
      text_(Format(R"({{"displayTimeUnit":"ns","otherData":{{"origin_ns":"{}"}},"traceEvents":[)",
                   origin_ns)) {}

void TraceWriter::BeginRank(std::string prefix) {
  EndRank();
  prefix_ = std::move(prefix);
}

void TraceWriter::EndRank() {
  for (auto& [name, process] : processes_) {
    for (auto& [thread, track] : process.tracks) {
      for (Lane& lane : track.lanes) Release(lane);
    }
  }
  processes_.clear();
  moved_spans_ = 0;
  earlier_flows_ += std::ssize(flow_hashes_);
  flow_hashes_.clear();
  flow_slots_.clear();
}

void TraceWriter::Commit() {
  EndRank();
  text_ += "\n]}\n";
  Flush();
  file_.Commit();
}

void TraceWriter::Flush() {
  file_.Append(text_);
  bytes_written_ += std::ssize(text_);
  text_.clear();
}

void TraceWriter::AddName(std::string_view kind, int pid, int tid, std::string_view name) {
  // The file's first event is the first process's name.
  text_ += pid == 1 && tid == 0 ? "\n" : ",\n";
  text_ += Format(
      R"({{"ph":"M","name":"{0}_name","pid":{1},"tid":{2},"args":{{"name":{3}}}}},)"
      "\n"
      R"({{"ph":"M","name":"{0}_sort_index","pid":{1},"tid":{2},"args":{{"sort_index":{4}}}}})",
      kind, pid, tid, JsonString(name), tid == 0 ? pid : tid);
}

TraceWriter::Lane& TraceWriter::AddLane(Track& track) {
  const size_t number = track.lanes.size() + 1;
  AddName("thread", track.pid, ++last_id_,
          number == 1 ? track.name : Format("{} ({})", track.name, number));
  return track.lanes.emplace_back(Lane{.tid = last_id_});
}

TraceWriter::Track& TraceWriter::TrackOf(const Event& event) {
  auto process = processes_.find(event.process);
  if (process == processes_.end()) {
    process = processes_.emplace(event.process, Process{++last_id_}).first;
    AddName("process", last_id_, 0, prefix_ + process->first);
  }
  StringMap<Track>& tracks = process->second.tracks;
  if (const auto track = tracks.find(event.thread); track != tracks.end()) return track->second;
  Track& track =
      tracks[std::string(event.thread)] = {std::string(event.thread), process->second.pid};
  AddLane(track);
  return track;
}

void TraceWriter::Release(Lane& lane) {
  if (lane.held.empty()) return;
  AppendMicroseconds(",\"dur\":", lane.end_ns - lane.start_ns, text_.append(lane.held));
  text_ += '}';
  lane.held.clear();
}

void TraceWriter::AddQueued(const Event& event, int64_t start_ns, Track& track) {
  int64_t end_ns = start_ns + event.duration_ns;
  // Spans that truly overlap, as a collective's parallel tasks do, go in lanes of their own.
  const auto fits = [&](const Lane& lane) {
    if (start_ns < lane.start_ns) return end_ns <= lane.start_ns + kRoundingNs;
    return start_ns >= lane.end_ns ||
           (start_ns > lane.start_ns && start_ns + kRoundingNs >= lane.end_ns);
  };
  const auto free = std::find_if(track.lanes.begin(), track.lanes.end(), fits);
  Lane& lane = free != track.lanes.end()         ? *free
               : track.lanes.size() < kMostLanes ? AddLane(track)
                                                 : track.lanes.back();
  const auto end_before = [](int64_t start, int64_t& end, int64_t next) {
    if (end >= next && end <= next + kRoundingNs && start < next)
      end = next - SeemsToPass(start, next);
  };
  end_before(lane.start_ns, lane.end_ns, start_ns);
  end_before(start_ns, end_ns, lane.start_ns);
  Release(lane);
  lane.start_ns = start_ns;
  lane.end_ns = end_ns;
  AppendEvent(event, track.pid, lane.tid, start_ns, lane.held);
  if (&lane != track.lanes.data() && moved_spans_++ < kMostMovedSpans)
    track.moved_tids[start_ns] = lane.tid;
}

int64_t TraceWriter::FlowId(const Event& event) {
  const auto slot_of = [&](size_t hash) -> uint32_t& {
    for (size_t i = hash;; ++i) {
      uint32_t& slot = flow_slots_[i & (flow_slots_.size() - 1)];
      if (slot == 0 || flow_hashes_[slot - 1] == hash) return slot;
    }
  };
  if (2 * flow_hashes_.size() >= flow_slots_.size()) {
    const size_t size = std::max<size_t>(1024, 2 * flow_slots_.size());
    flow_slots_ = std::vector<uint32_t>();
    flow_slots_.resize(size);
    for (uint32_t number = 0; const size_t hash : flow_hashes_) slot_of(hash) = ++number;
  }
  const size_t hash = StringHash()(event.flow) * 31 + StringHash()(event.category);
  uint32_t& slot = slot_of(hash);
  if (slot == 0) {
    flow_hashes_.push_back(hash);
    slot = flow_hashes_.size();
  }
  return earlier_flows_ + slot;
}

void TraceWriter::Add(const Event& event) {
  if (text_.size() > kBlockSize) Flush();
  Track& track = TrackOf(event);
  const int64_t start_ns = std::max<int64_t>(0, event.start_ns - origin_ns_);
  if (event.phase == Event::kSpan && event.is_queued) return AddQueued(event, start_ns, track);
  const auto moved = track.moved_tids.find(start_ns);
  AppendEvent(event, track.pid,
              moved == track.moved_tids.end() ? track.lanes[0].tid : moved->second, start_ns,
              text_);
  if (event.phase == Event::kSpan) {
    AppendMicroseconds(",\"dur\":", event.duration_ns, text_);
  } else if (event.phase == Event::kInstant) {
    text_ += R"(,"s":"t")";
  } else if (event.phase != Event::kCounter) {
    AppendInteger(R"(,"bp":"e","id":)", FlowId(event), text_);
  }
  text_ += '}';
}

}  // namespace tailrace::profiles
