// The bodies of BoundOp's methods, which eager execution inlines.
#pragma once

#include "op/bound_op.h"
#include "op/custom_op_def.h"

namespace tailrace {

// Gives the output the elements of a large input that nothing else needs, if there is one.
void OverwriteAnInput(std::span<Tensor* const> inputs, Tensor& output, const CallSite& site,
                      const RunEnvironment& environment);

// `context` was made over `outputs`.
[[gnu::always_inline]] inline void InferShapesInline(const BoundOp& op, ShapeContext& context,
                                                     std::span<Tensor> outputs, bool builds_graph) {
  static const Shape& unknown = *new Shape(Shape::Unknown());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].Deallocate();
    outputs[i].Describe(op.output_types()[i]);
    outputs[i].Describe(unknown);
  }
  // Only graph construction uses a custom op's shape function, as in TensorFlow.
  if (builds_graph || !IsCustom(op.schema())) [[likely]] {
    op.kernel().InferShapes(context);
  }
}

[[gnu::always_inline]] inline void ExecuteInline(const BoundOp& op, std::span<Tensor* const> inputs,
                                                 std::span<Tensor> outputs, const CallSite& site,
                                                 const RunEnvironment& environment,
                                                 std::span<const Tensor* const> constants = {},
                                                 PackedWeights* packed = nullptr) {
  ShapeContext base(op.attrs(), inputs, outputs);
  InferShapesInline(op, base, outputs, false);
  if (!site.is_last_use.empty() && op.schema().has(kInPlace))
    OverwriteAnInput(inputs, outputs[0], site, environment);
  Params params;
  PrepareContext prepare(base, params, constants, packed);
  op.kernel().Prepare(prepare);
  RunContext run(base, params, site, environment);
  op.kernel().Run(run);
  run.Finish();
}

}  // namespace tailrace
