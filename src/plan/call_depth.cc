#include "plan/call_depth.h"

#include <pthread.h>

#include <cstring>
#include <exception>

#include "base/denormals.h"
#include "base/error.h"
#include "base/parallel.h"

namespace tailrace {
namespace {

// The host's stack may be as small as a JVM thread's.
constexpr int kCallsOnHostStack = 24;
constexpr int kCallsPerStack = 2048;
// Several times what a call takes, even under a sanitizer. Untouched pages cost nothing.
constexpr size_t kStackBytes = size_t{kCallsPerStack} * (16 << 10);

struct DeepCall {
  FunctionRef<void()> call;
  int threads;
  std::exception_ptr failure;
};

void* RunDeepCall(void* argument) {
  auto& deep = *static_cast<DeepCall*>(argument);
  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(deep.threads);
  try {
    deep.call();
  } catch (...) {
    deep.failure = std::current_exception();
  }
  return nullptr;
}

}  // namespace

void RunAtDepth(int depth, FunctionRef<void()> call) {
  TR_CHECK(depth <= kMaxCallDepth, kResourceExhausted,
           "function calls are nested over {} deep: is the recursion endless?", kMaxCallDepth);
  if (depth % kCallsPerStack != kCallsOnHostStack) return call();

  DeepCall deep{call, ThreadCount(), nullptr};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread;
  const int status = pthread_create(&thread, &attributes, RunDeepCall, &deep);
  pthread_attr_destroy(&attributes);
  TR_CHECK(status == 0, kResourceExhausted, "there is no stack for a call {} deep: {}", depth,
           std::strerror(status));
  pthread_join(thread, nullptr);
  if (deep.failure) std::rethrow_exception(deep.failure);
}

}  // namespace tailrace
