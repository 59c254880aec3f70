// OpKernel and its contexts.
#pragma once

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/register_types.h"
#include "tensorflow/core/util/work_sharder.h"

namespace tailrace_op {

class KernelBuilder;

// Keeps the first failure, which any thread may report.
class Outcome {
 public:
  const Status& status() const { return status_; }
  TR_OP_COLD void SetStatus(const Status& status) {
    if (!status.ok() && !failed_.exchange(true)) status_ = status;
  }
  void CtxFailure(const Status& status) { SetStatus(status); }
  void CtxFailureWithWarning(const Status& status) { SetStatus(status); }

 private:
  std::atomic<bool> failed_{false};
  Status status_;
};

}  // namespace tailrace_op

namespace tensorflow {

class OpKernelContext;

// All memory is the host's, so these change nothing.
struct AllocatorAttributes {
  void set_on_host(bool) {}
  void set_gpu_compatible(bool) {}
};

class OpKernelConstruction : public tailrace_op::AttrReader, public tailrace_op::Outcome {
 public:
  OpKernelConstruction(TF_OpKernelConstruction* context, const std::string& op)
      : AttrReader(context), op_(op) {}

  Status allocate_temp(DataType dtype, const TensorShape& shape, Tensor* tensor,
                       AllocatorAttributes = {}) {
    *tensor = Tensor(dtype, shape);
    return {};
  }

 private:
  friend class OpKernel;

  const std::string& op_;
};

class OpKernel {
 public:
  TR_OP_COLD explicit OpKernel(OpKernelConstruction* c)
      : op_(c->op_), outputs_(tailrace_op::Op::OutputsOf(op_)) {
    const TF_StringView name = TF_OpKernelConstruction_GetName(c->context_);
    name_.assign(name.data, name.len);
    size_t count = 0;
    for (const auto* output = outputs_; output; output = output->next) ++count;
    int* next_length = output_lengths_ = new int[count];
    for (const auto* output = outputs_; output; output = output->next) {
      // Where the word is no attribute, or not a list, there is one tensor.
      const tailrace_op::HostStatus status;
      int32_t length = -1;
      int32_t unused = 0;
      if (output->is_counted) {
        TF_OpKernelConstruction_GetAttrInt32(c->context_, output->attr.c_str(), &length, status);
      } else {
        TF_OpKernelConstruction_GetAttrSize(c->context_, output->attr.c_str(), &length, &unused,
                                            status);
      }
      *next_length++ = length < 0 ? 1 : length;
    }
  }
  TR_OP_COLD virtual ~OpKernel() { delete[] output_lengths_; }
  TF_DISALLOW_COPY_AND_ASSIGN(OpKernel);

  // Several threads may be in it at once.
  virtual void Compute(OpKernelContext* context) = 0;
  virtual bool IsExpensive() { return true; }

  const std::string& name() const { return name_; }
  const std::string& type_string() const { return op_; }

  Status OutputRange(StringPiece name, int* start, int* stop) const {
    *stop = 0;
    size_t i = 0;
    for (const auto* output = outputs_; output; output = output->next) {
      *start = *stop;
      *stop += output_lengths_[i++];
      if (output->name == name) return {};
    }
    return errors::InvalidArgument("there is no output named '", name, "'");
  }

 private:
  const std::string& op_;
  std::string name_;
  const tailrace_op::Op::OutputSpec* outputs_;
  int* output_lengths_;
};

class OpInputList {
 public:
  OpInputList() = default;
  OpInputList(const Tensor* first, int size) : first_(first), size_(size) {}

  int size() const { return size_; }
  const Tensor& operator[](int i) const {
    return first_[tailrace_op::CheckedIndex("list item", i, size_)];
  }
  const Tensor* begin() const { return first_; }
  const Tensor* end() const { return first_ + size_; }

 private:
  const Tensor* first_ = nullptr;
  int size_ = 0;
};

class OpOutputList {
 public:
  OpOutputList() = default;
  OpOutputList(OpKernelContext* context, int start, int stop)
      : context_(context), start_(start), size_(stop - start) {}

  int size() const { return size_; }
  inline Tensor* operator[](int i);
  inline DataType expected_output_dtype(int i) const;
  inline Status allocate(int i, const TensorShape& shape, Tensor** tensor);
  inline void set(int i, const Tensor& tensor);

