#pragma once

#define TF_PREDICT_TRUE(x) (__builtin_expect(!!(x), 1))
#define TF_PREDICT_FALSE(x) (__builtin_expect(!!(x), 0))
#define TF_ATTRIBUTE_UNUSED __attribute__((unused))
#define TF_ATTRIBUTE_ALWAYS_INLINE __attribute__((always_inline))
#define TF_MUST_USE_RESULT
#define TF_GUARDED_BY(mutex)
#define TF_DISALLOW_COPY_AND_ASSIGN(Type) \
  Type(const Type&) = delete;             \
  void operator=(const Type&) = delete

// For code that runs rarely: one small copy of it keeps an op quick to compile.
#define TR_OP_COLD __attribute__((cold, noinline))
