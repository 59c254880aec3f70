// Recognises the gates of LSTM and GRU cells, and reads their operands where they lie in the
// matmuls' results.

#include "plan/rewriter.h"
#include "plan/window.h"
#include "simd/cells.h"

namespace tailrace {
namespace {

using Formula = simd::CellFormula;

// Each method appends the operands that it matches.
class CellMatcher {
 public:
  explicit CellMatcher(const Rewriter& rewriter) : rewriter_(rewriter) {}

  std::optional<Formula> Match(const Instruction& root) {
    if (GatedTanh(&root)) return Formula::kGatedTanh;
    if (!IsAdd(&root)) return std::nullopt;
    if (EitherOrder(&root, [&](ValueId a, ValueId b) { return Gated(a) && Forgotten(b); }))
      return Formula::kLstmState;
    if (EitherOrder(&root, [&](ValueId a, ValueId b) { return GruState(a, b); }))
      return Formula::kGruState;
    return std::nullopt;
  }

  // In an LSTM's state, the cell that has the first two operands.
  const Instruction* gated = nullptr;
  ValueIds operands;

 private:
  bool EitherOrder(const Instruction* op, FunctionRef<bool(ValueId, ValueId)> match) {
    const size_t known = operands.size();
    for (int side = 0; op && side < 2; ++side) {
      if (match(op->inputs[side], op->inputs[1 - side])) return true;
      operands.resize(known);
    }
    return false;
  }

  const Instruction* Sole(ValueId id, std::string_view op) const {
    const Instruction* producer = rewriter_.SoleProducer(id);
    return producer && (producer->Is(op) || (op == "AddV2" && IsAdd(producer))) ? producer
                                                                                : nullptr;
  }

  bool Take(ValueId id) {
    operands.push_back(id);
    return true;
  }
  bool TakeInputs(const Instruction* op) {
    if (op) operands.append(op->inputs);
    return op != nullptr;
  }

  bool GatedTanh(const Instruction* product) {
    return product->Is("Mul") && EitherOrder(product, [&](ValueId gate, ValueId value) {
             return TakeInputs(Sole(gate, "Sigmoid")) && TakeInputs(Sole(value, "Tanh"));
           });
  }

  // What GatedTanh has already become, as the rule met it first.
  bool Gated(ValueId id) {
    gated = Sole(id, "_Cell");
    return gated && gated->attrs().Int("formula") == static_cast<int>(Formula::kGatedTanh);
  }

  bool Forgotten(ValueId id) {
    return EitherOrder(Sole(id, "Mul"), [&](ValueId gate, ValueId old) {
      return TakeInputs(Sole(gate, "Sigmoid")) && Take(old);
    });
  }

  // z * old, and (1 - z) * candidate.
  bool GruState(ValueId kept, ValueId renewed) {
    return EitherOrder(Sole(kept, "Mul"), [&](ValueId z, ValueId old) {
      return Take(old) && EitherOrder(Sole(renewed, "Mul"), [&](ValueId rest, ValueId candidate) {
               const Instruction* difference = Sole(rest, "Sub");
               return difference && difference->inputs[1] == z &&
                      rewriter_.ScalarFor(difference->inputs[0], z) == 1 && Candidate(candidate) &&
                      SumUnder(rewriter_.Producer(z, "Sigmoid"));
             });
    });
  }

  bool Candidate(ValueId id) {
    const Instruction* tanh = Sole(id, "Tanh");
    return tanh && EitherOrder(Sole(tanh->inputs[0], "AddV2"), [&](ValueId x, ValueId reset) {
             return Take(x) && EitherOrder(Sole(reset, "Mul"), [&](ValueId gate, ValueId h) {
                      return SumUnder(Sole(gate, "Sigmoid")) && Take(h);
                    });
           });
  }

  bool SumUnder(const Instruction* sigmoid) {
    return sigmoid && TakeInputs(Sole(sigmoid->inputs[0], "AddV2"));
  }

  const Rewriter& rewriter_;
};

// The matrix that a value is some adjacent columns of, and the first of them.
std::pair<ValueId, int64_t> ColumnsOf(Rewriter& rewriter, ValueId id) {
  const Instruction* producer = rewriter.AnyProducer(id);
  const std::optional<Cut> cut = producer ? CutOf(rewriter.flow(), *producer, id) : std::nullopt;
  if (!cut || ShapeOf(cut->window) != rewriter.shape(id)) return {id, 0};
  const ValueId whole = producer->inputs[cut->input];
  Window columns = WholeWindow(rewriter.shape(whole));
  columns.back() = Span::Of(cut->window.back().begin, cut->window.back().count);
  return columns == cut->window ? std::pair(whole, columns.back().begin)
                                : std::pair(id, int64_t{0});
}

}  // namespace

bool FuseCell(Rewriter& rewriter, const Instruction& root) {
  const Shape shape = rewriter.shape(root.outputs[0]);
  if (!root.is_static || shape.rank() == 0 || shape.num_elements() == 0) return false;
  CellMatcher matcher(rewriter);
  const std::optional<Formula> formula = matcher.Match(root);
  if (!formula) return false;

  ValueIds inputs;
  std::vector<int64_t> first_columns;
  if (*formula == Formula::kLstmState) {
    if (rewriter.shape(matcher.gated->outputs[0]) != shape) return false;
    inputs = matcher.gated->inputs;
    const std::span<const int64_t> columns = matcher.gated->attrs().Ints("first_columns");
    first_columns.assign(columns.begin(), columns.end());
  }
  for (ValueId operand : matcher.operands) {
    if (rewriter.shape(operand) != shape) return false;
    const auto [whole, column] = ColumnsOf(rewriter, operand);
    inputs.push_back(whole);
    first_columns.push_back(column);
  }
  rewriter.Emit(BindOp("_Cell", {{"N", static_cast<int64_t>(inputs.size())},
                                 {"formula", static_cast<int>(*formula)},
                                 {"units", shape[-1]},
                                 {"first_columns", first_columns}}),
                inputs, root.outputs[0]);
  return true;
}

}  // namespace tailrace