 private:
  int Index(int i) const {
    return start_ + static_cast<int>(tailrace_op::CheckedIndex("list item", i, size_));
  }

  OpKernelContext* context_ = nullptr;
  int start_ = 0;
  int size_ = 0;
};

class OpKernelContext : public tailrace_op::Outcome {
 public:
  const OpKernel& op_kernel() const { return kernel_; }
  DeviceBase* device() { return &device_; }
  const Eigen::ThreadPoolDevice& eigen_cpu_device() const { return eigen_device_; }
  template <class Device>
  const Device& eigen_device() const {
    if constexpr (std::is_same_v<Device, Eigen::ThreadPoolDevice>) {
      return eigen_device_;
    } else {
      tailrace_op::Throw(absl::UnimplementedError("there is only the CPU"));
    }
  }

  // ---- Inputs ----

  int num_inputs() const { return num_inputs_; }
  const Tensor& input(int index) const {
    return tensors_[tailrace_op::CheckedIndex("input", index, num_inputs_)];
  }
  DataType input_dtype(int index) const { return input(index).dtype(); }
  Status input(StringPiece name, const Tensor** tensor) const {
    OpInputList list;
    TF_RETURN_IF_ERROR(input_list(name, &list));
    if (list.size() != 1) return NotSingle(name);
    *tensor = list.begin();
    return {};
  }
  Status input_list(StringPiece name, OpInputList* list) const {
    const tailrace_op::HostStatus status;
    TF_InputRange_Args range{TF_InputRange_Args_STRUCT_SIZE, nullptr, 0, 0, status};
    TF_InputRange(context_, std::string(name).c_str(), &range);
    TF_RETURN_IF_ERROR(status.get());
    *list = {tensors_ + range.start, range.stop - range.start};
    return {};
  }

  // ---- Outputs ----

  int num_outputs() const { return num_outputs_; }
  DataType expected_output_dtype(int index) const {
    Output(index);
    return static_cast<DataType>(TF_ExpectedOutputDataType(context_, index));
  }
  Tensor* mutable_output(int index) {
    return Output(index).IsInitialized() ? &Output(index) : nullptr;
  }
  void set_output(int index, const Tensor& tensor) { Output(index) = tensor; }
  Status set_output(StringPiece name, const Tensor& tensor) {
    int index = 0;
    TF_RETURN_IF_ERROR(FindOutput(name, &index));
    set_output(index, tensor);
    return {};
  }
  __attribute__((noinline)) Status allocate_output(int index, const TensorShape& shape,
                                                   Tensor** tensor, AllocatorAttributes = {}) {
    *tensor = &Output(index);
    return allocate_temp(expected_output_dtype(index), shape, *tensor);
  }
  Status allocate_output(StringPiece name, const TensorShape& shape, Tensor** tensor,
                         AllocatorAttributes = {}) {
    int index = 0;
    TF_RETURN_IF_ERROR(FindOutput(name, &index));
    return allocate_output(index, shape, tensor);
  }
  // Always allocates.
  template <class Candidates = std::initializer_list<int>>
  Status forward_input_or_allocate_output(const Candidates&, int index, const TensorShape& shape,
                                          Tensor** tensor, int* forwarded = nullptr) {
    if (forwarded) *forwarded = -1;
    return allocate_output(index, shape, tensor);
  }
  Status output_list(StringPiece name, OpOutputList* list) {
    int start = 0;
    int stop = 0;
    TF_RETURN_IF_ERROR(kernel_.OutputRange(name, &start, &stop));
    *list = {this, start, stop};
    return {};
  }

  __attribute__((noinline)) Status allocate_temp(DataType dtype, const TensorShape& shape,
                                                 Tensor* tensor, AllocatorAttributes = {}) {
    if (!Tensor::IsPossible(dtype, shape)) return Tensor::CannotMake(dtype, shape);
    TF_AllocatorAttributes attributes{TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 1};
    const tailrace_op::HostStatus status;
    TF_Tensor* handle = TF_AllocateTemp(context_, static_cast<TF_DataType>(dtype), shape.begin(),
                                        shape.dims(), &attributes, status);
    if (handle) tensor->Adopt(handle);
    return status.get();
  }

