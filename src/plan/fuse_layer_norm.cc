// Recognises layer normalisation over the last axis, as tf.nn.batch_normalization spells it:
//   inverse = rsqrt(variance + epsilon) * gamma;  y = x * inverse + (beta - mean * inverse)

#include "plan/rewriter.h"

namespace tailrace {
namespace {

// The other input of a two-input instruction that has `known` as one of them.
ValueId OtherInput(const Instruction* instruction, ValueId known) {
  if (!instruction) return kNoValue;
  const ValueIds& in = instruction->inputs;
  return in[0] == known ? in[1] : in[1] == known ? in[0] : kNoValue;
}

class LayerNormMatcher {
 public:
  LayerNormMatcher(const Rewriter& rewriter, ValueId x, ValueId inverse)
      : rewriter_(rewriter), x_(x), inverse_(inverse) {}

  bool Match(ValueId shift) {
    const Instruction* scaled = rewriter_.Producer(inverse_, "Mul");
    if (!scaled || !rewriter_.shape(x_).is_known() || rewriter_.shape(x_).rank() == 0) return false;
    const int gamma_side = IsPerFeature(scaled->inputs[0]) ? 0 : 1;
    gamma = scaled->inputs[gamma_side];
    return IsPerFeature(gamma) && MatchInverseDeviation(scaled->inputs[1 - gamma_side]) &&
           MatchShift(shift);
  }

  ValueId gamma = kNoValue;
  ValueId beta = kNoValue;
  float epsilon = 0;

 private:
  bool IsPerFeature(ValueId id) const {
    const Shape &shape = rewriter_.shape(id), &x = rewriter_.shape(x_);
    return rewriter_.constant(id) && shape.rank() >= 1 && shape.rank() <= x.rank() &&
           shape[-1] == x[-1] && shape.num_elements() == x[-1];
  }

  // What the value is the mean of, over the last axis and keeping it.
  ValueId Averaged(ValueId id) const {
    const Instruction* mean = id == kNoValue ? nullptr : rewriter_.Producer(id, "Mean");
    const Tensor* axes = mean ? rewriter_.constant(mean->inputs[1]) : nullptr;
    if (!axes || axes->size() != 1 || !mean->is_static || !mean->attrs().Bool("keep_dims"))
      return kNoValue;
    const int64_t axis = axes->AsInteger();
    return axis == -1 || axis == rewriter_.shape(x_).rank() - 1 ? mean->inputs[0] : kNoValue;
  }

  bool MatchInverseDeviation(ValueId id) {
    const Instruction* rsqrt = rewriter_.Producer(id, "Rsqrt");
    const Instruction* sum = rsqrt ? rewriter_.Producer(rsqrt->inputs[0]) : nullptr;
    for (int side = 0; IsAdd(sum) && side < 2; ++side) {
      const std::optional<float> small = rewriter_.ScalarFor(sum->inputs[side], x_);
      const ValueId squares = Averaged(sum->inputs[1 - side]);
      if (!small || squares == kNoValue) continue;
      epsilon = *small;
      return Averaged(OtherInput(rewriter_.Producer(squares, "SquaredDifference"), x_)) == x_;
    }
    return false;
  }

  // beta - mean * inverse, or -mean * inverse + beta.
  bool MatchShift(ValueId id) {
    const Instruction* shift = rewriter_.Producer(id);
    if (!shift || (!IsAdd(shift) && !shift->Is("Sub"))) return false;
    const int beta_side = shift->Is("Sub") || IsPerFeature(shift->inputs[0]) ? 0 : 1;
    beta = shift->inputs[beta_side];
    ValueId mean = OtherInput(rewriter_.Producer(shift->inputs[1 - beta_side], "Mul"), inverse_);
    if (mean != kNoValue && IsAdd(shift)) {
      const Instruction* negated = rewriter_.Producer(mean, "Neg");
      mean = negated ? negated->inputs[0] : kNoValue;
    }
    return IsPerFeature(beta) && Averaged(mean) == x_;
  }

  const Rewriter& rewriter_;
  const ValueId x_;
  const ValueId inverse_;
};

}  // namespace

bool FuseLayerNorm(Rewriter& rewriter, const Instruction& root) {
  for (int side = 0; IsAdd(&root) && side < 2; ++side) {
    const Instruction* scaled = rewriter.Producer(root.inputs[side], "Mul");
    for (int x_side = 0; scaled && x_side < 2; ++x_side) {
      const ValueId x = scaled->inputs[x_side];
      LayerNormMatcher matcher(rewriter, x, scaled->inputs[1 - x_side]);
      if (!matcher.Match(root.inputs[1 - side])) continue;
      rewriter.Emit(BindOp("_LayerNorm", {{"epsilon", matcher.epsilon}}),
                    {x, matcher.gamma, matcher.beta}, root.outputs[0]);
      return true;
    }
  }
  return false;
}

}  // namespace tailrace
