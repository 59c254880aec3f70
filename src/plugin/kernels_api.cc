// tensorflow/c/kernels.h: registering a library's kernels, and running them.
#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "plugin/contexts.h"
#include "plugin/custom_op.h"
#include "tailrace/op_abi.h"

using namespace tailrace;
using namespace tailrace::capi;
using namespace tailrace::plugin;

struct TF_KernelBuilder {
  KernelDef kernel;
  bool is_for_cpu = false;
  DeferredError error;
};

struct TF_OpKernelContext {
  const OpSchema& schema;
  RunContext& run;
  // Held here until the kernel returns, as it may set one twice.
  std::vector<Tensor> outputs;
  Failure failure;
};

namespace {

class CustomKernel final : public Kernel {
 public:
  explicit CustomKernel(const CustomOp& op) : op_(op) {}
  ~CustomKernel() override {
    if (is_created_) Destroy();
  }

  void InferShapes(ShapeContext& c) const override {
    if (!op_.infer_shapes) return;
    TF_ShapeInferenceContext context{c, {op_.schema, c.attrs(), op_.schema.name}};
    TF_Status status;
    CallLibrary([&] { op_.infer_shapes(&context, &status); });
    if (status.code != TF_OK) Throw(static_cast<Code>(status.code), status.message);
  }

  void Run(RunContext& c) const override {
    if (!is_created_.load(std::memory_order_acquire)) Create(c);
    TF_OpKernelContext context{op_.schema, c};
    context.outputs.resize(c.num_outputs());
    CallLibrary([&] { kernel_.compute(state_, &context); });
    context.failure.Raise();
    for (int i = 0; i < c.num_outputs(); ++i) {
      TR_CHECK(context.outputs[i].is_allocated(), kInternal, "the kernel did not set output {}", i);
      c.set_output(i, std::move(context.outputs[i]));
    }
  }

 private:
  // Callers add the op's name only to an Error.
  template <class Call>
  static void CallLibrary(const Call& call) {
    try {
      call();
    } catch (...) {
      throw CurrentError();
    }
  }

  // Not before the first run: graph construction needs no kernel, and the node's name is known now.
  void Create(const RunContext& c) const {
    const std::lock_guard lock(creating_);
    if (is_created_) return;
    const auto is_ref = [](const ArgSchema& arg) { return arg.is_ref; };
    const OpSchema& schema = op_.schema;
    TR_CHECK(std::none_of(schema.inputs.begin(), schema.inputs.end(), is_ref) &&
                 std::none_of(schema.outputs.begin(), schema.outputs.end(), is_ref),
             kUnimplemented, "a custom op cannot take or give a reference");
    kernel_ = ChooseKernel(schema.name, c.attrs());
    node_name_ = c.node_name();
    TF_OpKernelConstruction construction{schema, c.attrs(), node_name_};
    CallLibrary([&] { state_ = kernel_.create ? kernel_.create(&construction) : nullptr; });
    try {
      construction.failure.Raise();
    } catch (const Error&) {
      Destroy();
      throw;
    }
    is_created_ = true;
  }

  void Destroy() const {
    if (kernel_.destroy) Guard(nullptr, [&] { kernel_.destroy(state_); });
  }

  const CustomOp& op_;
  mutable std::mutex creating_;
  mutable std::atomic<bool> is_created_ = false;
  mutable KernelDef kernel_;
  mutable std::string node_name_;
  mutable void* state_ = nullptr;
};

RunContext& RunOf(TF_OpKernelContext* context) { return Deref(context, "the context").run; }

const Tensor& Input(TF_OpKernelContext* context, int index) {
  const RunContext& c = RunOf(context);
  return c.input(CheckedIndex(index, c.num_inputs(), "input"));
}

DType OutputType(TF_OpKernelContext* context, int index) {
  const RunContext& c = RunOf(context);
  return c.output_dtype(CheckedIndex(index, c.num_outputs(), "output"));
}

Tensor& Output(TF_OpKernelContext* context, int index, DType dtype) {
  const DType declared = OutputType(context, index);
  TR_REQUIRE(dtype == declared, "output {} must be {}, but the kernel gave {}", index, declared,
             dtype);
  return context->outputs[index];
}

Tensor NewTensor(DType dtype, const int64_t* dims, int num_dims) {
  TR_REQUIRE(SizeOf(dtype) > 0 && !kObjectTypes.contains(dtype),
             "a custom op cannot make a tensor of {}", dtype);
  return {dtype, ShapeFrom(dims, num_dims)};
}

}  // namespace

std::unique_ptr<Kernel> CustomOp::Make(const Attrs&) const {
  return std::make_unique<CustomKernel>(*this);
}

TF_KernelBuilder* TF_NewKernelBuilder(const char* op, const char* device,
                                      void* (*create)(TF_OpKernelConstruction*),
                                      void (*compute)(void*, TF_OpKernelContext*),
                                      void (*destroy)(void*)) {
  auto* builder = new (std::nothrow) TF_KernelBuilder;
  if (!builder) return nullptr;
  builder->error.Guard([&] {
    builder->kernel = {std::string(Text(op, "the name of a kernel's op")), create, compute,
                       destroy};
    const std::string_view device_type = Text(device, "a kernel's device");
    builder->is_for_cpu = device_type == "CPU";
    TR_REQUIRE(compute, "a kernel of the op {} has no compute function", Quote(op));
  });
  return builder;
}

void TF_DeleteKernelBuilder(TF_KernelBuilder* builder) { delete builder; }

