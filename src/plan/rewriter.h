// The machinery that fusion rules share.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "plan/flow.h"
#include "simd/activation.h"
#include "simd/convolution.h"

namespace tailrace {

class DerivedConstants;

// Offers each float32 instruction to a rule, in order. The rule looks back from it through the
// producers of its inputs, and may emit others in its place. Producers that are then unused go too.
class Rewriter {
 public:
  // Returns whether it emitted a replacement, which must write `root`'s first output.
  using Rule = FunctionRef<bool(Rewriter& rewriter, const Instruction& root)>;

  static void Apply(Flow& flow, Rule rule);

  Flow& flow() { return flow_; }
  const Shape& shape(ValueId id) const { return flow_.shape(id); }
  const Tensor* constant(ValueId id) const { return flow_.constant(id); }
  bool IsUsed(ValueId id) const { return uses_[id] > 0; }

  // The instruction that makes this value, if a rule may absorb it. Pointers last until Emit.
  const Instruction* Producer(ValueId id) const;
  const Instruction* Producer(ValueId id, std::string_view op) const;
  // The same, but it may have other outputs too.
  const Instruction* AnyProducer(ValueId id) const;
  // The first, but only when the value has no other reader.
  const Instruction* SoleProducer(ValueId id) const;

  // The value of a float32 constant with one element whose rank cannot raise `like`'s.
  std::optional<float> ScalarFor(ValueId id, ValueId like) const;

  ValueId AddValue();
  ValueId AddConstant(Tensor value);
  void Emit(std::shared_ptr<const BoundOp> op, const ValueIds& inputs, ValueId output);
  void EmitReshape(ValueId input, const Shape& shape, ValueId output);

 private:
  explicit Rewriter(Flow& flow);
  void Append(Instruction instruction);
  void Replace(const Instruction& root, size_t first_emitted);

  Flow& flow_;
  std::vector<Instruction> done_;
  // For each value: its producer's place in done_ or -1, and how many read it.
  std::vector<int> producers_;
  std::vector<int> uses_;
};

// It takes an int64 shape.
std::shared_ptr<const BoundOp> BindReshape(DType dtype);

bool IsAdd(const Instruction* instruction);

// The activation that an instruction applies, if that is all it does.
std::optional<simd::Activation> ActivationOf(const Instruction& instruction);

// For a static _Conv or _DepthwiseConv.
simd::ConvShape ConvShapeOf(const Flow& flow, const Instruction& layer);

// The rules.
bool FuseActivation(Rewriter& rewriter, const Instruction& root);
bool FuseCell(Rewriter& rewriter, const Instruction& root);
bool FuseTransposes(Rewriter& rewriter, const Instruction& root);
bool FuseLayerNorm(Rewriter& rewriter, const Instruction& root);
bool FuseIntoLayer(Rewriter& rewriter, const Instruction& root, DerivedConstants& derived);
// `root_op` is the last layer: _Conv or _DepthwiseConv.
bool FuseSeparable(Rewriter& rewriter, const Instruction& root, std::string_view root_op);

}  // namespace tailrace
