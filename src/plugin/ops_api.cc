// tensorflow/c/ops.h: op definitions and shape functions.
#include <algorithm>

#include "plugin/contexts.h"
#include "plugin/custom_op.h"
#include "plugin/op_spec.h"
#include "tailrace/op_abi.h"
#include "wire/writer.h"

using namespace tailrace;
using namespace tailrace::capi;
using namespace tailrace::plugin;

struct TF_OpDefinitionBuilder {
  OpSpec spec;
  std::unique_ptr<CustomOp> op = std::make_unique<CustomOp>();
  bool is_stateful = false;
  DeferredError error;
};

struct TF_ShapeHandle {
  Shape shape = Shape::Unknown();
};

struct TF_DimensionHandle {
  int64_t size = kUnknownDim;
};

namespace {

// Fields of the OpDef message.
constexpr uint32_t kSummary = 5;
constexpr uint32_t kDescription = 6;
constexpr uint32_t kDeprecation = 8;
constexpr uint32_t kIsAggregate = 16;
constexpr uint32_t kIsCommutative = 18;
constexpr uint32_t kAllowsUninitializedInput = 19;

void Edit(TF_OpDefinitionBuilder* builder, FunctionRef<void()> edit) {
  if (builder) builder->error.Guard(edit);
}

void AddSpec(TF_OpDefinitionBuilder* builder, std::vector<std::string> OpSpec::*list,
             const char* text) {
  Edit(builder, [&] { (builder->spec.*list).emplace_back(Text(text, "a specification")); });
}

void SetFlag(TF_OpDefinitionBuilder* builder, uint32_t field, bool value) {
  Edit(builder, [&] { wire::Writer(builder->op->more_fields).add_bool(field, value); });
}

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \n") + 1);
}

void AppendDoc(CustomOp& op) {
  const std::string_view doc = op.doc;
  const size_t split = std::min(doc.find("\n\n"), doc.size());
  wire::Writer writer(op.more_fields);
  if (split > 0) wire::AddBytes(writer, kSummary, doc.substr(0, split));
  if (split < doc.size()) wire::AddBytes(writer, kDescription, Trim(doc.substr(split)));
}

ShapeContext& Shapes(TF_ShapeInferenceContext* context) {
  return Deref(context, "the context").shapes;
}
Shape& ShapeOf(TF_ShapeHandle* handle) { return Deref(handle, "the shape").shape; }

void BoundRank(TF_ShapeHandle* handle, int64_t least, int64_t most, std::string_view relation,
               int64_t rank, TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] {
    const Shape& shape = ShapeOf(handle);
    TR_REQUIRE(rank >= 0 && rank <= kMaxRank, "{} is not a rank", rank);
    TR_REQUIRE(!shape.has_rank() || (shape.rank() >= least && shape.rank() <= most),
               "the shape {} must have rank {}{}", shape, relation, rank);
    ShapeOf(result) = !shape.has_rank() && least == most ? Shape::OfRank(rank) : Shape(shape);
  });
}

}  // namespace

TF_OpDefinitionBuilder* TF_NewOpDefinitionBuilder(const char* name) {
  auto* builder = Guard(nullptr, [] { return new TF_OpDefinitionBuilder; });
  Edit(builder, [&] { builder->spec.name = Text(name, "its name"); });
  return builder;
}

void TF_DeleteOpDefinitionBuilder(TF_OpDefinitionBuilder* builder) { delete builder; }

void TF_RegisterOpDefinition(TF_OpDefinitionBuilder* builder, TF_Status* status) {
  const std::unique_ptr<TF_OpDefinitionBuilder> owner(builder);
  Guard(status, [&] {
    Registration::Extend([&](Registration& registration) {
      CustomOp& op = *Deref(builder, "the op's builder").op;
      try {
        builder->error.Raise();
        op.schema = ParseOpSpec(builder->spec);
      } catch (const Error& error) {
        Fail(Code::kInvalidArgument, "the op {} is malformed: {}", Quote(builder->spec.name),
             error.message());
      }
      if (builder->is_stateful) op.schema.flags |= kStateful;
      AppendDoc(op);
      registration.Add(std::move(builder->op));
    });
  });
}

void TF_OpDefinitionBuilderAddAttr(TF_OpDefinitionBuilder* builder, const char* spec) {
  AddSpec(builder, &OpSpec::attrs, spec);
}

void TF_OpDefinitionBuilderAddInput(TF_OpDefinitionBuilder* builder, const char* spec) {
  AddSpec(builder, &OpSpec::inputs, spec);
}

void TF_OpDefinitionBuilderAddOutput(TF_OpDefinitionBuilder* builder, const char* spec) {
  AddSpec(builder, &OpSpec::outputs, spec);
}

void TF_OpDefinitionBuilderSetIsStateful(TF_OpDefinitionBuilder* builder, bool value) {
  if (builder) builder->is_stateful = value;
}

void TF_OpDefinitionBuilderSetShapeInferenceFunction(TF_OpDefinitionBuilder* builder,
                                                     void (*infer)(TF_ShapeInferenceContext*,
                                                                   TF_Status*)) {
  if (builder) builder->op->infer_shapes = infer;
}

void TF_OpDefinitionBuilderSetIsCommutative(TF_OpDefinitionBuilder* builder, bool value) {
  SetFlag(builder, kIsCommutative, value);
}

void TF_OpDefinitionBuilderSetIsAggregate(TF_OpDefinitionBuilder* builder, bool value) {
  SetFlag(builder, kIsAggregate, value);
}

