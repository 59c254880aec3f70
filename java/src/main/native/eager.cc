// Eager execution. One call from Java describes an op, runs it and returns its results.
#include "capi/eager.h"

#include "support.h"
#include "tailrace/c_api.h"
#include "tensorflow/c/eager/c_api_experimental.h"

using namespace tailrace;
using namespace tailrace::jni;

namespace {

// No op has more results unless an attribute or a list says so.
constexpr int kMostFixedResults = 64;

using OwnedOp = Owned<TFE_Op, TFE_DeleteOp>;

OwnedOp NewOp(JNIEnv* env, const Status& status, jlong context, jlong type, jobjectArray attrs) {
  OwnedOp op(TFE_NewOp(Pointer<TFE_Context>(context), Pointer<char>(type), status));
  status.Check();
  const std::vector<std::string> pairs = ReadByteArrays(env, attrs);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const std::string& value = pairs[i + 1];
    TFE_OpSetAttrValueProto(op.get(), pairs[i].c_str(), value.data(), value.size(), status);
    status.Check();
  }
  return op;
}

// Returns whether there was a list. OpDescription.java describes the encoding.
bool AddInputs(const Status& status, TFE_Op* op, Longs inputs) {
  bool has_list = false;
  for (size_t i = 0; i < inputs.size();) {
    const auto count = static_cast<int>(inputs[i++]);
    auto** handles = reinterpret_cast<TFE_TensorHandle**>(inputs.data() + i);
    if (count < 0) {
      TFE_OpAddInput(op, *handles, status);
    } else {
      TFE_OpAddInputList(op, handles, count, status);
      has_list = true;
    }
    status.Check();
    i += count < 0 ? 1 : count;
  }
  return has_list;
}

// The C API would copy strings to show their sizes.
jlong ByteSize(TFE_TensorHandle* handle) {
  const Tensor& tensor = capi::Unwrap(handle).tensor;
  size_t bytes = tensor.byte_size();
  if (tensor.dtype() == DType::kString) {
    for (const TString& text : tensor.span<TString>()) bytes += text.size();
  }
  return static_cast<jlong>(bytes);
}

}  // namespace

TR_TENSORFLOW_JNI(jlong, newContext, jbyteArray config) {
  return Guard(env, [&] {
    const Status status(env);
    const Owned<TFE_ContextOptions, TFE_DeleteContextOptions> options(TFE_NewContextOptions());
    const std::string proto = ReadBytes(env, config);
    TFE_ContextOptionsSetConfig(options.get(), proto.data(), proto.size(), status);
    status.Check();
    return Handle(status.Check(TFE_NewContext(options.get(), status)));
  });
}

TR_TENSORFLOW_JNI(void, deleteContext, jlong context) {
  TFE_DeleteContext(Pointer<TFE_Context>(context));
}

// The registry's own copy of the name, which lasts as long as the process.
TR_TENSORFLOW_JNI(jlong, findOpType, jlong context, jbyteArray type) {
  return Guard(env, [&] {
    const Status status(env);
    const OwnedOp op = NewOp(env, status, context, Handle(ReadBytes(env, type).c_str()), nullptr);
    return Handle(TFE_OpGetName(op.get(), status));
  });
}

TR_TENSORFLOW_JNI(jlongArray, execute, jlong context, jlong type, jlongArray inputs,
                  jobjectArray attrs, jbyteArray device) {
  return Guard(env, [&] {
    const Status status(env);
    OwnedOp op = NewOp(env, status, context, type, attrs);
    if (device) {
      TFE_OpSetDevice(op.get(), ReadBytes(env, device).c_str(), status);
      status.Check();
    }
    const bool has_list = AddInputs(status, op.get(), ReadLongs(env, inputs));
    int count =
        attrs || has_list ? status.Check(TR_OpNumOutputs(op.get(), status)) : kMostFixedResults;
    SmallVector<TFE_TensorHandle*, kMostFixedResults> results;
    results.resize(count);
    TFE_Execute(op.get(), results.data(), &count, status);
    status.Check();
    results.resize(count);

    try {
      Longs reply;
      jlong bytes = 0;
      for (TFE_TensorHandle* result : results) {
        reply.push_back(Handle(result));
        bytes += ByteSize(result);
      }
      reply.push_back(bytes);
      // Only the op itself knows which argument each list went to.
      reply.push_back(has_list ? Handle(op.get()) : 0);
      jlongArray array = NewLongs(env, reply);
      if (has_list) std::ignore = op.release();
      return array;
    } catch (...) {
      for (TFE_TensorHandle* result : results) TFE_DeleteTensorHandle(result);
      throw;
    }
  });
}

TR_TENSORFLOW_JNI(jlong, newEagerOp, jlong context, jlong type, jobjectArray attrs) {
  return Guard(env,
               [&] { return Handle(NewOp(env, Status(env), context, type, attrs).release()); });
}

TR_TENSORFLOW_JNI(void, deleteEagerOp, jlong op) { TFE_DeleteOp(Pointer<TFE_Op>(op)); }

TR_TENSORFLOW_JNI(jint, eagerListLength, jlong op, jbyteArray name, jboolean is_input) {
  return Guard(env, [&] {
    const Status status(env);
    const auto length = is_input ? TFE_OpGetInputLength : TFE_OpGetOutputLength;
    return status.Check(length(Pointer<TFE_Op>(op), ReadBytes(env, name).c_str(), status));
  });
}

TR_TENSORFLOW_JNI(void, deleteResult, jlong result) {
  TFE_DeleteTensorHandle(Pointer<TFE_TensorHandle>(result));
}

TR_TENSORFLOW_JNI(jint, resultType, jlong result) {
  return TFE_TensorHandleDataType(Pointer<TFE_TensorHandle>(result));
}

TR_TENSORFLOW_JNI(jlongArray, resultShape, jlong result) {
  return Guard(env, [&] {
    auto* handle = Pointer<TFE_TensorHandle>(result);
    Longs dims;
    for (int i = 0; i < TFE_TensorHandleNumDims(handle, nullptr); ++i) {
      dims.push_back(TFE_TensorHandleDim(handle, i, nullptr));
    }
    return NewLongs(env, dims);
  });
}

TR_TENSORFLOW_JNI(jlong, resolve, jlong result) {
  return Guard(env, [&] {
    const Status status(env);
    return Handle(status.Check(TFE_TensorHandleResolve(Pointer<TFE_TensorHandle>(result), status)));
  });
}
