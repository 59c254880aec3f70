// Numerics checks and tfdbg v2 dumps. Both watch every thread of the process: eager ops, sessions
// and loaded models. docs/debugging.md describes them.
#ifndef TAILRACE_DEBUG_H_
#define TAILRACE_DEBUG_H_

#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// From now on, the op that first makes an Inf or NaN fails with INVALID_ARGUMENT. A second call
// replaces the settings.
//   ignore: null, or an RE2 pattern. An op whose type, node name or variable name contains a match
//     may make Inf and NaN, and later ops may pass them on.
//   nan_only: allows Inf everywhere.
//   The limits are on the frames in a message and the length of their paths. Negative means none.
TF_CAPI_EXPORT void TR_EnableCheckNumerics(const char* ignore, unsigned char nan_only,
                                           int stack_height_limit, int path_length_limit,
                                           TF_Status* status);
// Safe to call at any time.
TF_CAPI_EXPORT void TR_DisableCheckNumerics(void);

// Starts a run in the folder `dump_root`, which is made if need be. While one is in progress, the
// same folder changes nothing, another one starts a new run, and another mode or ring size is
// INVALID_ARGUMENT. A mode that TensorFlow names but does not offer is UNIMPLEMENTED.
//   tensor_debug_mode: "NO_TENSOR", "CURT_HEALTH", "CONCISE_HEALTH", "FULL_HEALTH", "SHAPE" or
//     "FULL_TENSOR".
//   circular_buffer_size: between flushes only this many of the latest executions, and of the
//     latest traces, are kept. 0 or less keeps all.
//   op_regex: null, or an RE2 pattern. Tensors are recorded only if it matches the start of the
//     op's type.
//   dtypes: null, or the only dtypes to record.
//   run_id: null for a random one.
//   max_bytes: the run's size cap, or 0 for none.
TF_CAPI_EXPORT void TR_EnableDumpDebugInfo(const char* dump_root, const char* tensor_debug_mode,
                                           int64_t circular_buffer_size, const char* op_regex,
                                           const TF_DataType* dtypes, int num_dtypes,
                                           const char* run_id, int64_t max_bytes,
                                           TF_Status* status);
// Writes out source files, stack frames and graphs and, if asked, executions and traces too.
TF_CAPI_EXPORT void TR_FlushDumpDebugInfo(unsigned char include_executions);
// Flushes and ends the run, as the process's exit does. Safe to call at any time.
TF_CAPI_EXPORT void TR_DisableDumpDebugInfo(void);

// A language binding tells both tools where the program is. The provider is called on the thread
// that called into the library, while no lock is held, and adds its frames outermost first. It must
// not run ops. Null removes it.
typedef struct TR_Stack TR_Stack;
typedef void (*TR_StackProvider)(TR_Stack* stack, void* user_data);
TF_CAPI_EXPORT void TR_SetStackProvider(TR_StackProvider provider, void* user_data);
// Copies the strings, which are UTF-8. `file` need not exist; if it does, dumps hold its text.
TF_CAPI_EXPORT void TR_StackAddFrame(TR_Stack* stack, const char* file, int line,
                                     const char* function);

#ifdef __cplusplus
}
#endif

#endif  // TAILRACE_DEBUG_H_
