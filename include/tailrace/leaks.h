// Finding objects that were never deleted, or were deleted twice.
#ifndef TAILRACE_LEAKS_H_
#define TAILRACE_LEAKS_H_

#include <stdint.h>

#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

// Does what TAILRACE_CHECK_LEAKS=1 does, for the objects made from now on: those that are alive at
// exit are listed on stderr, and a second delete is reported and ignored. Switching it off forgets
// them.
TF_CAPI_EXPORT void TR_SetCheckLeaks(unsigned char enabled);

// Lists on stderr, as at exit, the checked objects that are alive now. Returns their number.
TF_CAPI_EXPORT int64_t TR_ReportLeaks(void);

// How many tensors, tensor handles, graphs, functions, sessions, models and eager contexts the
// process has been given and has not deleted. It works whether or not checking is on.
TF_CAPI_EXPORT int64_t TR_LiveHandleCount(void);

#ifdef __cplusplus
}
#endif

#endif
