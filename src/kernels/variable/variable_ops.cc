// Making, reading and assigning variables, through resource handles and TF1 references.

#include "kernels/array/variable_access.h"
#include "kernels/kernel_support.h"
#include "op/resource_table.h"
#include "op/variable.h"

namespace tailrace {
namespace {

class VariableHandle final : public Kernel {
 public:
  // kOldReference writes an unknown shape as a scalar.
  enum Style { kResource, kReference, kOldReference };

  VariableHandle(const Attrs& attrs, Style style)
      : container_(attrs.String("container")),
        shared_name_(attrs.String("shared_name")),
        debug_name_(style == kResource ? attrs.String("debug_name") : ""),
        dtype_(attrs.Type("dtype")),
        shape_(attrs.GetShape("shape")),
        starts_initialised_(style != kResource && shape_.num_elements() == 0) {
    if (style == kOldReference && shape_.rank() == 0) shape_ = Shape::Unknown();
  }

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, {});
    c.SetContentShape(0, shape_);
  }

  void Run(RunContext& c) const override {
    Ref<Variable> variable = Find(c);
    if (variable->dtype() != dtype_ && !variable->Peek().is_allocated()) {
      // A variable without a value has no claim on its name.
      c.resources().Remove(*variable);
      variable = Find(c);
    }
    c.set_output(0, Tensor::OfObject(DType::kResource, std::move(variable)));
  }

 private:
  Ref<Variable> Find(RunContext& c) const {
    const std::string_view name = shared_name_.empty() ? c.node_name() : shared_name_;
    return c.resources().FindOrCreate<Variable>(container_, name, [&] {
      std::string label(name);
      if (name == ResourceTable::kAnonymousName) {
        label = debug_name_.empty() ? c.node_name() : debug_name_;
      }
      auto variable = MakeRef<Variable>(std::move(label), dtype_);
      if (starts_initialised_) variable->Assign(Tensor(dtype_, shape_));
      return variable;
    });
  }

  std::string container_;
  std::string shared_name_;
  std::string debug_name_;
  DType dtype_;
  Shape shape_;
  bool starts_initialised_;
};

Variable& InputVariable(const RunContext& c) { return ObjectAs<Variable>(c.input(0)); }

void ReadShape(ShapeContext& c) { c.set_shape(0, c.ContentShape(0)); }

void Read(RunContext& c) {
  const Variable& variable = InputVariable(c);
  Tensor value = variable.Read();
  TR_REQUIRE(value.dtype() == c.output_dtype(0), "the variable {} holds {}, but is read as {}",
             Quote(variable.name()), value.dtype(), c.output_dtype(0));
  c.set_output(0, std::move(value));
}

// Serves Assign, which passes its reference on, and AssignVariableOp, which has no output.
class Assign final : public Kernel {
 public:
  explicit Assign(const Attrs& attrs) : validate_shape_(attrs.Bool("validate_shape")) {}

  void InferShapes(ShapeContext& c) const override {
    const bool is_reference = c.num_outputs() > 0;
    Shape shape = c.shape(1);
    // The content shape of a variable of variants describes what the variants hold.
    if (is_reference ? validate_shape_ : c.dtype(1) != DType::kVariant) {
      shape = MergeShapes(c.ContentShape(0), shape, "the variable and its new value");
    }
    if (!is_reference) return;
    c.set_shape(0, {});
    c.SetContentShape(0, shape);
  }

  void Run(RunContext& c) const override {
    Variable& variable = InputVariable(c);
    if (validate_shape_) {
      const Tensor old = variable.Peek();
      TR_REQUIRE(!old.is_allocated() || old.shape() == c.shape(1),
                 "the variable {} has shape {}, and cannot be assigned a value of shape {}",
                 Quote(variable.name()), old.shape(), c.shape(1));
    }
    variable.Assign(c.TakeInput(1));
    if (c.num_outputs() > 0) c.set_output(0, c.input(0));
  }

 private:
  bool validate_shape_;
};

void IsInitialized(RunContext& c) {
  *c.output(0).data<bool>() = InputVariable(c).Peek().is_allocated();
}

void VariableShapeShape(ShapeContext& c) { c.set_shape(0, {c.ContentShape(0).rank()}); }

void VariableShape(RunContext& c) {
  RequireValue(InputVariable(c));
  const Tensor value = InputVariable(c).Read();
  c.set_output(0, Tensor::OfIntegers(c.output_dtype(0), {value.rank()}, value.shape().dims()));
}

// Reads never copy, so there is nothing to switch off.
void DisableCopyOnRead(RunContext& c) { InputVariable(c).Read(); }

void Destroy(RunContext& c) {
  const Tensor& handle = c.input(0);
  Object* object = handle.size() > 0 ? handle.data<ObjectRef>()->get() : nullptr;
  if (!object) FailWrongObject(handle, "resource");
  auto* variable = dynamic_cast<Variable*>(object);
  if (!variable) return c.resources().Remove(*object);
  if (!c.attrs().Bool("ignore_lookup_error")) RequireValue(*variable);
  // The name stays, so that old and new handles still mean one variable if it is assigned again.
  variable->Reset();
}

constexpr std::string_view kReferenceMaker = "() -> (ref: ref dtype)";
constexpr std::string_view kReferenceAttrs =
    "shape: shape, dtype: type, container = '', shared_name = ''";
constexpr std::string_view kHandleOnly = "(resource: resource) -> ()";

}  // namespace

OpTable VariableOps() {
  static constexpr OpDef kOps[] = {
      {"VarHandleOp", "() -> (resource: resource)",
       "container = '', shared_name = '', debug_name = '', dtype: type, shape: shape, "
       "allowed_devices: list(string) = []",
       Make<VariableHandle, VariableHandle::kResource>, kStateful},
      {"Variable", kReferenceMaker, kReferenceAttrs,
       Make<VariableHandle, VariableHandle::kOldReference>, kStateful},
      {"VariableV2", kReferenceMaker, kReferenceAttrs,
       Make<VariableHandle, VariableHandle::kReference>, kStateful},
      {"ReadVariableOp", "(resource: resource) -> (value: dtype)", "dtype: type",
       MakeFrom<ReadShape, Read>, kStateful},
      {"AssignVariableOp", "(resource: resource, value: dtype) -> ()",
       "dtype: type, validate_shape = false", Make<Assign>, kStateful},
      {"Assign", "(ref: ref T, value: T) -> (output_ref: ref T)",
       "T: type, validate_shape = true, use_locking = true", Make<Assign>, 0,
       "A variable's first value is checked against its declared shape only as far as the graph "
       "knows that value's shape."},
      {"VarIsInitializedOp", "(resource: resource) -> (is_initialized: bool)", "",
       MakeFrom<ScalarOutputs, IsInitialized>, kStateful},
      {"IsVariableInitialized", "(ref: ref dtype) -> (is_initialized: bool)", "dtype: type",
       MakeFrom<ScalarOutputs, IsInitialized>},
      {"VariableShape", "(input: resource) -> (output: out_type)", "out_type: index = int32",
       MakeFrom<VariableShapeShape, VariableShape>, kStateful},
      {"DisableCopyOnRead", kHandleOnly, "", MakeFrom<UnknownShapes, DisableCopyOnRead>, kStateful},
      {"DestroyResourceOp", kHandleOnly, "ignore_lookup_error = true",
       MakeFrom<UnknownShapes, Destroy>, kStateful,
       "An anonymous variable loses its value too. Other resources live until their last handle "
       "goes."},
  };
  return kOps;
}

}  // namespace tailrace
