#include "plan/scan.h"

#include <map>
#include <optional>

#include "plan/dataflow.h"
#include "plan/routine_cache.h"
#include "plan/scan_rows.h"
#include "plan/simplify.h"

namespace tailrace {
namespace {

// So many rows hide the reading of a matmul's weights, and more would not change its method.
constexpr int64_t kEnoughRows = 16;

std::optional<int64_t> ConstantInt32(const Flow& flow, ValueId id) {
  const Tensor* value = flow.constant(id);
  if (!value || value->dtype() != DType::kInt32 || value->rank() != 0) return std::nullopt;
  return value->scalar<int32_t>();
}

// Whether a list op's element_shape argument surely admits this shape.
bool Admits(const Flow& flow, ValueId element_shape, const Shape& shape) {
  const Tensor* dims = flow.constant(element_shape);
  if (!dims || dims->rank() > 1) return false;
  if (dims->rank() == 0) return dims->AsInteger() == -1;
  const Dims values = dims->AsIntegers();
  return std::all_of(values.begin(), values.end(), [](int64_t dim) { return dim >= -1; }) &&
         Shape(values).IsCompatibleWith(shape);
}

class ScanBuilder {
 public:
  ScanBuilder(Flow& outer, const Dataflow& outer_edges, const Instruction& loop,
              RoutineCache& cache)
      : outer_(outer),
        outer_edges_(outer_edges),
        loop_(loop),
        cache_(cache),
        count_(loop.inputs.size()) {}

  // Leaves the outer flow as it was.
  bool Match(FunctionRef<void(Flow&)> freeze) {
    if (!StartsWithKnownShapes() || !LowerBody(freeze)) return false;
    const Dataflow edges(step_);
    FindCounters(edges);
    if (!CountSteps()) return false;
    for (int i = 0; i < count_; ++i) {
      if (outer_.dtype(loop_.inputs[i]) != DType::kVariant) {
        states_.push_back(i);
      } else if (!(is_invariant_[i] ? MatchSequence(edges, i) : MatchStack(edges, i))) {
        return false;
      }
    }
    DropConstantStates();
    return InferStep();
  }

  // Returns the instructions that replace the loop.
  std::vector<Instruction> Build() {
    std::vector<Instruction> replacement;
    HoistProjections(replacement);
    for (int i : dropped_) {
      const bool is_counter = counter_starts_.contains(arguments_[i]);
      outer_.values[loop_.outputs[i]] =
          is_counter ? Tensor::Scalar<int32_t>(counter_starts_[arguments_[i]] + steps_)
                     : outer_.values[loop_.inputs[i]];
    }
    replacement.push_back(MakeScan());
    return replacement;
  }

 private:
  struct Sequence {
    ValueId whole;  // In the outer flow.
    ValueId row;    // In the step.
  };
  struct Stack {
    int64_t length;
    ValueId item;
    const Instruction* reserve;
    // Null if nothing reads the list.
    Instruction* reader;
  };

  bool StartsWithKnownShapes() const {
    return std::all_of(loop_.inputs.begin(), loop_.inputs.end(), [&](ValueId id) {
      const Instruction* list = outer_edges_.Producer(id, "TensorListFromTensor");
      return outer_.shape(list ? list->inputs[0] : id).is_known();
    });
  }

  bool TakesLoopValues(const Flow& function, const std::vector<ValueId>& ids) const {
    return std::equal(
        ids.begin(), ids.end(), loop_.inputs.begin(), loop_.inputs.end(),
        [&](ValueId inner, ValueId outer) { return function.dtype(inner) == outer_.dtype(outer); });
  }

  void BindInvariants(Flow& function) const {
    for (int i = 0; i < count_; ++i) {
      if (is_invariant_[i] && outer_.constant(loop_.inputs[i]))
        function.values[function.arguments[i]] = outer_.values[loop_.inputs[i]];
    }
  }

  bool LowerBody(FunctionRef<void(Flow&)> freeze) {
    step_ = cache_.LowerFunction(loop_.attrs().Function("body"));
    if (!TakesLoopValues(step_, step_.arguments) || !TakesLoopValues(step_, step_.results))
      return false;
    arguments_ = step_.arguments;
    for (int i = 0; i < count_; ++i) is_invariant_.push_back(step_.results[i] == arguments_[i]);
    BindInvariants(step_);
    freeze(step_);
    Simplify(step_);
    results_ = step_.results;
    return std::none_of(step_.instructions.begin(), step_.instructions.end(),
                        [](const Instruction& instruction) { return instruction.is_conditional; });
  }

