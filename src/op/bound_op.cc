#include "op/bound_op.h"

#include "op/custom_op_def.h"
#include "op/schema.h"

namespace tailrace {

BoundOp::BoundOp(const OpSchema& schema, Attrs attrs) : schema_(schema), attrs_(std::move(attrs)) {
  schema.CompleteAttrs(attrs_);
  output_types_ = schema.OutputTypes(attrs_);
  for (DType& dtype : output_types_) {
    if (IsRef(dtype)) dtype = DType::kResource;
  }
  kernel_ = IsCustom(schema) ? static_cast<const CustomOpDef*>(schema.def)->Make(attrs_)
                             : schema.def->make(attrs_);
}

bool BoundOp::InferShapes(std::span<Tensor* const> inputs, std::span<Tensor> outputs,
                          GraphFacts* facts) const {
  static const Shape& unknown = *new Shape(Shape::Unknown());
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].Deallocate();
    outputs[i].Describe(output_types_[i]);
    outputs[i].Describe(unknown);
  }
  // Only graph construction uses a custom op's shape function, as in TensorFlow.
  if (IsCustom(schema_) && !facts) return true;
  ShapeContext context(attrs_, inputs, outputs, facts);
  kernel_->InferShapes(context);
  return !context.missed_value();
}

void BoundOp::Execute(std::span<Tensor* const> inputs, std::span<Tensor> outputs,
                      const CallSite& site, const RunEnvironment& environment,
                      std::span<const Tensor* const> constants, PackedWeights* packed) const {
  InferShapes(inputs, outputs);
  const KernelContext base(attrs_, inputs, outputs);
  Params params;
  PrepareContext prepare(base, params, constants, packed);
  kernel_->Prepare(prepare);
  RunContext run(base, params, site, environment);
  kernel_->Run(run);
  run.Finish();
}

}  // namespace tailrace
