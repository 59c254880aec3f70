#include "analysis/dumps/findings.h"

#include <algorithm>
#include <charconv>

namespace tailrace::dumps {
namespace {

constexpr int kMostStepsBack = 5;
constexpr size_t kMostFeeders = 16;
constexpr int kMostStepsForward = 2;
constexpr size_t kMostUsers = 6;
// How many later executions are read in search of an eager tensor's users.
constexpr int64_t kUserSearchLength = 10'000;

Value DescribeGraphOp(const Program& program, int32_t place, int32_t slot) {
  const GraphOp& op = program.ops()[place];
  Value value = {.op = place, .slot = slot, .op_type = op.type, .op_name = op.name};
  for (const int32_t graph : program.Nesting(op.graph)) {
    const std::string& name = program.graphs()[graph].name;
    if (!name.empty()) value.graphs.push_back(name);
  }
  value.stack = program.Stack(op.code_location);
  return value;
}

// Walks outwards from the centre, breadth first.
class Explorer {
 public:
  Explorer(Run& run, const Value& centre) : run_(run), program_(run.program()) {
    found_.push_back({centre});
    moments_.push_back(centre.event);
  }

  std::vector<Neighbour> Explore() && {
    const bool is_graph = found_[0].value.op >= 0;
    limit_ = 1 + kMostFeeders;
    for (int i = 0; i < found_.size() && -found_[i].distance < kMostStepsBack; ++i) {
      is_graph ? AddGraphInputs(i) : AddEagerInputs(i);
    }
    const int first_user = static_cast<int>(found_.size());
    limit_ = first_user + kMostUsers;
    for (int i = 0; i < found_.size() && found_[i].distance < kMostStepsForward;
         i = std::max(i + 1, first_user)) {
      is_graph ? AddGraphUsers(i) : AddEagerUsers(i);
    }
    return std::move(found_);
  }

 private:
  // Joins `value` to a neighbour, as its input (step -1) or its user (step 1).
  void Link(int from, int step, Value value) {
    const auto same = std::find_if(found_.begin(), found_.end(), [&](const Neighbour& other) {
      return (value.event || value.op >= 0) && other.value.event == value.event &&
             other.value.op == value.op && other.value.slot == value.slot;
    });
    const int place = static_cast<int>(same - found_.begin());
    if (same == found_.end()) {
      if (is_full()) return;
      moments_.push_back(value.event ? value.event : moments_[from]);
      found_.push_back({std::move(value), found_[from].distance + step});
    }
    found_[step < 0 ? from : place].inputs.push_back(step < 0 ? place : from);
  }

  bool is_full() const { return found_.size() >= limit_; }

  // A graph tensor's nearest trace before (step -1) or after (step 1) a neighbour's.
  Value Nearest(int from, int step, int32_t op, int32_t slot) {
    const std::vector<Event>& traces = run_.traces();
    for (int64_t i = moments_[from] - traces.data() + step; i >= 0 && i < traces.size();
         i += step) {
      if (traces[i].op == op && traces[i].slot == slot) return Describe(run_, traces[i], slot);
    }
    return DescribeGraphOp(program_, op, slot);
  }

  void AddGraphInputs(int user) {
    const GraphOp& op = program_.ops()[found_[user].value.op];
    const StringMap<int32_t>& siblings = program_.graphs()[op.graph].ops;
    for (const std::string_view input : op.inputs) {
      if (is_full()) return;
      const size_t colon = input.rfind(':');
      const auto source = siblings.find(input.substr(0, colon));
      if (colon == input.npos || source == siblings.end()) continue;
      int32_t slot = 0;
      std::from_chars(input.data() + colon + 1, input.data() + input.size(), slot);
      Link(user, -1, Nearest(user, -1, source->second, slot));
    }
  }

  void AddGraphUsers(int source) {
    const GraphOp& op = program_.ops()[found_[source].value.op];
    const std::string name = Format("{}:{}", op.name, found_[source].value.slot);
    for (int32_t place = 0; place < program_.ops().size() && !is_full(); ++place) {
      const GraphOp& user = program_.ops()[place];
      if (user.graph == op.graph && std::count(user.inputs.begin(), user.inputs.end(), name) > 0) {
        Link(source, 1, Nearest(source, 1, place, 0));
      }
    }
  }

  void AddEagerInputs(int user) {
    const Event* event = found_[user].value.event;
    if (!event) return;
    const int64_t index = event - run_.executions().data();
    const std::vector<EagerOutput>& outputs = run_.eager_outputs();
    const std::vector<int64_t> ids = run_.ReadExecution(event->offset).input_ids;
    for (const int64_t id : ids) {
      if (is_full()) return;
      const auto source = std::find_if(outputs.rbegin(), outputs.rend(), [&](const auto& output) {
        return output.id == id && output.execution < index;
      });
      Link(user, -1,
           source == outputs.rend()
               ? Value()
               : Describe(run_, run_.executions()[source->execution], source->slot));
    }
  }