void TF_RegisterKernelBuilder(const char*, TF_KernelBuilder* builder, TF_Status* status) {
  const std::unique_ptr<TF_KernelBuilder> owner(builder);
  Guard(status, [&] {
    Registration::Extend([&](Registration& registration) {
      Deref(builder, "the kernel's builder").error.Raise();
      if (builder->is_for_cpu) registration.Add(std::move(builder->kernel));
    });
  });
}

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder* builder, const char* name, TF_DataType dtype,
                                     TF_Status* status) {
  Guard(status, [&] {
    auto& constraints = Deref(builder, "the builder").kernel.constraints;
    const std::pair<std::string, DType> added(Text(name, "the attribute's name"),
                                              static_cast<DType>(dtype));
    constraints.insert(std::lower_bound(constraints.begin(), constraints.end(), added), added);
  });
}

void TF_KernelBuilder_Priority(TF_KernelBuilder* builder, int32_t priority) {
  if (builder) builder->kernel.priority = priority;
}

void TF_KernelBuilder_Label(TF_KernelBuilder* builder, const char* label) {
  if (builder)
    builder->error.Guard([&] { builder->kernel.label = Text(label, "a kernel's label"); });
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder*, const char*) {}

void TF_OpKernelContext_Failure(TF_OpKernelContext* context, TF_Status* status) {
  if (context) context->failure.Record(status);
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext* context) {
  const std::string_view name = context ? context->run.node_name() : "";
  return {name.data(), name.size()};
}

int TF_NumInputs(TF_OpKernelContext* context) { return context ? context->run.num_inputs() : 0; }

TF_DataType TF_InputDatatype(TF_OpKernelContext* context, int index) {
  return Guard(nullptr, [&] { return static_cast<TF_DataType>(Input(context, index).dtype()); });
}

void TF_GetInput(TF_OpKernelContext* context, int index, TF_Tensor** tensor, TF_Status* status) {
  Guard(status, [&] {
    TF_Tensor*& result = Deref(tensor, "the place for the tensor");
    result = Lend(Input(context, index));
  });
}

void TF_InputRange(TF_OpKernelContext* context, const char* name, TF_InputRange_Args* args) {
  if (!args) return;
  Guard(args->status, [&] {
    const Attrs& attrs = RunOf(context).attrs();
    args->stop = 0;
    for (const ArgSchema& arg : context->schema.inputs) {
      args->start = args->stop;
      args->stop += static_cast<int>(arg.Length(attrs));
      if (arg.name == Text(name, "the input's name")) return;
    }
    args->start = args->stop = -1;
    Fail(Code::kInvalidArgument, "there is no input named {}",
         Quote(Text(name, "the input's name")));
  });
}

int TF_NumOutputs(TF_OpKernelContext* context) { return context ? context->run.num_outputs() : 0; }

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext* context, int index) {
  return Guard(nullptr, [&] { return static_cast<TF_DataType>(OutputType(context, index)); });
}

TF_Tensor* TF_AllocateOutput(TF_OpKernelContext* context, int index, TF_DataType type,
                             const int64_t* dims, int num_dims, size_t, TF_Status* status) {
  return Guard(status, [&] {
    const auto dtype = static_cast<DType>(type);
    Tensor& output = Output(context, index, dtype);
    return Lend(output = NewTensor(dtype, dims, num_dims));
  });
}

TF_Tensor* TF_ForwardInputOrAllocateOutput(TF_OpKernelContext* context, const int*, int, int index,
                                           const int64_t* dims, int num_dims, int* forwarded,
                                           TF_Status* status) {
  if (forwarded) *forwarded = -1;
  return TF_AllocateOutput(context, index, TF_ExpectedOutputDataType(context, index), dims,
                           num_dims, 0, status);
}

void TF_SetOutput(TF_OpKernelContext* context, int index, const TF_Tensor* tensor,
                  TF_Status* status) {
  Guard(status, [&] {
    const Tensor& value = Deref(tensor, "the tensor").tensor;
    const bool is_foreign = value.buffer() && value.buffer()->kind() == Buffer::Kind::kForeign;
    Output(context, index, value.dtype()) = is_foreign ? Retain(*tensor) : value;
  });
}

TF_Tensor* TF_GetMutableOutput(TF_OpKernelContext* context, int index, TF_Status* status) {
  return Guard(status, [&] {
    const Tensor& output = Output(context, index, OutputType(context, index));
    TR_CHECK(output.is_allocated(), kFailedPrecondition, "output {} is not set yet", index);
    return Lend(output);
  });
}

TF_Tensor* TF_AllocateTemp(TF_OpKernelContext*, TF_DataType dtype, const int64_t* dims,
                           int num_dims, TF_AllocatorAttributes*, TF_Status* status) {
  return Guard(status, [&] { return Lend(NewTensor(static_cast<DType>(dtype), dims, num_dims)); });
}

bool TF_IsHostMemoryInput(TF_OpKernelContext* context, int index, TF_Status* status) {
  return Guard(status, [&] { return Input(context, index).is_allocated(); });
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext* context, int index, TF_Status* status) {
  return Guard(status, [&] { return OutputType(context, index) != DType::kInvalid; });
}

int TR_OpThreadCount() { return ThreadCount(); }

void TR_OpParallelFor(int64_t count, int64_t cycles_per_item, void (*body)(void*, int64_t, int64_t),
                      void* argument) {
  ParallelFor(count, static_cast<double>(cycles_per_item),
              [&](int64_t begin, int64_t end) { body(argument, begin, end); });
}
