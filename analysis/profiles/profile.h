// What a profile says, whichever profiler wrote it. Times are in nanoseconds, and names are the
// user's text, which may hold any bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/profiles/timeline.h"

namespace tailrace::profiles {

struct Durations {
  void Add(int64_t ns) { Add({1, ns, ns, ns}); }
  void Add(const Durations& other) {
    if (count == 0 || other.min_ns < min_ns) min_ns = other.min_ns;
    if (count == 0 || other.max_ns > max_ns) max_ns = other.max_ns;
    count += other.count;
    total_ns += other.total_ns;
  }

  int64_t count = 0;
  int64_t total_ns = 0;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
};

// All computing of one type on one kind of core.
struct Op {
  std::string type;
  std::string core;
  Durations time;
  // Sums over all calls; 0 if unknown.
  double flops = 0;
  double bytes = 0;
};

// One node of a graph, or one kernel's name. Zero and empty mean unknown.
struct Node {
  std::string name;
  std::string type;
  // The nodes that a fused step stands for.
  std::vector<std::string> fused;
  std::string shapes;
  Durations time;
  // Sums over all calls.
  double flops = 0;
  double bytes = 0;
  int threads = 0;
};

struct Step {
  int64_t exposed_ns() const { return communication_ns - overlapped_ns; }
  int64_t span_ns() const { return computing_ns + exposed_ns() + free_ns; }

  std::optional<int64_t> id;
  // Absent for a step that comes from a summary.
  std::optional<int64_t> start_ns;
  int64_t computing_ns = 0;
  // Includes the overlapped part.
  int64_t communication_ns = 0;
  int64_t overlapped_ns = 0;
  int64_t free_ns = 0;
  // Time in a pipeline's receives.
  int64_t bubble_ns = 0;
  // From the host's step marker to the first kernel.
  std::optional<int64_t> preparing_ns;
};

// A stretch of a step in which nothing ran, between two named ops.
struct Gap {
  std::optional<int64_t> step;
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
  std::string after;
  std::string before;
};

// Calls that the host made to the device's runtime.
struct Api {
  std::string level;
  std::string name;
  Durations time;
  // Of the population, in square microseconds.
  double variance = 0;
};

// One rank's part in a collective.
struct CollectiveCall {
  std::string name;
  // A hash of the communicator's id, of which the name holds only three digits. 0 if unknown.
  size_t group = 0;
  std::optional<int64_t> step;
  int64_t duration_ns = 0;
};

enum class Source { kAscend, kXPlane };

// One process's work on one device. A list is empty if the files do not tell.
struct Rank {
  Source source = Source::kAscend;
  std::string path;
  std::optional<int64_t> id;
  std::optional<int64_t> device;
  // Added to the label where several ranks would have the same one.
  std::string qualifier;
  // Such as "Tailrace 0.1.0" or "CANN 8.3.RC1"; may be empty.
  std::string producer;

  // ReadProfile sorts these four, longest first, and keeps only the longest nodes and gaps.
  std::vector<Op> ops;
  std::vector<Node> nodes;
  std::vector<Api> apis;
  std::vector<Gap> gaps;
  std::vector<Step> steps;
  // Earlier steps of a long run, which count in `ops` and `nodes` but are not in `steps`.
  int64_t unlisted_steps = 0;
  std::vector<CollectiveCall> calls;
  std::optional<int64_t> peak_memory_bytes;

  // Where figures came from and what is absent, as sentences.
  std::vector<std::string> notes;
  // What went wrong. Each names its file.
  std::vector<std::string> warnings;

  // Reads the files again and streams their events, in any order. On damage it throws, having
  // given what it could. Null if there is no timeline.
  std::function<void(EventSink)> timeline;
  // The time of its earliest event, if that is known without reading it again.
  std::optional<int64_t> timeline_start_ns;
};

// One call of a collective, which several ranks took part in.
struct Collective {
  std::string name;
  std::optional<int64_t> step;
  int participants = 0;
  // The rank that came last, as an index of Profile::ranks.
  size_t late_rank = 0;
  // How long the others waited for it.
  int64_t total_wait_ns = 0;
  int64_t longest_wait_ns = 0;
};

// Sums over all collectives.
struct Waits {
  int64_t waited_ns = 0;
  // What the others spent waiting for this rank, and in how many calls.
  int64_t caused_ns = 0;
  int64_t times_late = 0;
  // How long it held them up: the same, with the mean for each call instead of the sum.
  int64_t delay_ns = 0;
};

struct Finding {
  // "straggler", "exposed_communication", "idle" or "top_ops".
  std::string kind;
  std::string text;
};

struct Profile {
  std::string path;
  std::vector<Rank> ranks;

  // The longest waits first.
  std::vector<Collective> collectives;
  // One for each rank, or none if no collective is shared.
  std::vector<Waits> waits;
  // An index of `ranks`.
  std::optional<size_t> slow_rank;

  std::vector<Finding> findings;
  // Those that belong to no rank.
  std::vector<std::string> warnings;
};

// "rank 3", or the folder's or file's name if the rank has no id.
std::string Label(const Rank& rank);

// The sums of the steps' times.
Step Total(std::span<const Step> steps);

// Adds up the ops of one type and core, and puts the longest first.
std::vector<Op> MergeOps(std::vector<Op> ops);
std::vector<Op> OpsOfAllRanks(const Profile& profile);
int64_t TotalTime(std::span<const Op> ops);

}  // namespace tailrace::profiles