  void AddEagerUsers(int source) {
    const std::vector<Event>& executions = run_.executions();
    const int64_t index = moments_[source] - executions.data();
    const std::vector<int64_t>& outputs = run_.ReadExecution(executions[index].offset).output_ids;
    if (found_[source].value.slot >= outputs.size()) return;
    const int64_t id = outputs[found_[source].value.slot];
    const int64_t end = std::min<int64_t>(executions.size(), index + kUserSearchLength);
    for (int64_t i = index + 1; i < end && !is_full(); ++i) {
      const std::vector<int64_t>& inputs = run_.ReadExecution(executions[i].offset).input_ids;
      if (std::count(inputs.begin(), inputs.end(), id) > 0) {
        Link(source, 1, DescribeBad(run_, executions[i]));
      }
    }
  }

  Run& run_;
  const Program& program_;
  std::vector<Neighbour> found_;
  // Each neighbour's event, or else that of the neighbour through which it was reached.
  std::vector<const Event*> moments_;
  size_t limit_ = 0;
};

}  // namespace

const Frame* Value::user_frame() const {
  for (size_t i = stack.size(); i-- > 0;) {
    if (!stack[i].is_framework) return &stack[i];
  }
  return nullptr;
}

Value Describe(Run& run, const Event& event, int32_t slot) {
  Value value = {.slot = slot, .op_type = run.OpType(event)};
  if (event.is_trace) {
    value = DescribeGraphOp(run.program(), event.op, slot);
  } else {
    value.stack = run.program().Stack(run.ReadExecution(event.offset).code_location);
  }
  value.event = &event;
  value.health = run.ReadHealth(event, slot);
  return value;
}

Value DescribeBad(Run& run, const Event& event, State state) {
  if (event.is_trace) return Describe(run, event, event.slot);
  const Execution& execution = run.ReadExecution(event.offset);
  for (int32_t slot = 0; slot < execution.tensors.size(); ++slot) {
    if (ReadHealth(execution.mode, execution.tensors[slot]).state >= state) {
      return Describe(run, event, slot);
    }
  }
  return Describe(run, event, 0);
}

const Event* FirstEvent(const Run& run, State state) {
  const Event* first = nullptr;
  for (const std::vector<Event>* events : {&run.traces(), &run.executions()}) {
    for (const Event& event : *events) {
      if (event.state >= state && (!first || IsEarlier(&event, first))) first = &event;
    }
  }
  return first;
}

std::vector<Neighbour> Neighbourhood(Run& run, const Value& centre) {
  return Explorer(run, centre).Explore();
}

std::vector<BadOp> BadOps(const Run& run) {
  const size_t graph_ops = run.program().ops().size();
  std::vector<BadOp> ops(graph_ops + run.op_types().size());
  for (const std::vector<Event>* events : {&run.traces(), &run.executions()}) {
    for (const Event& event : *events) {
      if (!IsBad(event.state)) continue;
      BadOp& op = ops[event.is_trace ? event.op : graph_ops + event.op];
      if (op.count++ == 0 || IsEarlier(&event, op.first)) op.first = &event;
    }
  }
  std::erase_if(ops, [](const BadOp& op) { return op.count == 0; });
  std::sort(ops.begin(), ops.end(),
            [](const BadOp& a, const BadOp& b) { return IsEarlier(a.first, b.first); });
  return ops;
}

std::vector<Period> Timeline(const Run& run, int most_periods) {
  const std::vector<const Event*> events = run.InTimeOrder();
  std::vector<Period> periods(std::min<size_t>(most_periods, events.size()));
  for (size_t i = 0; i < events.size(); ++i) {
    Period& period = periods[i * periods.size() / events.size()];
    if (!period.first) period.first = events[i];
    if (!period.first_bad && IsBad(events[i]->state)) period.first_bad = events[i];
    ++period.counts[static_cast<int>(events[i]->state)];
  }
  return periods;
}

Excerpt SourceAround(Run& run, const Frame& frame, int margin) {
  const std::vector<std::string_view> lines =
      run.ReadSourceLines(run.program().source_files()[frame.file]);
  if (frame.line < 1 || frame.line > lines.size()) return {};
  const int64_t first = std::max<int64_t>(frame.line - margin, 1);
  const int64_t last = std::min<int64_t>(int64_t{frame.line} + margin, lines.size());
  return {first, {lines.begin() + (first - 1), lines.begin() + last}};
}

}  // namespace tailrace::dumps
