#pragma once

#include <cstdint>

namespace tailrace {

// Flushes denormal numbers to zero within a scope, as TensorFlow's kernels do.
class ScopedFlushDenormals {
 public:
  ScopedFlushDenormals() : saved_(Read()) {
    if ((saved_ & kFlushBits) != kFlushBits) Write(saved_ | kFlushBits);
  }
  ~ScopedFlushDenormals() {
    if ((saved_ & kFlushBits) != kFlushBits) Write(saved_);
  }
  ScopedFlushDenormals(const ScopedFlushDenormals&) = delete;
  ScopedFlushDenormals& operator=(const ScopedFlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint32_t kFlushBits = 0x8040;  // MXCSR's FTZ and DAZ.
  static uint32_t Read() { return __builtin_ia32_stmxcsr(); }
  static void Write(uint32_t mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint32_t kFlushBits = 1 << 24;  // FPCR's FZ.
  static uint32_t Read() { return __builtin_aarch64_get_fpcr(); }
  static void Write(uint32_t mode) { __builtin_aarch64_set_fpcr(mode); }
#else
#error "Tailrace supports x86-64 and AArch64"
#endif

  uint32_t saved_;
};

}  // namespace tailrace
