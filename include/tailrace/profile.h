// The profiler. It watches every thread of the process: eager ops, sessions and loaded models.
// docs/profiling.md describes it.
#ifndef TAILRACE_PROFILE_H_
#define TAILRACE_PROFILE_H_

#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

// Starts a run under the folder `logdir`, which is made if need be. ALREADY_EXISTS while one is in
// progress, unless TAILRACE_PROFILE_DIR started that one.
TF_CAPI_EXPORT void TR_StartProfile(const char* logdir, TF_Status* status);
// Writes the run's file a last time, as the process's exit does, or removes it if `save` is 0.
// UNAVAILABLE if no run was started.
TF_CAPI_EXPORT void TR_StopProfile(unsigned char save, TF_Status* status);

// A named span on the timeline. With a `step_num` of 0 or more, it is one of the report's steps.
// Null while nothing is being profiled. End it on the thread that began it; ending null is allowed.
typedef struct TR_Trace TR_Trace;
TF_CAPI_EXPORT TR_Trace* TR_BeginTrace(const char* name, int64_t step_num);
TF_CAPI_EXPORT void TR_EndTrace(TR_Trace* trace);

#ifdef __cplusplus
}
#endif

#endif  // TAILRACE_PROFILE_H_