  void FindCounters(const Dataflow& edges) {
    for (int i = 0; i < count_; ++i) {
      const Instruction* sum = edges.Producer(results_[i], "AddV2");
      if (!sum) sum = edges.Producer(results_[i], "Add");
      const std::optional<int64_t> start = ConstantInt32(outer_, loop_.inputs[i]);
      if (start && sum && sum->inputs[0] == arguments_[i] &&
          ConstantInt32(step_, sum->inputs[1]) == 1) {
        counter_starts_[arguments_[i]] = *start;
      }
    }
  }

  // The condition must be counter < constant, or several of those joined by LogicalAnd.
  bool CountSteps() {
    Flow condition = cache_.LowerFunction(loop_.attrs().Function("cond"));
    if (!TakesLoopValues(condition, condition.arguments) || condition.results.size() != 1)
      return false;
    BindInvariants(condition);
    Simplify(condition);
    const Dataflow edges(condition);
    const auto is_bound = [&](ValueId id) {
      return edges.Producer(id, "Less") || edges.Producer(id, "LogicalAnd");
    };
    for (const Instruction& test : condition.instructions) {
      if (test.is_kept) return false;
      if (test.Is("LogicalAnd") && is_bound(test.inputs[0]) && is_bound(test.inputs[1])) continue;
      if (!test.Is("Less")) return false;
      const size_t i =
          std::find(condition.arguments.begin(), condition.arguments.end(), test.inputs[0]) -
          condition.arguments.begin();
      const std::optional<int64_t> limit = ConstantInt32(condition, test.inputs[1]);
      if (i == count_ || !limit || !counter_starts_.contains(arguments_[i])) return false;
      steps_ = std::min(steps_, *limit - counter_starts_[arguments_[i]]);
    }
    return is_bound(condition.results[0]) && steps_ > 0;
  }

  bool IsStepNumber(ValueId id) const {
    const auto counter = counter_starts_.find(id);
    return counter != counter_starts_.end() && counter->second == 0;
  }

  bool IsUnread(ValueId outer_id) const {
    return outer_edges_.Readers(outer_id).empty() && outer_edges_.Returns(outer_id) == 0;
  }

  // A list made from a tensor, of which each step gets its own item.
  bool MatchSequence(const Dataflow& edges, int i) {
    const Instruction* list = outer_edges_.Producer(loop_.inputs[i], "TensorListFromTensor");
    if (!list || !IsUnread(loop_.outputs[i]) || edges.Returns(arguments_[i]) != 1) return false;
    const ValueId whole = list->inputs[0];
    const Shape row = outer_.shape(whole).Slice(1);
    if (outer_.shape(whole).rank() == 0 || outer_.shape(whole)[0] != steps_ ||
        !Admits(outer_, list->inputs[1], row))
      return false;
    for (Instruction* get : edges.Readers(arguments_[i])) {
      if (!get->Is("TensorListGetItem") || !IsStepNumber(get->inputs[1]) ||
          !Admits(step_, get->inputs[2], row) ||
          step_.dtype(get->outputs[0]) != outer_.dtype(whole)) {
        return false;
      }
      sequences_.push_back({whole, get->outputs[0]});
      step_.values[get->outputs[0]].Describe(row);
      *get = {};
    }
    return true;
  }

  // A reserved list in which each step sets its own item, or else the only one, and that is
  // stacked.
  bool MatchStack(const Dataflow& edges, int i) {
    const Instruction* reserve = outer_edges_.Producer(loop_.inputs[i], "TensorListReserve");
    Instruction* set = edges.Producer(results_[i], "TensorListSetItem");
    if (!reserve || !set || set->inputs[0] != arguments_[i] ||
        edges.Readers(arguments_[i]).size() != 1 || edges.Returns(arguments_[i]) > 0 ||
        !edges.Readers(results_[i]).empty() || edges.Returns(results_[i]) != 1) {
      return false;
    }
    const int64_t length = IsStepNumber(set->inputs[1])                ? steps_
                           : ConstantInt32(step_, set->inputs[1]) == 0 ? 1
                                                                       : 0;
    const std::vector<Instruction*>& readers = outer_edges_.Readers(loop_.outputs[i]);
    Instruction* reader = readers.empty() ? nullptr : readers[0];
    const DType dtype = step_.dtype(set->inputs[2]);
    if (length == 0 || ConstantInt32(outer_, reserve->inputs[1]) != length ||
        reserve->attrs().Type("element_dtype") != dtype || readers.size() > 1 ||
        outer_edges_.Returns(loop_.outputs[i]) > 0) {
      return false;
    }
    if (reader && (!reader->Is("TensorListStack") || reader->is_conditional ||
                   outer_.dtype(reader->outputs[0]) != dtype ||
                   (reader->attrs().Int("num_elements") != -1 &&
                    reader->attrs().Int("num_elements") != length))) {
      return false;
    }
    stacks_.push_back({length, set->inputs[2], reserve, reader});
    *set = {};
    return true;
  }

