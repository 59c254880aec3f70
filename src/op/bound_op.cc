#include "op/bound_op.h"

#include "op/bound_op-inl.h"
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
  ShapeContext context(attrs_, inputs, outputs, facts);
  InferShapesInline(*this, context, outputs, facts != nullptr);
  return !context.missed_value();
}

void BoundOp::Execute(std::span<Tensor* const> inputs, std::span<Tensor> outputs,
                      const CallSite& site, const RunEnvironment& environment,
                      std::span<const Tensor* const> constants, PackedWeights* packed) const {
  ExecuteInline(*this, inputs, outputs, site, environment, constants, packed);
}

}  // namespace tailrace
