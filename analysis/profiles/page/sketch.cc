#include "analysis/profiles/page/sketch.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/text/json.h"
#include "base/error.h"

namespace tailrace::profiles {
namespace {

constexpr size_t kMostTracks = 200;
constexpr size_t kLongestName = 300;
constexpr int64_t kMostStretches = 1000;
constexpr int64_t kNsPerSecond = 1'000'000'000;

// Busy time by stretch. Stretches double in width as the range that they must cover grows.
class Haze {
 public:
  void Add(int64_t start_ns, int64_t duration_ns) {
    const int64_t end_ns = start_ns + duration_ns;
    first_ns_ = std::min(first_ns_, start_ns);
    last_ns_ = std::max(last_ns_, end_ns);
    while ((last_ns_ >> shift_) - (first_ns_ >> shift_) >= kMostStretches) Widen();
    for (int64_t at = start_ns >> shift_; at <= end_ns >> shift_; ++at) {
      const int64_t from = std::max(start_ns, at << shift_);
      busy_ns_[at] += static_cast<double>(std::min(end_ns, (at + 1) << shift_) - from);
    }
  }

  int64_t first_ns() const { return first_ns_; }

  std::string ToJson(int64_t origin_ns) const {
    if (busy_ns_.empty()) return "null";
    const int64_t first = first_ns_ >> shift_;
    std::string levels((last_ns_ >> shift_) - first + 1, '0');
    for (const auto& [at, ns] : busy_ns_) {
      const double level = std::clamp(std::ceil(std::ldexp(9 * ns, -shift_)), 1.0, 9.0);
      levels[at - first] = static_cast<char>('0' + level);
    }
    return JsonObject({{"start", std::to_string((first << shift_) - origin_ns)},
                       {"width", std::to_string(int64_t{1} << shift_)},
                       {"levels", JsonString(levels)}});
  }

 private:
  void Widen() {
    ++shift_;
    for (const auto& [at, ns] : std::exchange(busy_ns_, {})) busy_ns_[at >> 1] += ns;
  }

  int shift_ = 0;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = INT64_MIN;
  std::map<int64_t, double> busy_ns_;
};

class Sketch {
 public:
  explicit Sketch(size_t most_spans) : most_spans_(most_spans) {}

  void Add(const Event& event) {
    constexpr int64_t kLatestNs = INT64_MAX / 3;
    const auto is_sane = [](int64_t ns) { return ns >= 0 && ns < kLatestNs; };
    if (event.phase != Event::kSpan || !is_sane(event.start_ns) || !is_sane(event.duration_ns))
      return;
    const size_t track = TrackOf(event.process, event.thread);
    if (spans_.size() == most_spans_) {
      if (event.duration_ns <= spans_[0].duration_ns)
        return Omit(track, event.start_ns, event.duration_ns);
      std::pop_heap(spans_.begin(), spans_.end(), IsLonger);
      Omit(spans_.back().track, spans_.back().start_ns, spans_.back().duration_ns);
      spans_.pop_back();
    }
    spans_.push_back({track, event.start_ns, event.duration_ns,
                      std::string(event.name.substr(0, kLongestName))});
    std::push_heap(spans_.begin(), spans_.end(), IsLonger);
  }

  std::string ToJson(std::optional<int64_t> first_step_ns, std::string_view damage) {
    std::sort(spans_.begin(), spans_.end(), [](const Span& a, const Span& b) {
      return std::pair(a.start_ns, b.duration_ns) < std::pair(b.start_ns, a.duration_ns);
    });
    int64_t origin_ns = spans_.empty() ? 0 : spans_[0].start_ns;
    for (const Track& track : tracks_) origin_ns = std::min(origin_ns, track.haze.first_ns());

    std::vector<std::string> names, numbers(tracks_.size()), tracks;
    std::vector<int64_t> previous_ns(tracks_.size(), origin_ns);
    std::map<std::string_view, size_t> name_indices;
    for (const Span& span : spans_) {
      const auto [name, is_new] = name_indices.try_emplace(span.name, names.size());
      if (is_new) names.push_back(span.name);
      std::string& text = numbers[span.track];
      text += Format("{}{},{},{}", text.empty() ? "" : ",",
                     span.start_ns - std::exchange(previous_ns[span.track], span.start_ns),
                     span.duration_ns, name->second);
    }
    for (size_t i = 0; i < tracks_.size(); ++i) {
      tracks.push_back(JsonObject({{"process", JsonString(tracks_[i].process)},
                                   {"thread", JsonString(tracks_[i].thread)},
                                   {"spans", "[" + numbers[i] + "]"},
                                   {"haze", tracks_[i].haze.ToJson(origin_ns)}}));
    }
    return JsonObject({
        {"origin", Format("[{}, {}]", origin_ns / kNsPerSecond, origin_ns % kNsPerSecond)},
        {"first_step", first_step_ns ? std::to_string(*first_step_ns - origin_ns) : "null"},
        {"names", JsonStrings(names)},
        {"omitted", std::to_string(omitted_)},
        {"damage", JsonString(damage)},
        {"tracks", JsonArray(tracks)},
    });
  }

 private:
  struct Span {
    size_t track;
    int64_t start_ns;
    int64_t duration_ns;
    std::string name;
  };
  struct Track {
    std::string process;
    std::string thread;
    Haze haze;
  };

  static bool IsLonger(const Span& a, const Span& b) { return a.duration_ns > b.duration_ns; }

  size_t TrackOf(std::string_view process, std::string_view thread) {
    // Events mostly come track by track, so the search starts at the last one's.
    for (size_t i = 0; i < tracks_.size(); ++i) {
      const size_t at = (last_track_ + i) % tracks_.size();
      if (tracks_[at].thread == thread && tracks_[at].process == process) return last_track_ = at;
    }
    if (tracks_.size() == kMostTracks) tracks_.push_back({"Others", "Further tracks"});
    if (tracks_.size() < kMostTracks)
      tracks_.push_back({std::string(process), std::string(thread)});
    return last_track_ = tracks_.size() - 1;
  }

  void Omit(size_t track, int64_t start_ns, int64_t duration_ns) {
    ++omitted_;
    tracks_[track].haze.Add(start_ns, duration_ns);
  }

  const size_t most_spans_;
  // A heap, with the shortest first.
  std::vector<Span> spans_;
  std::vector<Track> tracks_;
  size_t last_track_ = 0;
  int64_t omitted_ = 0;
};

}  // namespace

std::string SketchTimeline(const Rank& rank, size_t most_spans) {
  Sketch sketch(most_spans);
  std::string damage;
  try {
    if (rank.timeline) rank.timeline([&](const Event& event) { sketch.Add(event); });
  } catch (const Error& error) {
    damage = error.message();
  }
  return sketch.ToJson(rank.steps.empty() ? std::nullopt : rank.steps[0].start_ns, damage);
}

}  // namespace tailrace::profiles
