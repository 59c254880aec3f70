// REGISTER_OP.
#pragma once

#include "tensorflow/core/framework/shape_inference.h"

namespace tailrace_op {

// One REGISTER_OP statement. It lives for ever, and keeps what the C API will not tell later.
class Op {
 public:
  using InferenceContext = tensorflow::shape_inference::InferenceContext;
  using Callback = void (*)(TF_ShapeInferenceContext*, TF_Status*);

  // "name: dtype", "name: length * dtype" or "name: dtypes".
  struct OutputSpec {
    std::string name;
    // The first word after the colon.
    std::string attr;
    bool is_counted;
    OutputSpec* next = nullptr;
  };

  // The C API's callback has no argument of ours, so each op needs its own to call InferShapes.
  TR_OP_COLD Op(std::string_view name, Callback callback)
      : name_(name), builder_(TF_NewOpDefinitionBuilder(name_.c_str())), callback_(callback) {}

  TR_OP_COLD Op& Input(std::string_view spec) {
    TF_OpDefinitionBuilderAddInput(builder_, std::string(spec).c_str());
    return *this;
  }
  TR_OP_COLD Op& Output(std::string_view spec) {
    const std::string text(spec);
    TF_OpDefinitionBuilderAddOutput(builder_, text.c_str());
    const char* colon = std::strchr(text.c_str(), ':');
    *last_output_ = new OutputSpec{FirstWord(text.c_str()), FirstWord(colon ? colon + 1 : ""),
                                   std::strchr(text.c_str(), '*') != nullptr};
    has_lists_ |= (*last_output_)->is_counted;
    last_output_ = &(*last_output_)->next;
    ++num_outputs_;
    return *this;
  }
  TR_OP_COLD Op& Attr(std::string_view spec) {
    const std::string text(spec);
    TF_OpDefinitionBuilderAddAttr(builder_, text.c_str());
    has_lists_ |= std::strstr(text.c_str(), "list(type") || std::strstr(text.c_str(), "list({");
    return *this;
  }
  TR_OP_COLD Op& Doc(std::string_view text) {
    if (IsInTailrace()) TR_OpDefinitionBuilderSetDoc(builder_, std::string(text).c_str());
    return *this;
  }
  Op& Deprecated(int version, std::string_view explanation) {
    TF_OpDefinitionBuilderDeprecated(builder_, version, std::string(explanation).c_str());
    return *this;
  }
  Op& SetIsStateful() { return Set(TF_OpDefinitionBuilderSetIsStateful); }
  Op& SetIsCommutative() { return Set(TF_OpDefinitionBuilderSetIsCommutative); }
  Op& SetIsAggregate() { return Set(TF_OpDefinitionBuilderSetIsAggregate); }
  Op& SetAllowsUninitializedInput() {
    return Set(TF_OpDefinitionBuilderSetAllowsUninitializedInput);
  }
  Op& SetDoNotOptimize() { return SetIsStateful(); }

  template <class Function>
  Op& SetShapeFn(Function function) {
    shape_function_ = new Function(function);
    call_shape_function_ = [](void* erased, InferenceContext* c) -> Status {
      return (*static_cast<Function*>(erased))(c);
    };
    return *this;
  }

  // A failure reaches whoever is loading the library.
  TR_OP_COLD void Register() {
    TF_OpDefinitionBuilderSetShapeInferenceFunction(builder_, callback_);
    TF_RegisterOpDefinition(builder_, HostStatus());
    next_ = std::exchange(all_, this);
  }

  TR_OP_COLD void InferShapes(TF_ShapeInferenceContext* context, TF_Status* status) const {
    TF_ShapeInferenceContextSetUnknownShape(context, status);
    if (!shape_function_) return;
    try {
      InferenceContext c(context, has_lists_ ? -1 : num_outputs_);
      HostStatus::Set(status, call_shape_function_(shape_function_, &c));
    } catch (const NeedsTailrace&) {
      TF_ShapeInferenceContextSetUnknownShape(context, status);
    } catch (...) {
      HostStatus::Set(status, CurrentStatus());
    }
  }

  // Null for an op that another library defines.
  static const OutputSpec* OutputsOf(const std::string& name) {
    const Op* op = all_;
    while (op && op->name_ != name) op = op->next_;
    return op ? op->outputs_ : nullptr;
  }

 private:
  TR_OP_COLD static std::string FirstWord(const char* text) {
    text += std::strspn(text, " ");
    return {text, std::strcspn(text, " :*")};
  }
  Op& Set(void (*setter)(TF_OpDefinitionBuilder*, bool)) {
    setter(builder_, true);
    return *this;
  }

  __attribute__((visibility("hidden"))) static inline const Op* all_ = nullptr;
  const Op* next_ = nullptr;
  std::string name_;
  TF_OpDefinitionBuilder* builder_;
  Callback callback_;
  void* shape_function_ = nullptr;
  Status (*call_shape_function_)(void*, InferenceContext*) = nullptr;
  OutputSpec* outputs_ = nullptr;
  OutputSpec** last_output_ = &outputs_;
  int num_outputs_ = 0;
  bool has_lists_ = false;
};

// Is initialised from the end of the chain of calls.
struct RegisteredOp {
  RegisteredOp(Op& finished) : op(&finished) { finished.Register(); }

  const Op* op;
};

}  // namespace tailrace_op

#ifndef TAILRACE_NO_IMPLIED_HEADERS
namespace tensorflow {
using OpShapeInferenceFn = std::function<Status(shape_inference::InferenceContext*)>;
}
#endif

#define TR_PASTE_NOW(a, b) a##b
#define TR_PASTE(a, b) TR_PASTE_NOW(a, b)

#define REGISTER_OP(name) TR_REGISTER_OP(TR_PASTE(tr_op_, __COUNTER__), name)
#define TR_REGISTER_OP(variable, name)                                                         \
  static const ::tailrace_op::RegisteredOp variable =                                          \
      (*new ::tailrace_op::Op(name, [](TF_ShapeInferenceContext* context, TF_Status* status) { \
        variable.op->InferShapes(context, status);                                             \
      }))
