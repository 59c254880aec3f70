// LOG writes to stderr. LOG(FATAL) and a failed CHECK fail the op's call, and the process goes on.
#pragma once

#include <cstdio>

#include "tensorflow/core/platform/status.h"

namespace tailrace_op {

// Its `&` binds more loosely than `<<`, so it gets the finished text.
struct Log {
  void operator&(const Text& text) const { std::fprintf(stderr, "%s\n", text.str().c_str()); }
};
struct Fatal {
  [[noreturn]] void operator&(const Text& text) const { Throw(absl::InternalError(text.str())); }
};

}  // namespace tailrace_op

#define TR_LOG_INFO ::tailrace_op::Log() & ::tailrace_op::Text() << "I "
#define TR_LOG_WARNING ::tailrace_op::Log() & ::tailrace_op::Text() << "W "
#define TR_LOG_ERROR ::tailrace_op::Log() & ::tailrace_op::Text() << "E "
#define TR_LOG_FATAL ::tailrace_op::Fatal() & ::tailrace_op::Text()
#define LOG(severity) TR_LOG_##severity << __FILE__ ":" << __LINE__ << "] "
#define VLOG_IS_ON(level) false
#define VLOG(level) true ? (void)0 : LOG(INFO)

#define CHECK(condition) \
  TF_PREDICT_TRUE(condition) ? (void)0 : LOG(FATAL) << "Check failed: " #condition " "
#define DCHECK(condition) CHECK(true || (condition))
#define CHECK_EQ(a, b) CHECK((a) == (b))
#define DCHECK_EQ(a, b) DCHECK((a) == (b))
#define CHECK_NE(a, b) CHECK((a) != (b))
#define DCHECK_NE(a, b) DCHECK((a) != (b))
#define CHECK_LT(a, b) CHECK((a) < (b))
#define DCHECK_LT(a, b) DCHECK((a) < (b))
#define CHECK_LE(a, b) CHECK((a) <= (b))
#define DCHECK_LE(a, b) DCHECK((a) <= (b))
#define CHECK_GT(a, b) CHECK((a) > (b))
#define DCHECK_GT(a, b) DCHECK((a) > (b))
#define CHECK_GE(a, b) CHECK((a) >= (b))
#define DCHECK_GE(a, b) DCHECK((a) >= (b))
