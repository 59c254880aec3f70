// Ops that call functions: plain calls, branches and loops.

#include <vector>

#include "base/thread_choice.h"
#include "kernels/kernel_support.h"
#include "op/environment.h"

namespace tailrace {
namespace {

std::vector<Tensor> TakeInputs(RunContext& c, int first) {
  std::vector<Tensor> values;
  values.reserve(c.num_inputs() - first);
  for (int i = first; i < c.num_inputs(); ++i) values.push_back(c.TakeInput(i));
  return values;
}

void CheckResultCount(const RunContext& c, const FunctionAttr& function, size_t count) {
  TR_REQUIRE(count == c.num_outputs(), "the function {} gives {} results, but {} are expected",
             Quote(function.name), count, c.num_outputs());
}

void SetOutputs(RunContext& c, std::vector<Tensor>& values) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, std::move(values[i]));
}

// Calls it on the inputs from `first_argument` on.
void Call(RunContext& c, const FunctionAttr& function, int first_argument) {
  std::vector<Tensor> arguments = TakeInputs(c, first_argument);
  std::vector<Tensor> results;
  c.function(function).Call(arguments, results, c.environment());
  CheckResultCount(c, function, results.size());
  SetOutputs(c, results);
}

// A scalar is true unless it is zero or the empty string; any other tensor, unless it is empty.
bool IsTrue(const Tensor& condition) {
  if (condition.rank() != 0) return condition.size() > 0;
  constexpr DTypeSet kTypes = kRealTypes | DType::kBool | DType::kString;
  TR_REQUIRE(kTypes.contains(condition.dtype()), "a condition cannot be {}", condition);
  return Dispatch<kTypes>(condition.dtype(),
                          [&]<class T>() { return condition.scalar<T>() != T(); });
}

void RunCall(RunContext& c) { Call(c, c.attrs().Function("f"), 0); }

void RunIf(RunContext& c) {
  Call(c, c.attrs().Function(IsTrue(c.input(0)) ? "then_branch" : "else_branch"), 1);
}

void CaseShapes(ShapeContext& c) { RequireScalar(c.shape(0), "branch_index"); }

void RunCase(RunContext& c) {
  const std::vector<FunctionAttr>& branches = c.attrs().Functions("branches");
  const int32_t index = c.input(0).scalar<int32_t>();
  Call(c, InRange(index, branches.size()) ? branches[index] : branches.back(), 1);
}

void RunWhile(RunContext& c) {
  const FunctionAttr& body_name = c.attrs().Function("body");
  const Callable& condition = c.function(c.attrs().Function("cond"));
  const Callable& body = c.function(body_name);
  // The body takes the values over, so that it can update a list in place.
  std::vector<Tensor> values = TakeInputs(c, 0);
  std::vector<Tensor> spare, verdict;
  for (;;) {
    spare = values;
    condition.Call(spare, verdict, c.environment());
    TR_REQUIRE(verdict.size() == 1, "the condition must give one result, but gives {}",
               verdict.size());
    if (!IsTrue(verdict[0])) break;
    body.Call(values, spare, c.environment());
    CheckResultCount(c, body_name, spare.size());
    values.swap(spare);
  }
  SetOutputs(c, values);
}

// Calls step(rows of the sequences, states) -> (states, items), and stacks the items. A stack of
// length 1 keeps the last. If most_parts is over 1, the step treats each row of the batch alone.
class Scan final : public Kernel {
 public:
  explicit Scan(const Attrs& attrs)
      : step_(attrs.Function("step")),
        steps_(attrs.Int("steps")),
        most_parts_(attrs.Int("most_parts")),
        sequences_(attrs.Types("Tsequences").size()),
        states_(attrs.Types("Tstates").size()),
        stack_shapes_(attrs.Shapes("stack_shapes")) {
    TR_REQUIRE(stack_shapes_.size() == attrs.Types("Tstacks").size(), "each stack needs a shape");
  }

  void InferShapes(ShapeContext& c) const override {
    for (int i = 0; i < c.num_outputs(); ++i) {
      c.set_shape(i, i < states_ ? c.shape(sequences_ + i) : stack_shapes_[i - states_]);
    }
  }

  void Run(RunContext& c) const override {
    // Too few steps would not repay waking a thread. With more threads than parts, the steps' own
    // ops share the work better.
    constexpr int64_t kFewestSteps = 8;
    const int threads = most_parts_ > 1 && steps_ >= kFewestSteps ? ThreadCount() : 1;
    if (threads > 1 && threads <= most_parts_ && !c.environment().observer)
      return RunInParts(c, threads);
    std::vector<Tensor> values(c.num_inputs());
    for (int i = sequences_; i < c.num_inputs(); ++i) values[i] = c.TakeInput(i);
    thread_choice_.Run(steps_, [&] { RunSteps(c, values, [](Tensor whole) { return whole; }); });
    for (int i = 0; i < states_; ++i) c.set_output(i, std::move(values[sequences_ + i]));
  }

