// REGISTER_KERNEL_BUILDER. op_kernel.h includes this after its classes.
#pragma once

#include "tensorflow/core/framework/op_kernel.h"

namespace tailrace_op {

// One REGISTER_KERNEL_BUILDER statement. It lives for ever.
class KernelBuilder {
 public:
  using OpKernel = tensorflow::OpKernel;
  using Factory = OpKernel* (*)(tensorflow::OpKernelConstruction*);

  TR_OP_COLD static KernelBuilder& Name(std::string_view op) { return *new KernelBuilder(op); }
  // A kernel for any device but the CPU is ignored.
  KernelBuilder& Device(std::string_view device) {
    is_for_cpu_ = device == tensorflow::DEVICE_CPU;
    return *this;
  }
  template <class T>
  KernelBuilder& TypeConstraint(const char* attr) {
    return TypeConstraint(attr, tensorflow::DataTypeToEnum<T>::value);
  }
  KernelBuilder& TypeConstraint(const char* attr, tensorflow::DataType dtype) {
    return TypeConstraint(attr, {dtype});
  }
  TR_OP_COLD KernelBuilder& TypeConstraint(const char* attr,
                                           std::initializer_list<tensorflow::DataType> dtypes) {
    constraints_ =
        new Constraint{attr, dtypes.size(), new tensorflow::DataType[dtypes.size()], constraints_};
    std::copy(dtypes.begin(), dtypes.end(), constraints_->dtypes);
    return *this;
  }
  KernelBuilder& HostMemory(std::string_view) { return *this; }
  KernelBuilder& Label(const char* label) {
    label_ = label;
    return *this;
  }
  KernelBuilder& Priority(int32_t priority) {
    priority_ = priority;
    return *this;
  }

  // The C API's callback has no argument of ours, so each kernel needs its own to call Create.
  TR_OP_COLD const KernelBuilder* Register(const char* class_name,
                                           void* (*create)(TF_OpKernelConstruction*)) {
    size_t choices = is_for_cpu_;
    for (const Constraint* c = constraints_; c; c = c->next) choices *= c->count;
    const HostStatus status;
    // The C API takes one dtype for each attribute.
    for (size_t choice = 0; choice < choices; ++choice) {
      TF_KernelBuilder* builder = TF_NewKernelBuilder(op_.c_str(), "CPU", create, Compute, Delete);
      size_t rest = choice;
      for (const Constraint* c = constraints_; c; rest /= c->count, c = c->next) {
        TF_KernelBuilder_TypeConstraint(
            builder, c->attr, static_cast<TF_DataType>(c->dtypes[rest % c->count]), status);
      }
      if (label_) TF_KernelBuilder_Label(builder, label_);
      TF_KernelBuilder_Priority(builder, priority_);
      TF_RegisterKernelBuilder(class_name, builder, status);
    }
    return this;
  }

  TR_OP_COLD void* Create(TF_OpKernelConstruction* context, Factory factory) const {
    tensorflow::OpKernelConstruction construction(context, op_);
    OpKernel* kernel = nullptr;
    try {
      kernel = factory(&construction);
    } catch (...) {
      construction.SetStatus(CurrentStatus());
    }
    if (!construction.status().ok()) {
      TF_OpKernelConstruction_Failure(context,
                                      HostStatus::Set(HostStatus(), construction.status()));
    }
    return kernel;
  }

 private:
  struct Constraint {
    const char* attr;
    size_t count;
    tensorflow::DataType* dtypes;
    const Constraint* next;
  };

  explicit KernelBuilder(std::string_view op) : op_(op) {}

  static void Compute(void* kernel, TF_OpKernelContext* context) {
    tensorflow::OpKernelContext(context, *static_cast<OpKernel*>(kernel)).Run();
  }
  static void Delete(void* kernel) { delete static_cast<OpKernel*>(kernel); }

  std::string op_;
  bool is_for_cpu_ = false;
  const Constraint* constraints_ = nullptr;
  const char* label_ = nullptr;
  int32_t priority_ = 0;
};

}  // namespace tailrace_op

// The first argument starts with Name(...), and the rest is the kernel's class.
#define REGISTER_KERNEL_BUILDER(builder, ...) \
  TR_REGISTER_KERNEL(TR_PASTE(tr_kernel_, __COUNTER__), builder, __VA_ARGS__)
#define TR_REGISTER_KERNEL(variable, builder, ...)                                              \
  static const ::tailrace_op::KernelBuilder* const variable =                                   \
      ::tailrace_op::KernelBuilder::builder.Register(                                           \
          #__VA_ARGS__, [](TF_OpKernelConstruction* context) -> void* {                         \
            return variable->Create(                                                            \
                context, [](::tensorflow::OpKernelConstruction* c) -> ::tensorflow::OpKernel* { \
                  return new __VA_ARGS__(c);                                                    \
                });                                                                             \
          });
