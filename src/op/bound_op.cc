#include "op/bound_op.h"

#include "op/bound_op-inl.h"
#include "op/custom_op_def.h"
#include "op/environment.h"
#include "op/observer.h"
#include "op/schema.h"

namespace tailrace {
namespace {

// Graphs from newer versions of TensorFlow may have more attributes, so they are no error. But a
// kernel that serves several ops tells them apart by their attributes, and must not see these.
void DropUndeclared(const OpSchema& schema, Attrs& attrs) {
  for (size_t i = attrs.entries().size(); i-- > 0;) {
    const std::string& name = attrs.entries()[i].name;
    if (!name.starts_with('_') && !schema.FindAttr(name)) attrs.Erase(std::string(name));
  }
}

}  // namespace

void OverwriteAnInput(std::span<Tensor* const> inputs, Tensor& output, const CallSite& site,
                      const RunEnvironment& environment) {
  // A smaller block costs less than sharing one.
  constexpr int64_t kFewestElements = 1024;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = *inputs[i];
    if (input.size() < kFewestElements || !site.is_last_use[i] || !input.is_exclusive() ||
        input.dtype() != output.dtype() || !IsPlain(input.dtype()) ||
        input.shape() != output.shape())
      continue;
    if (!environment.observer || !environment.observer->WantsValues()) output = input;
    return;
  }
}

BoundOp::BoundOp(const OpSchema& schema, Attrs attrs) : schema_(schema), attrs_(std::move(attrs)) {
  if (!IsCustom(schema)) DropUndeclared(schema, attrs_);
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
