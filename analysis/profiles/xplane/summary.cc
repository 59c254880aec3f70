#include "analysis/profiles/xplane/summary.h"

#include <algorithm>
#include <cctype>
#include <exception>
#include <map>

#include "analysis/text/units.h"
#include "base/format.h"

namespace tailrace::xplane {
namespace {

using profiles::Node;
using profiles::Rank;

struct Interval {
  int64_t start_ns;
  int64_t end_ns;
  std::string_view name;
};

struct Marker : Interval {
  std::optional<int64_t> step;
  size_t line;
};

// An interval goes before those within it.
bool IsEarlier(const Interval& a, const Interval& b) {
  return std::pair(a.start_ns, b.end_ns) < std::pair(b.start_ns, a.end_ns);
}

std::string_view NodeName(std::string_view op_event) {
  return op_event.substr(0, op_event.rfind(':'));
}

// When ops were running.
class BusyTime {
 public:
  // `ops` are sorted.
  explicit BusyTime(const std::vector<Interval>& ops) {
    for (const Interval& op : ops) {
      if (stretches_.empty() || op.start_ns > stretches_.back().end_ns) {
        stretches_.push_back({op, op.name, Before(op.start_ns)});
      } else if (op.end_ns > stretches_.back().end_ns) {
        stretches_.back().end_ns = op.end_ns;
        stretches_.back().last_name = op.name;
      }
    }
  }

  int64_t Within(const Interval& span) const { return Before(span.end_ns) - Before(span.start_ns); }

  // Adds the step's longest gap. `budget` bounds the stretches looked at, as steps may overlap.
  void AddLongestGap(const Marker& step, size_t& budget, std::vector<profiles::Gap>& gaps) const {
    Interval longest{0, 0, {}}, idle{step.start_ns, 0, "the step's start"};
    std::string_view before;
    const auto end_idle = [&](int64_t time, std::string_view name) {
      if (time - idle.start_ns <= longest.end_ns - longest.start_ns) return;
      longest = {idle.start_ns, time, idle.name};
      before = name;
    };
    for (auto next = FirstEndingAfter(step.start_ns);
         next != stretches_.end() && next->start_ns < step.end_ns; ++next, --budget) {
      if (budget == 0) return;
      end_idle(next->start_ns, next->name);
      idle = {next->end_ns, 0, next->last_name};
    }
    end_idle(step.end_ns, "the step's end");
    if (longest.end_ns == longest.start_ns) return;
    gaps.push_back({step.step, longest.start_ns, longest.end_ns - longest.start_ns,
                    std::string(NodeName(longest.name)), std::string(NodeName(before))});
  }

 private:
  struct Stretch : Interval {
    std::string_view last_name;
    int64_t busy_before_ns;
  };

  std::vector<Stretch>::const_iterator FirstEndingAfter(int64_t time) const {
    return std::partition_point(stretches_.begin(), stretches_.end(),
                                [&](const Stretch& s) { return s.end_ns <= time; });
  }

  int64_t Before(int64_t time) const {
    if (stretches_.empty()) return 0;
    const Stretch& s = *std::min(FirstEndingAfter(time), stretches_.end() - 1);
    return s.busy_before_ns + std::clamp(time, s.start_ns, s.end_ns) - s.start_ns;
  }

  std::vector<Stretch> stretches_;
};

class Summary {
 public:
  Summary(const Space& space, const Plane& host)
      : space_(space), host_(host), is_ours_(space.environment.Has(kProducer)) {}

