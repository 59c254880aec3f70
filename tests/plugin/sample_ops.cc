// Ops that use each part of the C++ headers, and ops that misbehave.
#include <stdexcept>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/register_types.h"
#include "tensorflow/core/util/work_sharder.h"

namespace {

using namespace tensorflow;
using shape_inference::InferenceContext;

template <void (*kCompute)(OpKernelContext*)>
struct Plain : OpKernel {
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override { kCompute(c); }
};

REGISTER_OP("Describe")
    .Output("text: string")
    .Attr("i: int = -3")
    .Attr("f: float = 0.5")
    .Attr("b: bool = true")
    .Attr("s: string = 'a\\'b'")
    .Attr("t: realnumbertype = DT_HALF")
    .Attr("shape: shape = { dim { size: 2 } dim { size: -1 } }")
    .Attr("tensor: tensor = { dtype: DT_INT32 int_val: 7 }")
    .Attr("ints: list(int) >= 1 = [1, 2]")
    .Attr("words: list({'x', \"yy\"}) = ['yy', 'x']")
    .Attr("types: list(type) = []")
    .SetShapeFn(shape_inference::ScalarShape);

class Describe : public OpKernel {
 public:
  explicit Describe(OpKernelConstruction* c) : OpKernel(c) {
    const auto get = [&](const char* name, auto value) {
      TF_CHECK_OK(c->GetAttr(name, &value));
      return value;
    };
    text_ = strings::StrCat(
        get("i", 0), " ", get("f", 0.0F), " ", get("b", false), " ", get("s", string()), " ",
        DataTypeString(get("t", DT_INVALID)), " ", get("shape", PartialTensorShape()), " ",
        get("tensor", Tensor()).scalar<int32>()(), " ", get("types", DataTypeVector()).size());
    for (int64 i : get("ints", std::vector<int64>())) strings::StrAppend(&text_, " ", i);
    for (const string& word : get("words", std::vector<string>())) text_ += " " + word;
  }
  void Compute(OpKernelContext* c) override {
    Tensor text(DT_STRING, {});
    text.scalar<tstring>()() = text_;
    c->set_output(0, text);
  }

 private:
  string text_;
};
REGISTER_KERNEL_BUILDER(Name("Describe").Device(DEVICE_CPU), Describe);

REGISTER_OP("Lists")
    .Input("numbers: N * int32")
    .Input("others: Types")
    .Output("same: Types")
    .Output("flat: N * int32")
    .Output("count: int64")
    .Attr("N: int")
    .Attr("Types: list(type)")
    .SetShapeFn([](InferenceContext* c) {
      c->set_output(c->num_outputs() - 1, c->Scalar());
      return Status::OK();
    });

void Lists(OpKernelContext* c) {
  OpInputList inputs;
  OpOutputList outputs;
  OP_REQUIRES_OK(c, c->input_list("others", &inputs));
  OP_REQUIRES_OK(c, c->output_list("same", &outputs));
  for (int i = 0; i < inputs.size(); ++i) outputs.set(i, inputs[i]);
  OP_REQUIRES_OK(c, c->input_list("numbers", &inputs));
  OP_REQUIRES_OK(c, c->output_list("flat", &outputs));
  Tensor* output = nullptr;
  for (int i = 0; i < inputs.size(); ++i) {
    OP_REQUIRES_OK(c, outputs.allocate(i, {}, &output));
    CHECK(output->CopyFrom(inputs[i], {inputs[i].NumElements()}));
  }
  OP_REQUIRES_OK(c, c->allocate_output("count", {}, &output));
  output->scalar<int64>()() = c->num_inputs();
}
REGISTER_KERNEL_BUILDER(Name("Lists").Device(DEVICE_CPU), Plain<Lists>);

REGISTER_OP("Twice").Input("x: T").Output("y: T").Attr("T: type").SetShapeFn(
    shape_inference::UnchangedShape);

template <class T>
void Twice(OpKernelContext* c) {
  Tensor y;
  OP_REQUIRES_OK(c, c->allocate_temp(DataTypeToEnum<T>::v(), c->input(0).shape(), &y));
  const auto* threads = c->device()->tensorflow_cpu_worker_threads();
  Shard(threads->num_threads, threads->workers, y.NumElements(), 10000,
        [&](int64 begin, int64 end) {
          const auto x = c->input(0).flat<T>();
          for (int64 i = begin; i < end; ++i) y.flat<T>()(i) = x(i) + x(i);
        });
  c->set_output(0, y);
}
#define REGISTER_TWICE(T) \
  REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_CPU).TypeConstraint<T>("T"), Plain<Twice<T>>);
TF_CALL_FLOAT_TYPES(REGISTER_TWICE);
TF_CALL_tstring(REGISTER_TWICE);
REGISTER_KERNEL_BUILDER(Name("Twice").Device(DEVICE_GPU).TypeConstraint<int32>("T"),
                        Plain<Twice<int32>>);

// It keeps state and its input without saying that it is stateful, and its shape function is wrong.
REGISTER_OP("Previous").Input("x: float").Output("y: float").SetShapeFn([](InferenceContext* c) {
  c->set_output(0, c->Vector(100));
  return OkStatus();
});

class Previous : public OpKernel {
 public:
  using OpKernel::OpKernel;
  void Compute(OpKernelContext* c) override {
    c->set_output(0, kept_.IsInitialized() ? kept_ : Tensor(DT_FLOAT, {0}));
    kept_ = c->input(0);
  }

 private:
  Tensor kept_;
};
REGISTER_KERNEL_BUILDER(Name("Previous").Device(DEVICE_CPU), Previous);

REGISTER_OP("Misbehave").Input("x: float").Output("y: float").Attr("how: string");

class Misbehave : public OpKernel {
 public:
  explicit Misbehave(OpKernelConstruction* c) : OpKernel(c) {
    OP_REQUIRES_OK(c, c->GetAttr("how", &how_));
    OP_REQUIRES(c, how_ != "refuse", errors::FailedPrecondition("refused"));
    if (how_ == "throw early") throw std::runtime_error("too early");
  }
  void Compute(OpKernelContext* c) override {
    const Tensor& x = c->input(0);
    Tensor* y = nullptr;
    if (how_ == "throw") throw std::runtime_error("thrown");
    if (how_ == "throw int") throw 1;
    if (how_ == "rank") x.matrix<float>();
    if (how_ == "dtype") x.flat<int32>();
    if (how_ == "dimension") x.dim_size(5);
    if (how_ == "input") c->input(1);
    if (how_ == "output dtype") c->set_output(0, Tensor(DT_INT32, {}));
    if (how_ == "shape") OP_REQUIRES_OK(c, c->allocate_output(0, {-2}, &y));
    if (how_ == "shard") {
      c->device()->tensorflow_cpu_worker_threads()->workers->ParallelFor(
          64, 100000, [&](int64, int64) { x.tensor<float, 3>(); });
    }
    CHECK_NE(how_, "check") << "checked";
  }

 private:
  string how_;
};
REGISTER_KERNEL_BUILDER(Name("Misbehave").Device(DEVICE_CPU), Misbehave);

}  // namespace
