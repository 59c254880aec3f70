// What a shape function is given. Shapes and dimensions are plain values, and -1 is unknown.
#pragma once

#include "tailrace/op/attr_reader.h"

namespace tailrace_op {

// Thrown inside TensorFlow when its C API cannot answer. The outputs' shapes are then unknown.
struct NeedsTailrace {};

}  // namespace tailrace_op

namespace tensorflow::shape_inference {

struct DimensionHandle {
  DimensionHandle() = default;
  DimensionHandle(int64_t size) : value(size < 0 ? -1 : size) {}
  bool SameHandle(DimensionHandle other) const { return value >= 0 && value == other.value; }

  int64_t value = -1;
};
using DimensionOrConstant = DimensionHandle;
using ShapeHandle = PartialTensorShape;

class InferenceContext {
 public:
  static constexpr int64_t kUnknownDim = -1;
  static constexpr int32_t kUnknownRank = -1;

  // `num_outputs` is -1 if it depends on attributes.
  InferenceContext(TF_ShapeInferenceContext* context, int num_outputs)
      : context_(context), num_outputs_(num_outputs) {}

  // ---- The node ----

  int num_inputs() const { return static_cast<int>(TF_ShapeInferenceContextNumInputs(context_)); }
  int num_outputs() const {
    return num_outputs_ >= 0 ? num_outputs_ : TR_ShapeInferenceContextNumOutputs(Tailrace());
  }

  TR_OP_COLD ShapeHandle input(int64_t index) const {
    const HostShape handle(TF_NewShapeHandle());
    TF_ShapeInferenceContextGetInput(context_, static_cast<int>(index), handle, status_);
    status_.ThrowIfError();
    if (!TF_ShapeInferenceContextRankKnown(context_, handle)) return {};
    TensorShape shape;
    for (int64_t i = 0; i < TF_ShapeInferenceContextRank(context_, handle); ++i) {
      TF_DimensionHandle* dim = TF_NewDimensionHandle();
      TF_ShapeInferenceContextDim(context_, handle, i, dim);
      const int64_t size = TF_DimensionHandleValue(dim);
      TF_DeleteDimensionHandle(dim);
      shape.AddDim(size);
    }
    return shape;
  }

  TR_OP_COLD void set_output(int index, const ShapeHandle& shape) {
    // Outputs start unknown, and the C API has no way to make an unknown shape.
    if (shape.unknown_rank()) return;
    const HostShape handle(TF_ShapeInferenceContextScalar(context_));
    for (int64_t size : shape) {
      const HostShape tail(TF_ShapeInferenceContextVectorFromSize(context_, size));
      TF_ShapeInferenceContextConcatenateShapes(context_, handle, tail, handle, status_);
    }
    TF_ShapeInferenceContextSetOutput(context_, index, handle, status_);
    status_.ThrowIfError();
  }

  // Null unless the input is a constant. Always null inside TensorFlow.
  const Tensor* input_tensor(int index) {
    TF_Tensor* value =
        tailrace_op::IsInTailrace() ? TR_ShapeInferenceContextInputValue(context_, index) : nullptr;
    if (!value) return nullptr;
    values_ = new InputValue{Tensor(value), values_};
    return &values_->tensor;
  }

  template <class T>
  Status GetAttr(StringPiece name, T* value) const {
    return tailrace_op::AttrReader(TR_ShapeInferenceContextAttrs(Tailrace())).GetAttr(name, value);
  }
  Status GetAttr(StringPiece name, DataType* value) const {
    TF_DataType dtype{};
    TF_ShapeInferenceContext_GetAttrType(context_, std::string(name).c_str(), &dtype, status_);
    *value = static_cast<DataType>(dtype);
    return status_.get();
  }

  // ---- Reading shapes ----

  static int32_t Rank(const ShapeHandle& shape) { return shape.dims(); }
  static bool RankKnown(const ShapeHandle& shape) { return !shape.unknown_rank(); }
  static bool FullyDefined(const ShapeHandle& shape) { return shape.IsFullyDefined(); }
  static DimensionHandle NumElements(const ShapeHandle& shape) { return shape.num_elements(); }
  static DimensionHandle Dim(const ShapeHandle& shape, int64_t axis) {
    return RankKnown(shape) ? shape.dim_size(Axis(shape, axis)) : kUnknownDim;
  }
  static DimensionHandle DimKnownRank(const ShapeHandle& shape, int64_t axis) {
    return Dim(shape, axis);
  }
  static int64_t Value(DimensionHandle dim) { return dim.value; }
  static bool ValueKnown(DimensionHandle dim) { return dim.value >= 0; }
  static std::string DebugString(const ShapeHandle& shape) { return shape.DebugString(); }
  static std::string DebugString(DimensionHandle dim) {
    return ValueKnown(dim) ? strings::StrCat(dim.value) : "?";
  }

