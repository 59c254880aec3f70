// Eager calls. A warm call of a small op takes nothing from the heap.
#include "base/per_thread.h"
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
};

namespace {

// The thread's last deleted op, kept with its arrays for the next one.
struct SpareOp {
  TFE_Op* op;
  enum : uint8_t { kUnused, kOpen, kClosed } state;
};

struct SpareOpCloser {
  ~SpareOpCloser() { delete std::exchange(PerThread<SpareOp>(), {nullptr, SpareOp::kClosed}).op; }
};

[[gnu::cold, gnu::noinline]] bool Open(SpareOp& spare) {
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

// The planner's own ops trust their attributes, so no caller may name one.
inline std::string_view OpName(const char* op_or_function) {
  const std::string_view name = Text(op_or_function, "the op's name");
  TR_CHECK(!name.starts_with('_') || !FindOp(name), kNotFound, "Tailrace has no op named {}",
           Quote(name));
  return name;
}

[[gnu::noinline]] void ForgetInputs(TFE_Op& op) {
  op.call.ClearInputs();
  op.has_run = false;
}

// TensorFlow lets go of an op's inputs when it runs, so a caller may give it new ones.
inline EagerOp& CallTakingInputs(TFE_Op* op) {
  EagerOp& call = Call(op);
  if (op->has_run) [[unlikely]] {
    ForgetInputs(*op);
  }
  return call;
}

// In TensorFlow an input sets the attributes that it implies, and later values for them are
// ignored. Generated bindings rely on it: they add the inputs, then set each attribute's default.
bool IsSetByAnInput(const TFE_Op* op, const char* name) {
  return op && name && op->call.IsImplied(name);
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
void MarkForeign(const Tensor& value) {
  if (value.is_exclusive() && !kObjectTypes.contains(value.dtype())) value.buffer()->MarkForeign();
}

}  // namespace

TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function, TF_Status* status) {
  return Guard(status, [&] {
    std::unique_ptr<TFE_Op> op(std::exchange(PerThread<SpareOp>().op, nullptr));
    if (!op) [[unlikely]] {
      op = std::make_unique<TFE_Op>();
    }
    op->call.Reset(Ref<EagerContext>::Share(&Unwrap(context)), OpName(op_or_function));
    return HandOut({"TFE_Op"}, op.release(), "TFE_NewOp");
  });
}

void TFE_DeleteOp(TFE_Op* op) {
  if (!op) return;
  if (IsCheckingLeaks()) return TakeBack({"TFE_Op"}, op, __func__);
  op->call.Clear();
  op->device.clear();
  op->mistake.Clear();
  op->has_run = false;
  SpareOp& spare = PerThread<SpareOp>();
  if (!spare.op && (spare.state == SpareOp::kOpen || Open(spare))) [[likely]] {
    spare.op = op;
  } else {
    delete op;
  }
}

void TFE_OpReset(TFE_Op* op, const char* op_or_function, const char* device, TF_Status* status) {
  Guard(status, [&] {
    EagerOp& call = Call(op);
    call.Reset(Ref<EagerContext>::Share(&call.context()), OpName(op_or_function));
    op->mistake.Clear();
    op->has_run = false;
    op->device = device ? CanonicalDeviceName(device) : "";
  });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  Guard(status, [&] {
    EagerOp& call = Call(op);
    op->mistake.Raise();
    const std::span<TensorHandle*> room = Array(reinterpret_cast<TensorHandle**>(results),
                                                Deref(count, "the count"), "the array of results");
    const size_t made = call.Execute(room);
    for (TensorHandle* result : room.first(made)) {
      MarkForeign(result->tensor);
      ExportHandle(result, "TFE_Execute");
    }
    op->has_run = true;
    *count = static_cast<int>(made);
  });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  Guard(status, [&] { CallTakingInputs(op).AddInput(Ref<TensorHandle>::Share(&Unwrap(input))); });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Guard(status, [&] {
    const auto handles = Array(reinterpret_cast<TensorHandle**>(inputs), count, "the list");
    for (int i = 0; i < count; ++i) TR_REQUIRE(handles[i], "item {} of the list is null", i);
    CallTakingInputs(op).AddInputList(handles);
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
