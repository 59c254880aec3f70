#include "plan/narrow.h"

#include <map>

#include "plan/narrow_rules.h"
#include "plan/simplify.h"

namespace tailrace {
namespace {

// Computing a smaller value whole costs no more than the steps that would slice its inputs.
constexpr int64_t kFewestElements = 1024;

class Narrower {
 public:
  explicit Narrower(Flow& flow)
      : flow_(flow),
        demands_(flow.values.size()),
        is_narrow_(flow.values.size()),
        changes_(flow.instructions.size()) {}

  // Goes backwards, so that all the readers of a value come before its producer.
  bool Plan() {
    for (ValueId id : flow_.results) demands_[id].is_whole = true;
    // A loop's back edge is read before it is made, so its readers would come too late.
    for (const Instruction& instruction : flow_.instructions) {
      if (instruction.is_conditional) DemandAll(instruction, 0);
    }
    bool is_any_narrow = false;
    for (size_t index = flow_.instructions.size(); index-- > 0;) {
      const Instruction& instruction = flow_.instructions[index];
      std::optional<Narrowed>& change = changes_[index];
      if (const Window* window = WantedWindow(instruction)) {
        change = Narrow(flow_, instruction, *window);
        is_any_narrow |= is_narrow_[instruction.outputs[0]] = change.has_value();
      }
      if (!change) change = NarrowInputs(flow_, instruction);
      const size_t narrowed = change ? change->inputs.size() : 0;
      for (size_t i = 0; i < narrowed; ++i) Demand(instruction.inputs[i], change->inputs[i]);
      DemandAll(instruction, narrowed);
    }
    return is_any_narrow;
  }

  void Apply() {
    std::vector<Instruction> original = std::exchange(flow_.instructions, {});
    for (size_t index = 0; index < original.size(); ++index) {
      Instruction& instruction = original[index];
      if (changes_[index] &&
          (is_narrow_[instruction.outputs[0]] || is_narrow_[instruction.inputs[0]])) {
        Change(instruction, *changes_[index]);
      }
      flow_.instructions.push_back(std::move(instruction));
    }
  }

 private:
  struct Wanted {
    bool is_whole = false;
    std::optional<Window> window;
  };

  void Demand(ValueId id, const Window& window) {
    Wanted& wanted = demands_[id];
    wanted.is_whole |=
        ShapeOf(window) == flow_.shape(id) || (wanted.window && *wanted.window != window);
    wanted.window = window;
  }

  void DemandAll(const Instruction& instruction, size_t first) {
    for (size_t i = first; i < instruction.inputs.size(); ++i)
      demands_[instruction.inputs[i]].is_whole = true;
  }

  const Window* WantedWindow(const Instruction& instruction) const {
    if (!instruction.is_static || instruction.outputs.size() != 1) return nullptr;
    const Wanted& wanted = demands_[instruction.outputs[0]];
    const bool is_large = flow_.shape(instruction.outputs[0]).num_elements() >= kFewestElements;
    return is_large && !wanted.is_whole && wanted.window ? &*wanted.window : nullptr;
  }

  void Change(Instruction& instruction, const Narrowed& change) {
    const ValueId output = instruction.outputs[0];
    instruction.op = change.op;
    instruction.inputs.resize(change.inputs.size());
    for (size_t i = 0; i < change.inputs.size(); ++i) {
      ValueId& id = instruction.inputs[i];
      if (!is_narrow_[id] && ShapeOf(change.inputs[i]) != flow_.shape(id))
        id = Sliced(id, change.inputs[i], instruction);
    }
    if (instruction.Is("Reshape")) {
      const Shape shape =
          is_narrow_[output] ? ShapeOf(*demands_[output].window) : flow_.shape(output);
      instruction.inputs.push_back(flow_.AddConstant(Tensor::Vector(shape.dims())));
    }
  }

  ValueId Sliced(ValueId whole, const Window& window, const Instruction& reader) {
    for (auto [it, end] = slices_.equal_range(whole); it != end; ++it) {
      if (it->second.first == window) return it->second.second;
    }
    Dims bounds[3];
    for (const Span& span : window) {
      bounds[0].push_back(span.begin);
      bounds[1].push_back(span.begin + (span.count - 1) * span.step + 1);
      bounds[2].push_back(span.step);
    }
    const DType dtype = flow_.dtype(whole);
    Instruction slice{.op = BindOp("StridedSlice", {{"T", dtype}, {"Index", DType::kInt64}}),
                      .inputs = {whole},
                      .outputs = {flow_.AddValue(dtype)},
                      .sources = reader.sources};
    for (const Dims& bound : bounds)
      slice.inputs.push_back(flow_.AddConstant(Tensor::Vector<int64_t>(bound)));
    slices_.insert({whole, {window, slice.outputs[0]}});
    return flow_.instructions.emplace_back(std::move(slice)).outputs[0];
  }

  Flow& flow_;
  // For each of the original values.
  std::vector<Wanted> demands_;
  std::vector<bool> is_narrow_;
  // For each instruction. One whose output stays whole changes only if its first input does not.
  std::vector<std::optional<Narrowed>> changes_;
  std::multimap<ValueId, std::pair<Window, ValueId>> slices_;
};

}  // namespace

void ComputeOnlyWhatIsRead(Flow& flow) {
  Narrower narrower(flow);
  if (!narrower.Plan()) return;
  narrower.Apply();
  Simplify(flow);
}

}  // namespace tailrace