  // ---- Making shapes ----

  static DimensionHandle MakeDim(DimensionHandle dim) { return dim; }
  static DimensionHandle UnknownDim() { return {}; }
  static ShapeHandle UnknownShape() { return {}; }
  TR_OP_COLD static ShapeHandle UnknownShapeOfRank(int64_t rank) {
    ShapeHandle shape = rank < 0 ? UnknownShape() : Scalar();
    for (; rank > 0; --rank) shape.AddDim(kUnknownDim);
    return shape;
  }
  static ShapeHandle Scalar() { return TensorShape(); }
  static ShapeHandle Vector(DimensionHandle size) { return {size.value}; }
  static ShapeHandle Matrix(DimensionHandle rows, DimensionHandle columns) {
    return {rows.value, columns.value};
  }
  template <class Dims = std::initializer_list<DimensionHandle>>
  static ShapeHandle MakeShape(const Dims& dims) {
    ShapeHandle shape = Scalar();
    for (DimensionHandle dim : dims) shape.AddDim(dim.value);
    return shape;
  }
  static Status MakeShapeFromPartialTensorShape(const PartialTensorShape& shape, ShapeHandle* out) {
    return Give(shape, out);
  }
  static Status MakeShapeFromTensorShape(const TensorShape& shape, ShapeHandle* out) {
    return Give<ShapeHandle>(shape, out);
  }
  Status MakeShapeFromShapeTensor(int index, ShapeHandle* out) {
    ShapeHandle vector;
    TF_RETURN_IF_ERROR(WithRank(input(index), 1, &vector));
    *out = UnknownShapeOfRank(vector.dim_size(0));
    const Tensor* sizes = input_tensor(index);
    for (int i = 0; sizes && i < out->dims(); ++i)
      out->set_dim(i, MakeDim(IntegerAt(*sizes, i)).value);
    return {};
  }
  Status MakeDimForScalarInput(int index, DimensionHandle* out) {
    ShapeHandle unused;
    TF_RETURN_IF_ERROR(WithRank(input(index), 0, &unused));
    const Tensor* value = input_tensor(index);
    if (!value) return Give(UnknownDim(), out);
    const int64_t size = IntegerAt(*value, 0);
    if (size < 0) return errors::InvalidArgument("input ", index, " is a size, but is ", size);
    return Give(MakeDim(size), out);
  }

  // ---- Checking and combining. A failure leaves `out` unknown. ----

  TR_OP_COLD static Status WithRank(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    if (!RankKnown(shape)) return Give(UnknownShapeOfRank(rank), out);
    return CheckRank(shape, Rank(shape) == rank, "", rank, out);
  }
  static Status WithRankAtLeast(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    return CheckRank(shape, !RankKnown(shape) || Rank(shape) >= rank, "at least ", rank, out);
  }
  static Status WithRankAtMost(ShapeHandle shape, int64_t rank, ShapeHandle* out) {
    return CheckRank(shape, Rank(shape) <= rank, "at most ", rank, out);
  }
  static Status WithValue(DimensionHandle dim, int64_t value, DimensionHandle* out) {
    return Merge(dim, MakeDim(value), out);
  }

  static Status Merge(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    if (!ValueKnown(a) || !ValueKnown(b) || a.value == b.value)
      return Give(ValueKnown(a) ? a : b, out);
    *out = {};
    return errors::InvalidArgument("Dimensions must be equal, but are ", a.value, " and ", b.value);
  }
  static Status Merge(ShapeHandle a, ShapeHandle b, ShapeHandle* out) {
    *out = {};
    if (!a.IsCompatibleWith(b))
      return errors::InvalidArgument("Shapes must be equal, but are ", a.DebugString(), " and ",
                                     b.DebugString());
    if (!RankKnown(a)) return Give(b, out);
    for (int i = 0; i < Rank(b); ++i) a.set_dim(i, std::max(a.dim_size(i), b.dim_size(i)));
    return Give(a, out);
  }
  static Status MergePrefix(ShapeHandle shape, ShapeHandle prefix, ShapeHandle* shape_out,
                            ShapeHandle* prefix_out) {
    *shape_out = shape;
    *prefix_out = prefix;
    if (!RankKnown(shape) || !RankKnown(prefix)) return {};
    ShapeHandle head;
    ShapeHandle tail;
    TF_RETURN_IF_ERROR(Subshape(shape, 0, Rank(prefix), &head));
    TF_RETURN_IF_ERROR(Subshape(shape, Rank(prefix), &tail));
    TF_RETURN_IF_ERROR(Merge(head, prefix, prefix_out));
    return Concatenate(*prefix_out, tail, shape_out);
  }
  static Status Subshape(ShapeHandle shape, int64_t begin, ShapeHandle* out) {
    return Subshape(shape, begin, INT64_MAX, out);
  }
  static Status Subshape(ShapeHandle shape, int64_t begin, int64_t end, ShapeHandle* out) {
    *out = {};
    if (!RankKnown(shape)) return {};
    const int64_t first = Axis(shape, std::min<int64_t>(begin, Rank(shape)));
    const int64_t last = Axis(shape, std::min<int64_t>(end, Rank(shape)));
    if (first < 0 || first > last) {
      return errors::InvalidArgument("the shape ", shape.DebugString(), " has no dimensions from ",
                                     begin, " to ", end);
    }
    return Give(ShapeHandle(shape.begin() + first, last - first), out);
  }
  static Status Concatenate(ShapeHandle head, const ShapeHandle& tail, ShapeHandle* out) {
    head.AppendShape(tail);
    return Give(head, out);
  }
  static Status ReplaceDim(ShapeHandle shape, int64_t axis, DimensionHandle dim, ShapeHandle* out) {
    if (RankKnown(shape)) shape.set_dim(Axis(shape, axis), dim.value);
    return Give(shape, out);
  }