 private:
  friend class tailrace_op::KernelBuilder;

  OpKernelContext(TF_OpKernelContext* context, OpKernel& kernel)
      : context_(context),
        kernel_(kernel),
        num_inputs_(TF_NumInputs(context)),
        num_outputs_(TF_NumOutputs(context)) {}
  ~OpKernelContext() { delete[] tensors_; }
  TF_DISALLOW_COPY_AND_ASSIGN(OpKernelContext);

  void Run() {
    const tailrace_op::HostStatus host;
    try {
      tensors_ = new Tensor[num_inputs_ + num_outputs_];
      for (int i = 0; i < num_inputs_; ++i) {
        TF_Tensor* handle = nullptr;
        TF_GetInput(context_, i, &handle, host);
        host.ThrowIfError();
        tensors_[i].Adopt(handle);
      }
      kernel_.Compute(this);
      // Only now, as a kernel may replace an output through the pointer that it was given.
      for (int i = 0; i < num_outputs_ && status().ok(); ++i) {
        Tensor& output = tensors_[num_inputs_ + i];
        if (!output.IsInitialized() || output.dtype() != expected_output_dtype(i)) FailOutput(i);
        if (output.is_view_ || output.storage_->owns_strings) MakeWhole(output);
        TF_SetOutput(context_, i, output.storage_->handle, host);
        host.ThrowIfError();
      }
    } catch (...) {
      SetStatus(tailrace_op::CurrentStatus());
    }
    if (!status().ok()) TF_OpKernelContext_Failure(context_, host.Set(host, status()));
  }

  TR_OP_COLD void MakeWhole(Tensor& tensor) {
    Tensor copy;
    TF_CHECK_OK(allocate_temp(tensor.dtype(), tensor.shape(), &copy));
    if (tensor.dtype() == DT_STRING) {
      copy.flat<tstring>() = tensor.flat<tstring>();
    } else if (copy.NumElements() > 0) {
      std::memcpy(copy.data(), tensor.data(), copy.TotalBytes());
    }
    tensor = copy;
  }

  [[noreturn]] TR_OP_COLD void FailOutput(int index) const {
    const Tensor& output = Output(index);
    tailrace_op::Text text;
    text << "the kernel " << (output.IsInitialized() ? "gave the wrong dtype to" : "did not set")
         << " output " << index;
    tailrace_op::Throw(absl::InternalError(text.str()));
  }

  Tensor& Output(int index) const {
    return tensors_[num_inputs_ + tailrace_op::CheckedIndex("output", index, num_outputs_)];
  }
  Status FindOutput(StringPiece name, int* index) const {
    int stop = 0;
    TF_RETURN_IF_ERROR(kernel_.OutputRange(name, index, &stop));
    return stop == *index + 1 ? Status() : NotSingle(name);
  }
  static Status NotSingle(StringPiece name) {
    return errors::InvalidArgument("'", name, "' is a list, not one tensor");
  }

  TF_OpKernelContext* context_;
  OpKernel& kernel_;
  int num_inputs_;
  int num_outputs_;
  // The inputs, then the outputs.
  Tensor* tensors_ = nullptr;
  DeviceBase device_;
  Eigen::ThreadPoolDevice eigen_device_;
};

Tensor* OpOutputList::operator[](int i) { return context_->mutable_output(Index(i)); }
DataType OpOutputList::expected_output_dtype(int i) const {
  return context_->expected_output_dtype(Index(i));
}
Status OpOutputList::allocate(int i, const TensorShape& shape, Tensor** tensor) {
  return context_->allocate_output(Index(i), shape, tensor);
}
void OpOutputList::set(int i, const Tensor& tensor) { context_->set_output(Index(i), tensor); }

}  // namespace tensorflow

#include "tailrace/op/kernel_builder.h"

#define OP_REQUIRES(context, condition, ...) \
  do {                                       \
    if (!TF_PREDICT_TRUE(condition)) {       \
      (context)->CtxFailure((__VA_ARGS__));  \
      return;                                \
    }                                        \
  } while (false)

#define OP_REQUIRES_OK(context, ...)                 \
  do {                                               \
    const ::absl::Status tr_status = (__VA_ARGS__);  \
    OP_REQUIRES(context, tr_status.ok(), tr_status); \
  } while (false)