  void ReadLine(const Line& line) {
    std::vector<Interval>& ops = ops_by_line_.emplace_back();
    host_.ForEachEvent(line, [&](const TimedEvent& event) {
      const std::string_view name = event.type->name;
      const Marker marker{{event.start_ns, event.end_ns, name}, {}, ops_by_line_.size() - 1};
      if (!OpTypeOf(*event.type, space_).empty()) {
        ops.push_back(marker);
      } else if (event.stats.Has(kStepNumber)) {
        numbered_.push_back(marker);
        numbered_.back().step = event.stats.Int(kStepNumber);
      } else if (IsCall(event)) {
        calls_.push_back(marker);
      } else if (!is_ours_ && name.starts_with("EagerLocalExecute: ")) {
        uncounted_eager_ops_ += name.find(": _") == std::string_view::npos;
      }
    });
  }

  void Fill(Rank& rank) {
    for (std::vector<Interval>& ops : ops_by_line_) std::sort(ops.begin(), ops.end(), IsEarlier);
    is_ours_ ? AddStoredTotals() : AddSelfTimes();
    FillTables(rank);
    FillSteps(rank);
    if (uncounted_eager_ops_ > 0) {
      rank.notes.push_back(
          Format("TensorFlow does not time eager ops' kernels, so only the timeline has its {}.",
                 FormatCount(uncounted_eager_ops_, "eager op")));
    }
  }

 private:
  bool IsCall(const TimedEvent& event) const {
    return is_ours_ ? event.type->stats.Has(kIsCall) && event.stats.Has(kIsRoot)
                    : event.type->name == "SessionRun" || event.stats.Find("tf_function_call");
  }

  Node& NodeOf(std::string_view op_event, std::string_view shapes = {}) {
    const auto [entry, is_new] = nodes_.try_emplace({op_event, shapes});
    Node& node = entry->second;
    if (is_new) {
      node.name = NodeName(op_event);
      node.type = op_event.substr(op_event.rfind(':') + 1);
      node.shapes = shapes;
    }
    return node;
  }

  void AddStoredTotals() {
    for (const auto& [id, type] : host_.types) {
      const Stats& stats = type.stats;
      if (OpTypeOf(type, space_).empty() || stats.Int(kTotalCalls) <= 0) continue;
      Node& node = NodeOf(type.name, stats.Text(kShapes));
      node.time.Add({stats.Int(kTotalCalls), stats.Int(kTotalNs), stats.Int(kShortestNs),
                     stats.Int(kLongestNs)});
      node.flops += stats.Real(kTotalFlops);
      node.bytes += stats.Real(kTotalBytes);
      node.threads = std::max(node.threads, static_cast<int>(stats.Int(kMostThreads)));
      node.fused.clear();
      for (std::string_view rest = stats.Text(kFusedNodes); !rest.empty();) {
        const std::string_view item = rest.substr(0, rest.find(kNodeSeparator));
        node.fused.emplace_back(NodeName(item));
        rest.remove_prefix(std::min(item.size() + 1, rest.size()));
      }
    }
  }

  // An op's own time leaves out the ops within it.
  void AddSelfTimes() {
    for (const std::vector<Interval>& ops : ops_by_line_) {
      std::vector<int64_t> self_ns;
      std::vector<size_t> open;
      for (const Interval& op : ops) {
        while (!open.empty() && ops[open.back()].end_ns < op.end_ns) open.pop_back();
        if (!open.empty()) self_ns[open.back()] -= op.end_ns - op.start_ns;
        open.push_back(self_ns.size());
        self_ns.push_back(op.end_ns - op.start_ns);
      }
      for (size_t i = 0; i < ops.size(); ++i)
        NodeOf(ops[i].name).time.Add(std::max<int64_t>(self_ns[i], 0));
    }
  }

  void FillTables(Rank& rank) {
    std::map<std::string, profiles::Op> by_type;
    for (auto& [key, node] : nodes_) {
      profiles::Op& op =
          by_type.try_emplace(node.type, profiles::Op{node.type, "CPU"}).first->second;
      op.time.Add(node.time);
      op.flops += node.flops;
      op.bytes += node.bytes;
      rank.nodes.push_back(std::move(node));
    }
    for (auto& [type, op] : by_type) rank.ops.push_back(std::move(op));
  }