  // ---- Arithmetic on dimensions ----

  static Status Add(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    int64_t sum = 0;
    return GiveSize(a, b, __builtin_add_overflow(a.value, b.value, &sum) ? -1 : sum, " + ", out);
  }
  static Status Subtract(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    return GiveSize(a, b, a.value - std::max<int64_t>(b.value, 0), " - ", out);
  }
  static Status Multiply(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    if (a.value == 0 || b.value == 0) return Give(MakeDim(0), out);
    int64_t product = 0;
    return GiveSize(a, b, __builtin_mul_overflow(a.value, b.value, &product) ? -1 : product, " * ",
                    out);
  }
  static Status Divide(DimensionHandle a, DimensionHandle b, bool evenly, DimensionHandle* out) {
    const bool divides = b.value > 0 && (!evenly || a.value % b.value == 0);
    return GiveSize(a, b, divides ? a.value / b.value : -1, " / ", out);
  }
  static Status Min(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    return GiveSize(a, b, std::min(a.value, b.value), " min ", out);
  }
  static Status Max(DimensionHandle a, DimensionHandle b, DimensionHandle* out) {
    return GiveSize(a, b, std::max(a.value, b.value), " max ", out);
  }

  ~InferenceContext() {
    while (values_) delete std::exchange(values_, values_->next);
  }
  TF_DISALLOW_COPY_AND_ASSIGN(InferenceContext);

 private:
  struct HostShape {
    explicit HostShape(TF_ShapeHandle* owned) : handle(owned) {}
    ~HostShape() { TF_DeleteShapeHandle(handle); }
    operator TF_ShapeHandle*() const { return handle; }

    TF_ShapeHandle* handle;
  };
  struct InputValue {
    Tensor tensor;
    InputValue* next;
  };

  TF_ShapeInferenceContext* Tailrace() const {
    if (!tailrace_op::IsInTailrace()) throw tailrace_op::NeedsTailrace();
    return context_;
  }
  static int Axis(const ShapeHandle& shape, int64_t axis) {
    return static_cast<int>(axis < 0 ? std::max<int64_t>(axis + Rank(shape), -1)
                                     : std::min<int64_t>(axis, INT32_MAX));
  }
  static int64_t IntegerAt(const Tensor& tensor, int i) {
    return tensor.dtype() == DT_INT32 ? tensor.flat<int32>()(i) : tensor.flat<int64>()(i);
  }
  template <class T>
  static Status Give(const T& value, T* out) {
    *out = value;
    return {};
  }
  TR_OP_COLD static Status CheckRank(const ShapeHandle& shape, bool fits, const char* relation,
                                     int64_t rank, ShapeHandle* out) {
    *out = fits ? shape : UnknownShape();
    if (fits) return {};
    return errors::InvalidArgument("Shape must be ", relation, "rank ", rank, " but is rank ",
                                   Rank(shape));
  }
  TR_OP_COLD static Status GiveSize(DimensionHandle a, DimensionHandle b, int64_t size,
                                    const char* operation, DimensionHandle* out) {
    *out = {};
    if (!ValueKnown(a) || !ValueKnown(b)) return {};
    if (size < 0) return errors::InvalidArgument(a.value, operation, b.value, " is not a size");
    return Give(MakeDim(size), out);
  }

  TF_ShapeInferenceContext* context_;
  int num_outputs_;
  tailrace_op::HostStatus status_;
  InputValue* values_ = nullptr;
};

}  // namespace tensorflow::shape_inference
