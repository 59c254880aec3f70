// Eager calls. A warm call of a small op takes nothing from the heap.
#include "capi/attr_args.h"
#include "capi/device.h"
#include "capi/eager.h"
#include "capi/tensor.h"
#include "tailrace/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TFE_Op {
  EagerOp call;
  std::string device;
  DeferredError mistake;
  bool has_run = false;
  // How many of the op's first arguments have been added, each in one call.
  size_t whole_arguments = 0;
  bool has_stopped_counting = false;
};

namespace {

// The thread's last deleted op, kept with its arrays for the next one. It is trivially
// destructible, so that an op deleted while the thread exits still finds it.
struct SpareOp {
  TFE_Op* op;
  enum : uint8_t { kUnused, kOpen, kClosed } state;
};
thread_local SpareOp spare_op;

struct SpareOpCloser {
  ~SpareOpCloser() { delete std::exchange(spare_op, {nullptr, SpareOp::kClosed}).op; }
};

[[gnu::noinline]] bool Open(SpareOp& spare) {
  // Recycling would hide a use after free from AddressSanitizer.
#ifndef __SANITIZE_ADDRESS__
  if (spare.state == SpareOp::kUnused) {
    thread_local SpareOpCloser closer;
    spare.state = SpareOp::kOpen;
  }
#endif
  return spare.state == SpareOp::kOpen;
}

const EagerOp& Call(const TFE_Op* op) { return Deref(op, "the op").call; }
EagerOp& Call(TFE_Op* op) { return Deref(op, "the op").call; }

void ForgetInputs(TFE_Op& op) {
  op.has_run = false;
  op.whole_arguments = 0;
  op.has_stopped_counting = false;
}

// TensorFlow lets go of an op's inputs when it runs, so a caller may give it new ones.
EagerOp& CallTakingInputs(TFE_Op* op) {
  EagerOp& call = Call(op);
  if (op->has_run) [[unlikely]] {
    Attrs attrs = std::move(call.attrs());
    call.Reset(Ref<EagerContext>::Share(&call.context()), call.schema().name);
    call.attrs() = std::move(attrs);
    ForgetInputs(*op);
  }
  return call;
}

void CountArgument(TFE_Op& op, bool is_list) {
  const std::vector<ArgSchema>& arguments = op.call.schema().inputs;
  op.has_stopped_counting = op.has_stopped_counting || op.whole_arguments == arguments.size() ||
                            arguments[op.whole_arguments].is_list() != is_list;
  if (!op.has_stopped_counting) ++op.whole_arguments;
}

// In TensorFlow an input sets the attributes that it implies, and later values for them are
// ignored. Generated bindings rely on it: they add the inputs, then set each attribute's default.
bool IsSetByAnInput(const TFE_Op* op, const char* name) {
  if (!op || !name || !*name) return false;
  for (size_t i = 0; i < op->whole_arguments; ++i) {
    const ArgSchema& argument = op->call.schema().inputs[i];
    if (argument.type_attr == name || argument.type_list_attr == name ||
        argument.number_attr == name)
      return true;
  }
  return false;
}

void SetAttr(TFE_Op* op, const char* name, AttrValue value) {
  Call(op).attrs().Set(Text(name, "the attribute's name"), std::move(value));
}

template <class MakeValue>
void SetAttrOrDefer(TFE_Op* op, const char* name, const MakeValue& make_value) {
  if (op) op->mistake.Guard([&] { SetAttr(op, name, make_value()); });
}

FunctionAttr FunctionOf(const TFE_Op* function) {
  EagerOp& call = Call(const_cast<TFE_Op*>(function));
  return {call.schema().name, std::make_shared<Attrs>(call.attrs())};
}

// Inputs and attributes that are still missing do not matter, unless the argument depends on them.
int LengthSoFar(EagerOp& call, const std::vector<ArgSchema>& arguments, const char* name) {
  try {
    return ArgumentLength(arguments, name, call.attrs());
  } catch (const Error&) {
    return ArgumentLength(arguments, name, call.CompleteAttrs());
  }
}

// A result is made foreign at once. Resolving it then copies nothing and, as in TensorFlow, what
// the caller writes to the resolved tensor shows in the handle.
TensorHandle* NewResult(Tensor& value) {
  if (value.is_exclusive() && !kObjectTypes.contains(value.dtype())) value.buffer()->MarkForeign();
  return new TensorHandle(std::move(value));
}

}  // namespace

TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function, TF_Status* status) {
  return Guard(status, [&] {
    std::unique_ptr<TFE_Op> op(std::exchange(spare_op.op, nullptr));
    if (!op) op = std::make_unique<TFE_Op>();
    op->call.Reset(Ref<EagerContext>::Share(&Unwrap(context)),
                   Text(op_or_function, "the op's name"));
    return HandOut({"TFE_Op"}, op.release(), "TFE_NewOp");
  });
}

void TFE_DeleteOp(TFE_Op* op) {
  if (!op) return;
  if (IsCheckingLeaks()) return TakeBack({"TFE_Op"}, op, __func__);
  op->call.Clear();
  op->device.clear();
  op->mistake.Clear();
  ForgetInputs(*op);
  SpareOp& spare = spare_op;
  if (!spare.op && (spare.state == SpareOp::kOpen || Open(spare))) {
    spare.op = op;
  } else {
    delete op;
  }
}

