// Thread-local state for paths where nanoseconds count.
#pragma once

#include <type_traits>

namespace tailrace {

namespace internal {
// The main thread's thread pointer, which no other thread ever takes over. Null if another thread
// loaded the library.
[[gnu::visibility("hidden")]] extern const void* const main_thread;
}  // namespace internal

// The calling thread's T, which starts as zeros. In a shared library each use of a thread_local is
// a call into the dynamic linker, and the TLS models that avoid it can make dlopen fail. So the
// main thread's T is an ordinary global.
template <class T>
[[gnu::always_inline]] inline T& PerThread() {
  // State that is never destroyed is still there for calls made while the thread exits.
  static_assert(std::is_trivially_destructible_v<T>);
  static constinit T of_main_thread{};
  static constinit thread_local T of_other_thread{};
  const bool is_main = __builtin_thread_pointer() == internal::main_thread;
  return __builtin_expect(is_main, true) ? of_main_thread : of_other_thread;
}

}  // namespace tailrace
