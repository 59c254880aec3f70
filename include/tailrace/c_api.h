// Tailrace's own C API: calls by signature, and settings. It uses TensorFlow's TF_Tensor and
// TF_Status, and the rules at the top of tensorflow/c/c_api.h hold.
#ifndef TAILRACE_C_API_H_
#define TAILRACE_C_API_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Models ----

typedef struct TR_ModelOptions TR_ModelOptions;

TF_CAPI_EXPORT TR_ModelOptions* TR_NewModelOptions(void);
TF_CAPI_EXPORT void TR_DeleteModelOptions(TR_ModelOptions* options);
// Chooses the graph with exactly these tags. By default it is the only one, or else "serve".
TF_CAPI_EXPORT void TR_ModelOptionsSetTags(TR_ModelOptions* options, const char* const* tags,
                                           int num_tags, TF_Status* status);
// Threads for each run, the caller included. 0, the default, means TR_NumThreads().
TF_CAPI_EXPORT void TR_ModelOptionsSetThreads(TR_ModelOptions* options, int threads,
                                              TF_Status* status);
// A run that takes longer ends with TF_DEADLINE_EXCEEDED. 0, the default, means no limit.
TF_CAPI_EXPORT void TR_ModelOptionsSetTimeout(TR_ModelOptions* options, int64_t milliseconds,
                                              TF_Status* status);

// Many threads may use one model at once.
typedef struct TR_Model TR_Model;

// Takes a SavedModel's folder or its saved_model.pb, a folder of numbered versions (the highest is
// used), or a frozen graph. The options may be null.
TF_CAPI_EXPORT TR_Model* TR_LoadModel(const char* path, const TR_ModelOptions* options,
                                      TF_Status* status);
// The model that TF_LoadSessionFromSavedModel loaded. It shares the session's variables, needs a
// delete of its own, and cannot run once the session is closed or deleted.
TF_CAPI_EXPORT TR_Model* TR_ModelFromSession(TF_Session* session, TF_Status* status);
TF_CAPI_EXPORT void TR_DeleteModel(TR_Model* model);

// Runs a signature, which is chosen as TR_ModelFindSignature does. Inputs may come in any order,
// and any of the outputs may be asked for. A tensor's name may stand in for its key. An unknown or
// missing key, or a wrong dtype or shape, gives TF_INVALID_ARGUMENT. The caller deletes the output
// values, which are all null after a failure.
TF_CAPI_EXPORT void TR_ModelRun(TR_Model* model, const char* signature_key,
                                const char* const* input_keys, TF_Tensor* const* input_values,
                                int num_inputs, const char* const* output_keys,
                                TF_Tensor** output_values, int num_outputs, TF_Status* status);

// ---- Signatures ----

// These two, with their strings and dimensions, belong to the model. They are listed in the order
// of their keys, and an index out of range gives null.
typedef struct TR_Signature TR_Signature;
// An input or an output. A sparse tensor "x" is "x.indices", "x.values" and "x.dense_shape", and
// any other composite tensor is "x.0", "x.1" and so on.
typedef struct TR_TensorSpec TR_TensorSpec;

// A frozen graph has one signature: its placeholders, and the values that nothing else uses.
TF_CAPI_EXPORT int TR_ModelNumSignatures(const TR_Model* model);
TF_CAPI_EXPORT const TR_Signature* TR_ModelSignature(const TR_Model* model, int index);
// A null or empty key means the only signature, or else "serving_default".
TF_CAPI_EXPORT const TR_Signature* TR_ModelFindSignature(const TR_Model* model, const char* key,
                                                         TF_Status* status);

TF_CAPI_EXPORT const char* TR_SignatureKey(const TR_Signature* signature);
TF_CAPI_EXPORT int TR_SignatureNumInputs(const TR_Signature* signature);
TF_CAPI_EXPORT int TR_SignatureNumOutputs(const TR_Signature* signature);
TF_CAPI_EXPORT const TR_TensorSpec* TR_SignatureInput(const TR_Signature* signature, int index);
TF_CAPI_EXPORT const TR_TensorSpec* TR_SignatureOutput(const TR_Signature* signature, int index);

TF_CAPI_EXPORT const char* TR_TensorSpecKey(const TR_TensorSpec* spec);
// The tensor's name in the graph, as in "serving_default_image:0".
TF_CAPI_EXPORT const char* TR_TensorSpecName(const TR_TensorSpec* spec);
TF_CAPI_EXPORT TF_DataType TR_TensorSpecType(const TR_TensorSpec* spec);
// An unknown rank or dimension is -1.
TF_CAPI_EXPORT int TR_TensorSpecNumDims(const TR_TensorSpec* spec);
TF_CAPI_EXPORT const int64_t* TR_TensorSpecDims(const TR_TensorSpec* spec);
// Whether a run may leave this input out.
TF_CAPI_EXPORT bool TR_TensorSpecIsOptional(const TR_TensorSpec* spec);

// ---- Eager ops ----

// How many results TFE_Execute will give, once the inputs and attributes are set.
TF_CAPI_EXPORT int TR_OpNumOutputs(TFE_Op* op, TF_Status* status);

// ---- Settings ----
// Each holds for the whole process, and overrides the environment variable that it names.

// TAILRACE_NUM_THREADS: the threads of a run whose options give none. 1 starts no thread, and 0
// restores the default.
TF_CAPI_EXPORT void TR_SetNumThreads(int threads, TF_Status* status);
TF_CAPI_EXPORT int TR_NumThreads(void);

// TAILRACE_ISA: caps the instruction set at "baseline", "avx2" or "avx512". Call it before loading
// a model, because weights that are already packed keep their instruction set.
TF_CAPI_EXPORT void TR_SetIsa(const char* limit, TF_Status* status);
// The instruction set in use.
TF_CAPI_EXPORT const char* TR_Isa(void);

// TAILRACE_CHECK_SHAPES: whether TF_SessionRun refuses a feed that contradicts its declared shape,
// or only warns. TR_ModelRun always refuses.
TF_CAPI_EXPORT void TR_SetCheckShapes(bool enable);

// TAILRACE_ALLOW_FILE_ACCESS: whether a loaded model's ops may touch any file. By default they read
// only in the model's folder or under a path that the run was fed, and write only under the latter.
TF_CAPI_EXPORT void TR_SetAllowFileAccess(bool allow);

// TAILRACE_OP_LIBRARIES: loads each of a colon-separated list, and stops at the first that fails.
TF_CAPI_EXPORT void TR_LoadOpLibraries(const char* paths, TF_Status* status);

#ifdef __cplusplus
}
#endif

#endif
