// What a profile holds, in bounded memory: totals for the whole run, and the latest events.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "op/observer.h"
#include "profile/op_cost.h"

namespace tailrace::profile {

// A trace's keys and values.
using Metadata = std::vector<std::pair<std::string, std::string>>;

// What events have in common: one node with one set of shapes, one function, or one trace's name.
struct Site {
  enum class Kind { kGraphOp, kEagerOp, kCall, kTrace };

  bool is_op() const { return kind == Kind::kGraphOp || kind == Kind::kEagerOp; }

  Kind kind;
  std::string name;
  // The rest are an op's. `type` is the node's own, and `kernel` the op that runs.
  std::string type;
  std::string kernel;
  std::string fused_nodes;
  // Empty for a site that takes any shapes, whose cost then varies.
  std::string shapes;
  Cost cost;
};

struct Totals {
  int64_t calls = 0;
  int64_t self_ns = 0;
  int64_t shortest_ns = 0;
  int64_t longest_ns = 0;
  Cost cost;
  int most_threads = 0;
};

// Where and when, on the steady clock.
struct Span {
  int32_t thread = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

struct Event {
  Span span;
  uint32_t site = 0;
  int16_t threads = 0;
  // A call that the program itself made.
  bool is_root = false;
  float flops = 0;
  float bytes = 0;
  int64_t held_bytes = 0;
  std::shared_ptr<const Metadata> metadata;
};

// Cheap to copy, so that it can be encoded while recording goes on.
struct Snapshot {
  struct Entry {
    std::shared_ptr<const Site> site;
    Totals totals;
  };

  int64_t start_ns = 0;
  int64_t start_unix_ns = 0;
  std::vector<Entry> sites;
  // In the order in which they ended.
  std::deque<Event> events;
  int64_t dropped_events = 0;
  // An event that began before this may have lost what happened within it.
  int64_t complete_since_ns = 0;
  // Traces that have a step number, and calls that the program itself made.
  int64_t numbered_steps = 0;
  int64_t outermost_calls = 0;
};

// The steady clock.
int64_t NowNs();

// Not safe to use from many threads. It ignores what began before it did.
class Recording {
 public:
  explicit Recording(int64_t start_ns);

  void AddOp(const OpCall& call, std::span<const SourceNode> sources, const Span& span,
             int64_t self_ns, int threads);
  void AddCall(std::string_view function, bool is_outermost, const Span& span);
  void AddTrace(std::string_view name, Metadata metadata, const Span& span);

  const Snapshot& snapshot() const { return data_; }

 private:
  uint32_t SiteOfOp(const OpCall& call, std::span<const SourceNode> sources);
  uint32_t SiteOfName(Site::Kind kind, std::string_view name);
  uint32_t AddSite(uint64_t key, Site site);
  void Append(Event event);

  Snapshot data_;
  // By a hash of the contents, because a plan's addresses are used again once it is freed.
  std::unordered_map<uint64_t, uint32_t> site_indices_;
  size_t event_bytes_ = 0;
};

}  // namespace tailrace::profile
