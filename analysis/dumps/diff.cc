#include "analysis/dumps/diff.h"

#include <cmath>
#include <cstring>

#include "tensor/tensor_proto.h"

namespace tailrace::dumps {
namespace {

// TensorFlow numbers functions and loop bodies as it makes them: "while_body_21".
std::string_view WithoutSerial(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != name.npos && name[last] == '_' ? name.substr(0, last) : name;
}

// Numbers ops so that counterparts in two runs get the same number.
std::vector<int64_t> NumberOps(const Program& program, StringMap<int64_t>& numbers) {
  std::vector<int64_t> by_place;
  for (const GraphOp& op : program.ops()) {
    const std::string key =
        Format("{}\n{}", WithoutSerial(program.graphs()[op.graph].name), op.name);
    by_place.push_back(numbers.emplace(key, numbers.size()).first->second);
  }
  return by_place;
}

// Hands out the other run's events, each once.
class Counterparts {
 public:
  Counterparts(const Run& here, const Run& there) {
    StringMap<int64_t> numbers;
    ops_ = NumberOps(here.program(), numbers);
    const std::vector<int64_t> other_ops = NumberOps(there.program(), numbers);
    for (const std::vector<Event>* events : {&there.traces(), &there.executions()}) {
      for (size_t i = events->size(); i-- > 0;) {
        waiting_[Key((*events)[i], other_ops)].push_back(&(*events)[i]);
      }
    }
  }

  const Event* Take(const Event& event) {
    std::vector<const Event*>& events = waiting_[Key(event, ops_)];
    if (events.empty()) return nullptr;
    const Event* next = events.back();
    events.pop_back();
    return next;
  }

  const Event* FirstLeft() const {
    const Event* first = nullptr;
    for (const auto& [key, events] : waiting_) {
      if (!events.empty() && (!first || IsEarlier(events.back(), first))) first = events.back();
    }
    return first;
  }

 private:
  static int64_t Key(const Event& event, const std::vector<int64_t>& ops) {
    return event.is_trace ? ops[event.op] << 32 | static_cast<uint32_t>(event.slot) : -1;
  }

  std::vector<int64_t> ops_;
  // The next is last.
  std::unordered_map<int64_t, std::vector<const Event*>> waiting_;
};

// Each of these says how two tensors differ, or gives an empty string.

std::string CompareHealth(const Health& a, const Health& b) {
  const auto differ = [](const auto& x, const auto& y) { return x && y && *x != *y; };
  if (differ(a.dtype, b.dtype)) return "the dtypes differ";
  if (differ(a.shape, b.shape) || differ(a.rank, b.rank) || differ(a.size, b.size)) {
    return "the shapes differ";
  }
  const bool are_known = a.state != State::kUnknown && b.state != State::kUnknown;
  if (are_known && IsBad(a.state) != IsBad(b.state)) return "only one holds an Inf or NaN";
  for (const auto count : {&Health::nan, &Health::negative_inf, &Health::positive_inf,
                           &Health::negative, &Health::zero, &Health::positive}) {
    if (differ(a.*count, b.*count)) return "the counts differ";
  }
  return "";
}

// The two have the same dtype and shape.
std::string CompareElements(const Bytes& a_proto, const Bytes& b_proto) {
  const StoredTensor a(a_proto), b(b_proto);
  if (!a.exists() || !b.exists()) return "";
  if (a.dtype() == DType::kString) {
    const bool same = a_proto.view == b_proto.view ||
                      Identical(DecodeTensor(a_proto.view), DecodeTensor(b_proto.view));
    return same ? "" : "the strings differ";
  }
  const size_t width = SizeOf(a.dtype());
  int64_t count = 0;
  double largest = 0;
  std::string first;
  for (size_t begin = 0; begin < a.elements().view.size(); begin += kStretchSize) {
    const std::string_view xs = a.elements().view.substr(begin, kStretchSize);
    const std::string_view ys = b.elements().view.substr(begin, kStretchSize);
    for (size_t at = xs == ys ? xs.size() : 0; at < xs.size(); at += width) {
      if (std::memcmp(&xs[at], &ys[at], width) == 0) continue;
      if (!a.is_real()) return "the values differ";
      const int64_t index = (begin + at) / width;
      double x = 0, y = 0;
      a.Widen(index, {&x, 1});
      b.Widen(index, {&y, 1});
      if (kFloatTypes.contains(a.dtype()) && (x == y || (std::isnan(x) && std::isnan(y)))) continue;
      if (count++ == 0) first = Format("element {} is {:.9g} against {:.9g}", index, x, y);
      largest = std::fmax(largest, std::abs(x - y));
    }
    a.elements().Release(begin, xs.size());
    b.elements().Release(begin, ys.size());
  }
  if (count == 0) return "";
  return Format("{} of {} values differ, by at most {:.3g}; {}", count, a.size(), largest, first);
}

std::string CompareOutputs(const Run::Output& a, const Run::Output& b) {
  const Health x = ReadHealth(a.mode, a.proto), y = ReadHealth(b.mode, b.proto);
  const bool are_whole = a.mode == Mode::kFullTensor && b.mode == Mode::kFullTensor;
  if (are_whole && x.dtype == y.dtype && x.shape == y.shape && x.state == y.state) {
    return CompareElements(a.proto, b.proto);
  }
  return CompareHealth(x, y);
}

std::optional<Parting> CompareEvents(Run& here, const Event& a, Run& there, const Event& b) {
  const auto part = [&](std::string reason, int32_t slot) {
    return Parting{std::move(reason), Describe(here, a, slot), Describe(there, b, slot)};
  };
  const std::string &a_type = here.OpType(a), &b_type = there.OpType(b);
  if (!a_type.empty() && !b_type.empty() && WithoutSerial(a_type) != WithoutSerial(b_type)) {
    return part("the ops differ", a.slot);
  }
  const size_t outputs = a.is_trace ? 1 : here.ReadExecution(a.offset).tensors.size();
  for (int32_t i = 0; i < outputs; ++i) {
    std::string reason = CompareOutputs(here.ReadOutput(a, i), there.ReadOutput(b, i));
    if (!reason.empty()) return part(std::move(reason), a.slot + i);
  }
  return std::nullopt;
}

}  // namespace

Diff Compare(Run& here, Run& there) {
  Diff diff;
  Counterparts counterparts(here, there);
  // Modes cover different dtypes, so between two modes a missing trace means nothing.
  const auto should_match = [&](const Event& event) {
    return !event.is_trace || here.mode() == there.mode() || there.mode() == Mode::kUnspecified ||
           here.mode() == Mode::kUnspecified;
  };
  const Event* unmatched = nullptr;
  int64_t agreed_before_unmatched = 0;
  for (const Event* event : here.InTimeOrder()) {
    if (const Event* other = counterparts.Take(*event)) {
      diff.parting = CompareEvents(here, *event, there, *other);
      if (diff.parting) return diff;
      ++diff.agreed;
    } else if (!unmatched && should_match(*event)) {
      unmatched = event;
      agreed_before_unmatched = diff.agreed;
    }
  }
  if (unmatched) {
    diff.agreed = agreed_before_unmatched;
    diff.parting = {"only the first run has it", Describe(here, *unmatched, unmatched->slot), {}};
  } else if (const Event* left = counterparts.FirstLeft(); left && should_match(*left)) {
    diff.parting = {"only the second run has it", {}, Describe(there, *left, left->slot)};
  }
  return diff;
}

}  // namespace tailrace::dumps