  // Where nobody numbered the steps, each call that the program made is one.
  std::vector<Marker> OutermostCalls() {
    std::sort(calls_.begin(), calls_.end(), IsEarlier);
    std::vector<int64_t> busy_until(ops_by_line_.size(), INT64_MIN);
    std::vector<Marker> outermost;
    for (const Marker& call : calls_) {
      if (call.start_ns < busy_until[call.line]) continue;
      busy_until[call.line] = call.end_ns;
      outermost.push_back(call);
    }
    return outermost;
  }

  void FillSteps(Rank& rank) {
    std::sort(numbered_.begin(), numbered_.end(), IsEarlier);
    std::vector<Marker> steps = numbered_.empty() ? OutermostCalls() : numbered_;
    const int64_t all_steps = space_.environment.Int(kStepCount);
    if (space_.environment.Int(kDroppedEvents) > 0) {
      rank.unlisted_steps = std::max<int64_t>(all_steps, steps.size()) - std::ssize(steps);
      rank.notes.push_back(
          Format("Ops' totals cover the whole run. The timeline keeps only its end: {} of {}.",
                 steps.size(), FormatCount(all_steps, "step")));
    }

    // Tailrace runs a call's ops on the caller's thread, and calls may be concurrent.
    const bool is_by_line = is_ours_ && numbered_.empty();
    std::vector<Interval> all_ops;
    std::vector<BusyTime> busy;
    for (const std::vector<Interval>& ops : ops_by_line_) {
      all_ops.insert(all_ops.end(), ops.begin(), ops.end());
      if (is_by_line) busy.emplace_back(ops);
    }
    if (!is_by_line) {
      std::sort(all_ops.begin(), all_ops.end(), IsEarlier);
      busy.emplace_back(all_ops);
    }

    size_t gap_budget = 4 * all_ops.size();
    for (Marker& step : steps) {
      if (!step.step) step.step = rank.unlisted_steps + std::ssize(rank.steps);
      const BusyTime& ops = busy[is_by_line ? step.line : 0];
      const int64_t computing_ns = ops.Within(step);
      rank.steps.push_back({.id = step.step,
                            .start_ns = space_.start_ns() + step.start_ns,
                            .computing_ns = computing_ns,
                            .free_ns = step.end_ns - step.start_ns - computing_ns});
      ops.AddLongestGap(step, gap_budget, rank.gaps);
    }
    for (profiles::Gap& gap : rank.gaps) gap.start_ns += space_.start_ns();
  }

  const Space& space_;
  const Plane& host_;
  const bool is_ours_;
  std::vector<std::vector<Interval>> ops_by_line_;
  std::vector<Marker> numbered_;
  std::vector<Marker> calls_;
  int64_t uncounted_eager_ops_ = 0;
  // By event name and shapes.
  std::map<std::pair<std::string_view, std::string_view>, Node> nodes_;
};

}  // namespace

std::string_view OpTypeOf(const EventType& type, const Space& space) {
  const size_t colon = type.name.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return {};
  const std::string_view op = type.name.substr(colon + 1);
  if (space.environment.Has(kProducer)) return type.stats.Has(kKernel) ? op : "";
  const auto is_word = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  const bool is_type = !op.empty() && (op[0] == '_' || (op[0] >= 'A' && op[0] <= 'Z')) &&
                       std::all_of(op.begin(), op.end(), is_word);
  return is_type && type.name.find_first_of(": ") == colon ? op : "";
}

void Summarise(const Space& space, const Plane& host, Rank& rank) {
  Summary summary(space, host);
  std::exception_ptr damage;
  for (const Line& line : host.lines) {
    try {
      summary.ReadLine(line);
    } catch (const std::exception&) {
      damage = std::current_exception();
    }
  }
  summary.Fill(rank);
  if (damage) std::rethrow_exception(damage);
}

}  // namespace tailrace::xplane
