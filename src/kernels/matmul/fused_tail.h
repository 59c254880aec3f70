// What the planner's fused ops do after their product: activation(x * scale + bias + residual).
#pragma once

#include "op/kernel.h"
#include "op/shape_rules.h"
#include "simd/epilogue.h"

// The end of a fused op's signature, after its input and its weights, and of its attributes.
#define TR_FUSED_SIGNATURE_TAIL                                                              \
  "scale: has_scale * float32, bias: has_bias * float32, residual: has_residual * float32) " \
  "-> (output: float32)"
#define TR_FUSED_ATTRS_TAIL \
  "has_scale: int >= 0, has_bias: int >= 0, has_residual: int >= 0, activation = 0, alpha = 0.0"

namespace tailrace {

class FusedTail {
 public:
  // One that does nothing.
  FusedTail() = default;
  explicit FusedTail(const Attrs& attrs, int first_input = 2) : end_(first_input) {
    for (auto [index, name] : {std::pair{&scale_, "has_scale"}, std::pair{&bias_, "has_bias"},
                               std::pair{&residual_, "has_residual"}}) {
      TR_REQUIRE(attrs.Int(name) <= 1, "{} must be 0 or 1, but is {}", name, attrs.Int(name));
      if (attrs.Int(name) == 1) *index = end_++;
    }
    const int64_t kind = attrs.Int("activation");
    TR_REQUIRE(kind >= 0 && kind <= static_cast<int>(simd::ActivationKind::kGeluTanh),
               "there is no activation {}", kind);
    activation_ = {static_cast<simd::ActivationKind>(kind), attrs.Float("alpha")};
  }

  // The scale's place among the inputs, or -1.
  int scale_input() const { return scale_; }
  // The place after its own inputs.
  int end_input() const { return end_; }

  // Call it once the output's shape is set.
  void CheckShapes(const ShapeContext& c) const {
    const Shape& output = c.output_shape(0);
    for (int i : {scale_, bias_}) {
      if (i < 0 || !c.shape(i).is_known()) continue;
      MergeDims(c.shape(i).num_elements(), output[-1], "a scale's or bias's size and the channels");
    }
    if (residual_ >= 0 && c.shape(residual_).is_known() && output.is_known()) {
      MergeDims(c.shape(residual_).num_elements(), output.num_elements(),
                "the sizes of the residual and the output");
    }
  }

  simd::Epilogue Bind(const RunContext& c) const {
    const auto data = [&](int i) { return i < 0 ? nullptr : c.input(i).data<float>(); };
    return {data(scale_), data(bias_), data(residual_), activation_};
  }

 private:
  int end_ = 2;
  int scale_ = -1;
  int bias_ = -1;
  int residual_ = -1;
  simd::Activation activation_;
};

}  // namespace tailrace
