// Models that are run by signature.
#include "support.h"
#include "tailrace/c_api.h"

using namespace tailrace;
using namespace tailrace::jni;

namespace {

const TR_TensorSpec* Spec(jlong handle) { return Pointer<TR_TensorSpec>(handle); }

}  // namespace

TR_TAILRACE_JNI(jlong, loadModel, jbyteArray path, jobjectArray tags, jint threads) {
  return Guard(env, [&] {
    const Status status(env);
    const Owned<TR_ModelOptions, TR_DeleteModelOptions> options(TR_NewModelOptions());
    if (const std::vector<std::string> names = ReadByteArrays(env, tags); !names.empty()) {
      TR_ModelOptionsSetTags(options.get(), CStrings(names).data(), int(names.size()), status);
      status.Check();
    }
    TR_ModelOptionsSetThreads(options.get(), threads, status);
    status.Check();
    return Handle(status.Check(TR_LoadModel(ReadBytes(env, path).c_str(), options.get(), status)));
  });
}

TR_TAILRACE_JNI(void, setAllowFileAccess, jboolean allow) { TR_SetAllowFileAccess(allow); }

TR_TAILRACE_JNI(void, deleteModel, jlong model) { TR_DeleteModel(Pointer<TR_Model>(model)); }

TR_TAILRACE_JNI(jlong, signature, jlong model, jint index) {
  return Handle(TR_ModelSignature(Pointer<TR_Model>(model), index));
}

TR_TAILRACE_JNI(jlong, findSignature, jlong model, jbyteArray key) {
  return Guard(env, [&] {
    const Status status(env);
    return Handle(status.Check(
        TR_ModelFindSignature(Pointer<TR_Model>(model), ReadBytes(env, key).c_str(), status)));
  });
}

TR_TAILRACE_JNI(jbyteArray, signatureKey, jlong signature) {
  return Guard(env,
               [&] { return NewBytes(env, TR_SignatureKey(Pointer<TR_Signature>(signature))); });
}

TR_TAILRACE_JNI(jlong, spec, jlong signature, jint index, jboolean is_input) {
  const auto find = is_input ? TR_SignatureInput : TR_SignatureOutput;
  return Handle(find(Pointer<TR_Signature>(signature), index));
}

TR_TAILRACE_JNI(jbyteArray, specKey, jlong spec) {
  return Guard(env, [&] { return NewBytes(env, TR_TensorSpecKey(Spec(spec))); });
}

TR_TAILRACE_JNI(jbyteArray, specName, jlong spec) {
  return Guard(env, [&] { return NewBytes(env, TR_TensorSpecName(Spec(spec))); });
}

TR_TAILRACE_JNI(jint, specType, jlong spec) { return TR_TensorSpecType(Spec(spec)); }

TR_TAILRACE_JNI(jlongArray, specShape, jlong spec) {
  return Guard(env, [&]() -> jlongArray {
    const int rank = TR_TensorSpecNumDims(Spec(spec));
    if (rank < 0) return nullptr;
    Longs dims;
    for (int i = 0; i < rank; ++i) dims.push_back(TR_TensorSpecDims(Spec(spec))[i]);
    return NewLongs(env, dims);
  });
}

// `values` holds the inputs, and then has room for each of the signature's outputs.
TR_TAILRACE_JNI(void, runModel, jlong model, jlong handle, jobjectArray keys, jlongArray values) {
  Guard(env, [&] {
    const Status status(env);
    const auto* signature = Pointer<TR_Signature>(handle);
    const std::vector<std::string> inputs = ReadByteArrays(env, keys);
    SmallVector<const char*, 8> outputs;
    for (int i = 0; i < TR_SignatureNumOutputs(signature); ++i) {
      outputs.push_back(TR_TensorSpecKey(TR_SignatureOutput(signature, i)));
    }
    Longs words = ReadLongs(env, values);
    auto** tensors = reinterpret_cast<TF_Tensor**>(words.data());
    TR_ModelRun(Pointer<TR_Model>(model), TR_SignatureKey(signature), CStrings(inputs).data(),
                tensors, int(inputs.size()), outputs.data(), tensors + inputs.size(),
                int(outputs.size()), status);
    status.Check();
    env->SetLongArrayRegion(values, 0, jsize(words.size()), words.data());
  });
}