  // Bound constants, and counters that only counted, need not be carried from step to step.
  void DropConstantStates() {
    const Dataflow edges(step_);
    std::erase_if(states_, [&](int i) {
      const bool is_stacked = std::any_of(stacks_.begin(), stacks_.end(), [&](const Stack& stack) {
        return stack.item == arguments_[i];
      });
      const bool is_idle_counter = counter_starts_.contains(arguments_[i]) && !is_stacked &&
                                   edges.Readers(arguments_[i]).size() == 1 &&
                                   edges.Returns(arguments_[i]) == 0;
      const bool is_dropped =
          is_idle_counter && edges.Readers(results_[i]).empty() && edges.Returns(results_[i]) == 1
              ? std::none_of(stacks_.begin(), stacks_.end(),
                             [&](const Stack& stack) { return stack.item == results_[i]; })
              : is_invariant_[i] && outer_.constant(loop_.inputs[i]);
      if (is_dropped) dropped_.push_back(i);
      return is_dropped;
    });
  }

  // Every step must keep its states' shapes, and give items of a known shape.
  bool InferStep() {
    step_.results.clear();
    for (int i : states_) {
      step_.values[arguments_[i]].Describe(outer_.shape(loop_.inputs[i]));
      step_.results.push_back(results_[i]);
    }
    for (const Stack& stack : stacks_) step_.results.push_back(stack.item);
    step_.Prune();
    Simplify(step_);
    size_t next = 0;
    for (int i : states_) {
      if (step_.shape(step_.results[next++]) != outer_.shape(loop_.inputs[i])) return false;
    }
    return std::all_of(stacks_.begin(), stacks_.end(), [&](const Stack& stack) {
      const Shape& item = step_.shape(step_.results[next++]);
      return item.is_known() && Admits(outer_, stack.reserve->inputs[0], item) &&
             (!stack.reader || Admits(outer_, stack.reader->inputs[1], item));
    });
  }

  // A step's own product stays in the cache, where all the steps' together would not.
  bool IsEfficientAlone(const Instruction& matmul) const {
    constexpr int64_t kMostWeights = 256 << 10;
    return step_.shape(matmul.outputs[0])[0] >= kEnoughRows &&
           step_.shape(matmul.inputs[1]).num_elements() <= kMostWeights;
  }

  // One large matmul reads the weights once, where the steps would each read them.
  void HoistProjections(std::vector<Instruction>& hoisted) {
    for (Instruction& op : step_.instructions) {
      const bool is_projection = op.Is("MatMul") && !op.attrs().Bool("transpose_a");
      const bool is_bias = op.Is("BiasAdd") && op.attrs().String("data_format") == "NHWC";
      if ((!is_projection && !is_bias) || !op.is_static || op.is_kept ||
          !step_.constant(op.inputs[1]) || step_.dtype(op.outputs[0]) != DType::kFloat32) {
        continue;
      }
      const auto source = std::find_if(sequences_.begin(), sequences_.end(),
                                       [&](const Sequence& s) { return s.row == op.inputs[0]; });
      if (source == sequences_.end()) continue;
      if (is_projection && IsEfficientAlone(op)) continue;
      const ValueId whole = outer_.AddValue(DType::kFloat32);
      hoisted.push_back(
          {.op = is_bias ? op.op
                         : BindOp("BatchMatMulV2", {{"T", DType::kFloat32},
                                                    {"adj_y", op.attrs().Bool("transpose_b")}}),
           .inputs = {source->whole, outer_.AddConstant(step_.values[op.inputs[1]])},
           .outputs = {whole},
           .sources = op.sources});
      sequences_.push_back({whole, op.outputs[0]});
      op = {};
    }
    step_.Prune();
    const Dataflow edges(step_);
    std::erase_if(sequences_, [&](const Sequence& s) {
      return edges.Readers(s.row).empty() && edges.Returns(s.row) == 0;
    });
  }

