// Ordinary TensorFlow op source: it compiles against TensorFlow's headers too.
#include <algorithm>
#include <string>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/shape_inference.h"

namespace {

using namespace tensorflow;

class ZeroOut : public OpKernel {
 public:
  explicit ZeroOut(OpKernelConstruction* context) : OpKernel(context) {}

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    auto zeroed = output->flat<int32>();
    zeroed.setZero();
    if (zeroed.size() > 0) zeroed(0) = input.flat<int32>()(0);
  }
};

#define REGISTER_ZERO_OUT(name)                                    \
  REGISTER_OP(name)                                                \
      .Input("to_zero: int32")                                     \
      .Output("zeroed: int32")                                     \
      .SetShapeFn(shape_inference::UnchangedShape)                 \
      .Doc("Keeps the first element, and sets the rest to zero."); \
  REGISTER_KERNEL_BUILDER(Name(name).Device(DEVICE_CPU), ZeroOut)

REGISTER_ZERO_OUT("ZeroOut");
REGISTER_ZERO_OUT("Namespace>ZeroOut");
REGISTER_ZERO_OUT("Namespace>Nested>ZeroOut");

REGISTER_OP("SlidingWindow")
    .Input("series: T")
    .Output("result: T")
    .Attr("width: int >= 1 = 2")
    .Attr("reduction: {'sum', 'max'} = 'sum'")
    .Attr("T: {float, double, int32, int64}")
    .SetShapeFn([](shape_inference::InferenceContext* c) {
      shape_inference::ShapeHandle series;
      shape_inference::DimensionHandle length;
      int64_t width = 0;
      TF_RETURN_IF_ERROR(c->WithRank(c->input(0), 1, &series));
      TF_RETURN_IF_ERROR(c->GetAttr("width", &width));
      TF_RETURN_IF_ERROR(c->Subtract(c->Dim(series, 0), width - 1, &length));
      c->set_output(0, c->Vector(length));
      return absl::OkStatus();
    })
    .Doc(R"(
Reduces each run of `width` neighbours.

series: A vector.
result: A vector that is `width - 1` shorter.
)");

template <class T>
class SlidingWindow : public OpKernel {
 public:
  explicit SlidingWindow(OpKernelConstruction* context) : OpKernel(context) {
    std::string reduction;
    OP_REQUIRES_OK(context, context->GetAttr("width", &width_));
    OP_REQUIRES_OK(context, context->GetAttr("reduction", &reduction));
    is_sum_ = reduction == "sum";
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    OP_REQUIRES(context, input.dims() == 1 && input.dim_size(0) >= width_ - 1,
                errors::InvalidArgument("series must be a vector of at least ", width_ - 1,
                                        " elements, but has shape ", input.shape().DebugString()));
    const auto series = input.vec<T>();
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, {series.size() - width_ + 1}, &output));
    auto result = output->vec<T>();
    for (int64_t i = 0; i < result.size(); ++i) {
      T value = series(i);
      for (int64_t j = 1; j < width_; ++j) {
        value = is_sum_ ? value + series(i + j) : std::max(value, series(i + j));
      }
      result(i) = value;
    }
  }

 private:
  int64_t width_ = 0;
  bool is_sum_ = true;
};

#define REGISTER_SLIDING_WINDOW(T)                                                         \
  REGISTER_KERNEL_BUILDER(Name("SlidingWindow").Device(DEVICE_CPU).TypeConstraint<T>("T"), \
                          SlidingWindow<T>)

REGISTER_SLIDING_WINDOW(float);
REGISTER_SLIDING_WINDOW(double);
REGISTER_SLIDING_WINDOW(int32);
REGISTER_SLIDING_WINDOW(int64_t);

}  // namespace