void TF_OpDefinitionBuilderSetAllowsUninitializedInput(TF_OpDefinitionBuilder* builder,
                                                       bool value) {
  SetFlag(builder, kAllowsUninitializedInput, value);
}

void TF_OpDefinitionBuilderDeprecated(TF_OpDefinitionBuilder* builder, int version,
                                      const char* explanation) {
  Edit(builder, [&] {
    std::string deprecation;
    wire::Writer writer(deprecation);
    writer.add_int32(1, version);
    wire::AddBytes(writer, 2, Text(explanation, "the explanation"));
    wire::Writer(builder->op->more_fields).add_bytes(kDeprecation, deprecation);
  });
}

void TR_OpDefinitionBuilderSetDoc(TF_OpDefinitionBuilder* builder, const char* text) {
  Edit(builder, [&] { builder->op->doc = Trim(Text(text, "the documentation")); });
}

TF_ShapeHandle* TF_NewShapeHandle() { return new (std::nothrow) TF_ShapeHandle; }

TF_ShapeHandle* TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext*) {
  return new (std::nothrow) TF_ShapeHandle{Shape()};
}

TF_ShapeHandle* TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext*, size_t size) {
  return new (std::nothrow)
      TF_ShapeHandle{Shape{std::max(static_cast<int64_t>(size), kUnknownDim)}};
}

void TF_DeleteShapeHandle(TF_ShapeHandle* shape) { delete shape; }

TF_DimensionHandle* TF_NewDimensionHandle() { return new (std::nothrow) TF_DimensionHandle; }

int TF_DimensionHandleValueKnown(TF_DimensionHandle* dim) { return dim && dim->size >= 0; }

int64_t TF_DimensionHandleValue(TF_DimensionHandle* dim) { return dim ? dim->size : kUnknownDim; }

void TF_DeleteDimensionHandle(TF_DimensionHandle* dim) { delete dim; }

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext* context) {
  return context ? context->shapes.num_inputs() : 0;
}

int TR_ShapeInferenceContextNumOutputs(TF_ShapeInferenceContext* context) {
  return context ? context->shapes.num_outputs() : 0;
}

TF_OpKernelConstruction* TR_ShapeInferenceContextAttrs(TF_ShapeInferenceContext* context) {
  return context ? &context->construction : nullptr;
}

TF_Tensor* TR_ShapeInferenceContextInputValue(TF_ShapeInferenceContext* context, int index) {
  return Guard(nullptr, [&] {
    ShapeContext& c = Shapes(context);
    const Tensor* value = c.value(CheckedIndex(index, c.num_inputs(), "input"));
    return value ? Lend(*value) : nullptr;
  });
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext* context, int index,
                                      TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] {
    const ShapeContext& c = Shapes(context);
    ShapeOf(result) = c.shape(CheckedIndex(index, c.num_inputs(), "input"));
  });
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext* context, int index,
                                       TF_ShapeHandle* shape, TF_Status* status) {
  Guard(status, [&] {
    ShapeContext& c = Shapes(context);
    c.set_shape(CheckedIndex(index, c.num_outputs(), "output"), ShapeOf(shape));
  });
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext* context, TF_Status* status) {
  Guard(status, [&] {
    ShapeContext& c = Shapes(context);
    for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, Shape::Unknown());
  });
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext* context, const char* name,
                                          TF_DataType* value, TF_Status* status) {
  TF_OpKernelConstruction_GetAttrType(TR_ShapeInferenceContextAttrs(context), name, value, status);
}

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext*, TF_ShapeHandle* shape) {
  return shape ? shape->shape.rank() : -1;
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext*, TF_ShapeHandle* shape) {
  return shape && shape->shape.has_rank();
}

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext* context, TF_ShapeHandle* shape,
                                 int64_t axis, TF_DimensionHandle* result) {
  const int64_t rank = TF_ShapeInferenceContextRank(context, shape);
  if (result) result->size = axis >= -rank && axis < rank ? shape->shape[axis] : kUnknownDim;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext*, TF_ShapeHandle* shape,
                                      int64_t rank, TF_ShapeHandle* result, TF_Status* status) {
  BoundRank(shape, rank, rank, "", rank, result, status);
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext*, TF_ShapeHandle* shape,
                                             int64_t rank, TF_ShapeHandle* result,
                                             TF_Status* status) {
  BoundRank(shape, rank, INT64_MAX, "at least ", rank, result, status);
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext*, TF_ShapeHandle* shape,
                                            int64_t rank, TF_ShapeHandle* result,
                                            TF_Status* status) {
  BoundRank(shape, -1, rank, "at most ", rank, result, status);
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext*, TF_ShapeHandle* handle,
                                      int64_t begin, int64_t end, TF_ShapeHandle* result,
                                      TF_Status* status) {
  Guard(status, [&] {
    const Shape shape = ShapeOf(handle);
    ShapeOf(result) = Shape::Unknown();
    if (!shape.has_rank()) return;
    const auto place = [&](int64_t bound) {
      return bound < 0 ? bound + shape.rank() : std::min<int64_t>(bound, shape.rank());
    };
    TR_REQUIRE(place(begin) >= 0 && place(begin) <= place(end),
               "the shape {} has no dimensions from {} to {}", shape, begin, end);
    ShapeOf(result) = shape.Slice(static_cast<int>(place(begin)), static_cast<int>(place(end)));
  });
}

void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext*, TF_ShapeHandle* first,
                                               TF_ShapeHandle* second, TF_ShapeHandle* result,
                                               TF_Status* status) {
  Guard(status, [&] { ShapeOf(result) = Shape(ShapeOf(first)).Append(ShapeOf(second)); });
}
