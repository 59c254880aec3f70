// Calls by signature. TR_Model, TR_Signature and TR_TensorSpec are the runtime's own objects under
// other names.
#include <algorithm>

#include "base/arithmetic.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "capi/session.h"
#include "capi/tensor.h"
#include "tailrace/c_api.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TR_ModelOptions {
  LoadOptions load;
};

namespace {

LoadOptions& Unwrap(TR_ModelOptions* options) { return Deref(options, "the options object").load; }

const Model* ToModel(const TR_Model* model) { return reinterpret_cast<const Model*>(model); }
const Model& Unwrap(const TR_Model* model) { return Deref(ToModel(model), "the model"); }
TR_Model* Wrap(Ref<Model> model, const char* call) {
  return reinterpret_cast<TR_Model*>(HandOut(kModelKind, model.release(), call));
}

const Signature& Unwrap(const TR_Signature* signature) {
  return *reinterpret_cast<const Signature*>(signature);
}
const TensorSpec& Unwrap(const TR_TensorSpec* spec) {
  return *reinterpret_cast<const TensorSpec*>(spec);
}

template <class Handle, class Item>
const Handle* ItemAt(const std::vector<Item>& items, int index) {
  return InRange(index, items.size()) ? reinterpret_cast<const Handle*>(&items[index]) : nullptr;
}

}  // namespace

TR_ModelOptions* TR_NewModelOptions() {
  return HandOut({"TR_ModelOptions"}, new (std::nothrow) TR_ModelOptions, __func__);
}

void TR_DeleteModelOptions(TR_ModelOptions* options) {
  TakeBack({"TR_ModelOptions"}, options, __func__);
}

void TR_ModelOptionsSetTags(TR_ModelOptions* options, const char* const* tags, int num_tags,
                            TF_Status* status) {
  Guard(status, [&] {
    std::vector<std::string> names;
    for (const char* tag : Array(tags, num_tags, "tags")) names.emplace_back(Text(tag, "a tag"));
    Unwrap(options).tags = std::move(names);
  });
}

void TR_ModelOptionsSetThreads(TR_ModelOptions* options, int threads, TF_Status* status) {
  Guard(status, [&] {
    TR_REQUIRE(threads >= 0, "the number of threads must not be negative, but is {}", threads);
    Unwrap(options).session.threads = threads;
  });
}

void TR_ModelOptionsSetTimeout(TR_ModelOptions* options, int64_t milliseconds, TF_Status* status) {
  Guard(status, [&] {
    TR_REQUIRE(milliseconds >= 0, "the timeout must not be negative, but is {} ms", milliseconds);
    // As for a ConfigProto: a larger one would overflow the clock.
    Unwrap(options).session.timeout_ms = std::min<int64_t>(milliseconds, INT32_MAX);
  });
}

TR_Model* TR_LoadModel(const char* path, const TR_ModelOptions* options, TF_Status* status) {
  return Guard(status, [&] {
    return Wrap(
        Model::Load(std::string(Text(path, "the path")), options ? options->load : LoadOptions()),
        "TR_LoadModel");
  });
}

TR_Model* TR_ModelFromSession(TF_Session* session, TF_Status* status) {
  return Guard(status, [&] {
    TR_REQUIRE(Deref(session, "the session").model, "the session was not loaded from a SavedModel");
    return Wrap(session->model, "TR_ModelFromSession");
  });
}

void TR_DeleteModel(TR_Model* model) {
  TakeBack(kModelKind, const_cast<Model*>(ToModel(model)), __func__);
}

void TR_ModelRun(TR_Model* handle, const char* signature_key, const char* const* input_keys,
                 TF_Tensor* const* input_values, int num_inputs, const char* const* output_keys,
                 TF_Tensor** output_values, int num_outputs, TF_Status* status) {
  Guard(status, [&] {
    const auto outputs = Array(output_values, num_outputs, "output_values");
    std::fill(outputs.begin(), outputs.end(), nullptr);
    const Model& model = Unwrap(handle);
    const Signature& signature = model.GetSignature(signature_key ? signature_key : "");

    const auto keys = Array(input_keys, num_inputs, "input_keys");
    const auto values = Array(input_values, num_inputs, "input_values");
    std::vector<NamedTensor> inputs;
    inputs.reserve(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      TR_REQUIRE(keys[i], "input_keys[{}] is null", i);
      TR_REQUIRE(values[i], "input_values[{}], the value for {}, is null", i, Quote(keys[i]));
      inputs.push_back({keys[i], values[i]->tensor});
    }
    SmallVector<Endpoint, 8> fetches;
    for (const char* key : Array(output_keys, num_outputs, "output_keys")) {
      TR_REQUIRE(key, "output_keys[{}] is null", fetches.size());
      fetches.push_back(signature.GetOutput(key).GetEndpoint());
    }
    std::vector<Tensor> results = model.Fetch(signature, inputs, fetches);
    ExportAll(results, outputs, "TR_ModelRun");
  });
}

int TR_ModelNumSignatures(const TR_Model* model) {
  return model ? static_cast<int>(Unwrap(model).signatures().size()) : 0;
}

const TR_Signature* TR_ModelSignature(const TR_Model* model, int index) {
  return model ? ItemAt<TR_Signature>(Unwrap(model).signatures(), index) : nullptr;
}

const TR_Signature* TR_ModelFindSignature(const TR_Model* model, const char* key,
                                          TF_Status* status) {
  return Guard(status, [&] {
    return reinterpret_cast<const TR_Signature*>(&Unwrap(model).GetSignature(key ? key : ""));
  });
}

const char* TR_SignatureKey(const TR_Signature* signature) {
  return signature ? Unwrap(signature).key.c_str() : nullptr;
}

int TR_SignatureNumInputs(const TR_Signature* signature) {
  return signature ? static_cast<int>(Unwrap(signature).inputs.size()) : 0;
}

int TR_SignatureNumOutputs(const TR_Signature* signature) {
  return signature ? static_cast<int>(Unwrap(signature).outputs.size()) : 0;
}

const TR_TensorSpec* TR_SignatureInput(const TR_Signature* signature, int index) {
  return signature ? ItemAt<TR_TensorSpec>(Unwrap(signature).inputs, index) : nullptr;
}

const TR_TensorSpec* TR_SignatureOutput(const TR_Signature* signature, int index) {
  return signature ? ItemAt<TR_TensorSpec>(Unwrap(signature).outputs, index) : nullptr;
}

const char* TR_TensorSpecKey(const TR_TensorSpec* spec) {
  return spec ? Unwrap(spec).key.c_str() : nullptr;
}

const char* TR_TensorSpecName(const TR_TensorSpec* spec) {
  return spec ? Unwrap(spec).tensor_name.c_str() : nullptr;
}

TF_DataType TR_TensorSpecType(const TR_TensorSpec* spec) {
  return static_cast<TF_DataType>(spec ? Unwrap(spec).dtype : DType::kInvalid);
}

int TR_TensorSpecNumDims(const TR_TensorSpec* spec) { return spec ? Unwrap(spec).shape.rank() : 0; }

const int64_t* TR_TensorSpecDims(const TR_TensorSpec* spec) {
  return spec ? Unwrap(spec).shape.dims().data() : nullptr;
}

bool TR_TensorSpecIsOptional(const TR_TensorSpec* spec) {
  return spec && Unwrap(spec).is_optional();
}