  // How many parts of the batch may go through the steps on their own.
  int64_t CountParts() {
    if (step_.arguments.empty() || step_.shape(step_.arguments[0]).rank() != 2) return 1;
    const int64_t parts = step_.shape(step_.arguments[0])[0] / kEnoughRows;
    return parts > 1 && AllowAnyRowCount(step_) ? parts : 1;
  }

  Instruction MakeScan() {
    Instruction scan{.sources = loop_.sources, .is_kept = loop_.is_kept};
    std::vector<DType> sequence_types, state_types, stack_types;
    std::vector<Shape> stack_shapes;
    step_.arguments.clear();
    for (const Sequence& sequence : sequences_) {
      scan.inputs.push_back(sequence.whole);
      step_.arguments.push_back(sequence.row);
      sequence_types.push_back(outer_.dtype(sequence.whole));
    }
    for (int i : states_) {
      scan.inputs.push_back(loop_.inputs[i]);
      scan.outputs.push_back(loop_.outputs[i]);
      step_.arguments.push_back(arguments_[i]);
      state_types.push_back(outer_.dtype(loop_.inputs[i]));
    }
    for (const Stack& stack : stacks_) {
      const Tensor& item = step_.values[step_.results[scan.outputs.size()]];
      stack_types.push_back(item.dtype());
      stack_shapes.push_back(Shape(item.shape()).Insert(0, stack.length));
      scan.outputs.push_back(stack.reader ? stack.reader->outputs[0]
                                          : outer_.AddValue(item.dtype()));
      if (stack.reader) *stack.reader = {};
    }
    const FunctionAttr& body = loop_.attrs().Function("body");
    scan.op = BindOp("_Scan", {{"Tsequences", sequence_types},
                               {"Tstates", state_types},
                               {"Tstacks", stack_types},
                               {"step", body},
                               {"steps", steps_},
                               {"most_parts", CountParts()},
                               {"stack_shapes", stack_shapes}});
    scan.routines = std::make_shared<CalledRoutines>();
    scan.routines->Add(
        body, std::make_shared<Routine>(cache_, Routine::Use::kFunction, body.name,
                                        [step = std::move(step_)](Lowering) { return step; }));
    return scan;
  }

  Flow& outer_;
  const Dataflow& outer_edges_;
  const Instruction& loop_;
  RoutineCache& cache_;
  const size_t count_;

  // The loop's body, on its way to becoming the scan's step.
  Flow step_;
  // By the loop's own positions.
  std::vector<ValueId> arguments_, results_;
  std::vector<bool> is_invariant_;
  std::map<ValueId, int64_t> counter_starts_;
  int64_t steps_ = INT64_MAX;
  std::vector<int> states_, dropped_;
  std::vector<Sequence> sequences_;
  std::vector<Stack> stacks_;
};

bool IsLoop(const Instruction& instruction) {
  return !instruction.is_conditional &&
         (instruction.Is("While") || instruction.Is("StatelessWhile"));
}

}  // namespace

bool ReplaceLoopsByScans(Flow& flow, RoutineCache& cache, FunctionRef<void(Flow&)> freeze) {
  if (std::none_of(flow.instructions.begin(), flow.instructions.end(), IsLoop)) return false;
  const Dataflow edges(flow);
  std::map<const Instruction*, std::vector<Instruction>> replacements;
  for (const Instruction& loop : flow.instructions) {
    if (!IsLoop(loop)) continue;
    ScanBuilder builder(flow, edges, loop, cache);
    try {
      if (!builder.Match(freeze)) continue;
    } catch (const Error&) {
      // The loop reports it, if it ever calls its body.
      continue;
    }
    replacements[&loop] = builder.Build();
  }
  if (replacements.empty()) return false;

  std::vector<Instruction> instructions;
  for (Instruction& instruction : flow.instructions) {
    if (const auto found = replacements.find(&instruction); found != replacements.end()) {
      instructions.insert(instructions.end(), found->second.begin(), found->second.end());
    } else {
      instructions.push_back(std::move(instruction));
    }
  }
  flow.instructions = std::move(instructions);
  flow.Prune();
  return true;
}

}  // namespace tailrace