void TFE_OpReset(TFE_Op* op, const char* op_or_function, const char* device, TF_Status* status) {
  Guard(status, [&] {
    EagerOp& call = Call(op);
    call.Reset(Ref<EagerContext>::Share(&call.context()), Text(op_or_function, "the op's name"));
    op->mistake.Clear();
    ForgetInputs(*op);
    op->device = device ? CanonicalDeviceName(device) : "";
  });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  Guard(status, [&] {
    EagerOp& call = Call(op);
    op->mistake.Raise();
    const size_t room = Array(results, Deref(count, "the count"), "the array of results").size();
    const std::span<Tensor> values = call.Execute(room);
    for (Tensor& value : values) *results++ = ExportHandle(NewResult(value), "TFE_Execute");
    op->has_run = true;
    *count = static_cast<int>(values.size());
  });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  Guard(status, [&] {
    CallTakingInputs(op).AddInput(Ref<TensorHandle>::Share(&Unwrap(input)));
    CountArgument(*op, false);
  });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Guard(status, [&] {
    const auto handles = Array(reinterpret_cast<TensorHandle**>(inputs), count, "the list");
    for (int i = 0; i < count; ++i) TR_REQUIRE(handles[i], "item {} of the list is null", i);
    CallTakingInputs(op).AddInputList(handles);
    // An empty list implies no dtype, so counting stops there too.
    op->has_stopped_counting |= count == 0;
    CountArgument(*op, true);
  });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) {
  Guard(status, [&] { Deref(op, "the op").device = device ? CanonicalDeviceName(device) : ""; });
}

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&] { return Call(op).schema().name.c_str(); });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&] { return Deref(op, "the op").device.c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return Guard(status, [&] { return Wrap(&Call(op).context()); });
}

int TR_OpNumOutputs(TFE_Op* op, TF_Status* status) {
  return Guard(status, [&] {
    const EagerOp& call = Call(op);
    op->mistake.Raise();
    const Attrs attrs = call.CompleteAttrs();
    const std::vector<ArgSchema>& outputs = call.schema().outputs;
    int count = 0;
    for (const ArgSchema& output : outputs)
      count += ArgumentLength(outputs, output.name.c_str(), attrs);
    return count;
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return Guard(status, -1, [&] {
    EagerOp& call = Call(op);
    return LengthSoFar(call, call.schema().inputs, argument);
  });
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return Guard(status, -1, [&] {
    EagerOp& call = Call(op);
    return LengthSoFar(call, call.schema().outputs, argument);
  });
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list,
                              TF_Status* status) {
  return Guard(status, [&] {
    const OpSchema& schema = Call(op).schema();
    const AttrSchema* attr = schema.FindAttr(Text(name, "the attribute's name"));
    TR_REQUIRE(attr, "{} has no attribute named {}", schema.name, Quote(name));
    Deref(is_list, "is_list") = IsList(attr->kind);
    return ToAttrType(attr->kind);
  });
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  SetAttrOrDefer(op, name, [&] { return StringArg(value, length); });
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count) {
  SetAttrOrDefer(op, name, [&] { return StringListArg(values, lengths, count); });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) {
  if (IsSetByAnInput(op, name)) return;
  SetAttrOrDefer(op, name, [&] { return value; });
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  SetAttrOrDefer(op, name, [&] { return ListArg(values, count); });
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) {
  SetAttrOrDefer(op, name, [&] { return value; });
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  SetAttrOrDefer(op, name, [&] { return ListArg(values, count); });
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) {
  SetAttrOrDefer(op, name, [&] { return value != 0; });
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  SetAttrOrDefer(op, name, [&] { return ListArg(values, count); });
}

void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) {
  if (IsSetByAnInput(op, name)) return;
  SetAttrOrDefer(op, name, [&] { return static_cast<DType>(value); });
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  if (IsSetByAnInput(op, name)) return;
  SetAttrOrDefer(op, name, [&] { return ListArg(values, count); });
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  Guard(status, [&] { SetAttr(op, name, ShapeFrom(dims, num_dims)); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  Guard(status, [&] { SetAttr(op, name, ShapeListArg(dims, num_dims, count)); });
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  Guard(status, [&] { SetAttr(op, name, TensorArg(value)); });
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function_name,
                               size_t length) {
  SetAttrOrDefer(op, name, [&] { return FunctionNameArg(function_name, length); });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* value) {
  SetAttrOrDefer(op, name, [&] { return FunctionOf(value); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** values, int count) {
  SetAttrOrDefer(op, name, [&] {
    std::vector<FunctionAttr> functions;
    for (const TFE_Op* value : Array(values, count, "the list")) {
      functions.push_back(FunctionOf(value));
    }
    return functions;
  });
}

void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* name, const void* proto, size_t length,
                             TF_Status* status) {
  Guard(status, [&] { SetAttr(const_cast<TFE_Op*>(op), name, ProtoArg(proto, length)); });
}