 private:
  // `values` has a place for each input, and keeps the states. `part` picks from the batch.
  template <class Part>
  void RunSteps(RunContext& c, std::vector<Tensor>& values, const Part& part) const {
    const Callable& step = c.function(step_);
    std::vector<Tensor> results;
    for (int64_t t = 0; t < steps_; ++t) {
      for (int i = 0; i < sequences_; ++i) values[i] = part(c.input(i).Row(t));
      step.Call(values, results, c.environment());
      CheckResultCount(c, step_, results.size());
      for (int i = states_; i < c.num_outputs(); ++i) {
        const Tensor& stack = c.output(i);
        Store(results[i], part(stack.Row(stack.dim(0) == 1 ? 0 : t)));
      }
      std::move(results.begin(), results.begin() + states_, values.begin() + sequences_);
    }
  }

  void RunInParts(RunContext& c, int64_t parts) const {
    const int64_t rows = c.shape(0)[sequences_ > 0 ? 1 : 0];
    // Outputs are allocated on first use, which only one thread may do.
    for (int i = 0; i < c.num_outputs(); ++i) c.output(i);
    ParallelTasks(parts, [&](int64_t index) {
      const auto part = [&](const Tensor& whole) {
        return whole.Rows(rows * index / parts, rows * (index + 1) / parts);
      };
      std::vector<Tensor> values(c.num_inputs());
      for (int i = sequences_; i < c.num_inputs(); ++i) values[i] = part(c.input(i));
      RunSteps(c, values, part);
      for (int i = 0; i < states_; ++i) Store(values[sequences_ + i], part(c.output(i)));
    });
  }

  static void Store(const Tensor& item, Tensor place) {
    TR_REQUIRE(item.dtype() == place.dtype() && item.shape() == place.shape(),
               "an item is {}, but must be {}", item, place);
    CopyElements(item.dtype(), item.bytes(), place.bytes(), item.size());
  }

  FunctionAttr step_;
  int64_t steps_;
  int64_t most_parts_;
  int sequences_;
  int states_;
  std::vector<Shape> stack_shapes_;
  mutable ThreadChoice thread_choice_;
};

constexpr std::string_view kCallSignature = "(args: Tin) -> (output: Tout)";
constexpr std::string_view kCallAttrs =
    "Tin: list(type) >= 0, Tout: list(type) >= 0, f: func, config = '', config_proto = '', "
    "executor_type = ''";
constexpr std::string_view kIfSignature = "(cond: Tcond, input: Tin) -> (output: Tout)";
constexpr std::string_view kIfAttrs =
    "Tcond: type, Tin: list(type) >= 0, Tout: list(type) >= 0, then_branch: func, "
    "else_branch: func, output_shapes: list(shape) = []";
constexpr std::string_view kCaseSignature = "(branch_index: int32, input: Tin) -> (output: Tout)";
constexpr std::string_view kCaseAttrs =
    "Tin: list(type) >= 0, Tout: list(type) >= 0, branches: list(func) >= 1, "
    "output_shapes: list(shape) = []";
constexpr std::string_view kWhileSignature = "(input: T) -> (output: T)";
constexpr std::string_view kWhileAttrs =
    "T: list(type) >= 0, cond: func, body: func, output_shapes: list(shape) = [], "
    "parallel_iterations = 10";
constexpr std::string_view kSequential = "Iterations run one after another.";

}  // namespace

// The attribute output_shapes is not trusted here: a feed may contradict its declared shape.
OpTable FunctionalOps() {
  constexpr auto kCall = MakeFrom<UnknownShapes, RunCall>;
  constexpr auto kIf = MakeFrom<UnknownShapes, RunIf>;
  constexpr auto kCase = MakeFrom<CaseShapes, RunCase>;
  constexpr auto kWhile = MakeFrom<UnknownShapes, RunWhile>;
  static constexpr OpDef kOps[] = {
      {"PartitionedCall", kCallSignature, kCallAttrs, kCall},
      {"StatefulPartitionedCall", kCallSignature, kCallAttrs, kCall, kStateful},
      {"If", kIfSignature, kIfAttrs, kIf, kStateful},
      {"StatelessIf", kIfSignature, kIfAttrs, kIf},
      {"Case", kCaseSignature, kCaseAttrs, kCase, kStateful},
      {"StatelessCase", kCaseSignature, kCaseAttrs, kCase},
      {"While", kWhileSignature, kWhileAttrs, kWhile, kStateful, kSequential},
      {"StatelessWhile", kWhileSignature, kWhileAttrs, kWhile, 0, kSequential},
      {"_Scan",
       "(sequences: Tsequences, states: Tstates) -> (final_states: Tstates, stacks: Tstacks)",
       "Tsequences: list(type), Tstates: list(type), Tstacks: list(type), step: func, steps: int, "
       "most_parts: int, stack_shapes: list(shape)",
       Make<Scan>},
  };
  return kOps;
}

}  // namespace tailrace
