// Objects pass to the caller through HandOut, and come back through TakeBack. That keeps the
// live-handle count, and lets TAILRACE_CHECK_LEAKS see them.
#pragma once

#include <atomic>
#include <type_traits>

#include "base/memory.h"
#include "base/per_thread.h"
#include "base/ref.h"

namespace tailrace {
class Tensor;
}

namespace tailrace::capi {

struct ObjectKind {
  const char* name;
  // Whether TR_LiveHandleCount includes it.
  bool is_handle = false;
};

inline constexpr ObjectKind kTensorKind{"TF_Tensor", true};
inline constexpr ObjectKind kTensorHandleKind{"TFE_TensorHandle", true};
inline constexpr ObjectKind kGraphKind{"TF_Graph", true};
inline constexpr ObjectKind kFunctionKind{"TF_Function", true};
inline constexpr ObjectKind kSessionKind{"TF_Session", true};
inline constexpr ObjectKind kModelKind{"TR_Model", true};
inline constexpr ObjectKind kContextKind{"TFE_Context", true};

namespace ownership {

template <class T>
concept Counted = requires(T& object) {
  object.Release();
};

[[gnu::visibility("hidden")]] extern std::atomic<bool> is_checking;

// One thread's share of the handle count, so that counting needs no locked instruction. When the
// thread ends, its count stays and the next new thread carries on from it.
struct alignas(64) HandleCounter {
  std::atomic<int64_t> count{0};
  std::atomic<bool> is_taken{true};
  HandleCounter* next = nullptr;
};

[[gnu::cold]] void CountWithoutCounter(int change) noexcept;
inline void CountHandles(int change) noexcept {
  HandleCounter* counter = PerThread<HandleCounter*>();
  if (!counter) return CountWithoutCounter(change);
  counter->count.store(counter->count.load(std::memory_order_relaxed) + change,
                       std::memory_order_relaxed);
}

[[gnu::cold]] void Record(ObjectKind kind, const void* object, const char* call,
                          const Tensor* value) noexcept;
// Reports a second delete, and returns false for it.
[[gnu::cold]] bool RecordDelete(const void* object, const char* call) noexcept;
// Delays freeing a destroyed object's memory, so that a new object does not take its address and
// make a second delete look like a first.
[[gnu::cold]] void Quarantine(void* memory, void (*free)(void*)) noexcept;

template <class T>
[[gnu::cold]] bool CheckedDelete(T* object, const char* call) {
  if (!RecordDelete(object, call)) return false;
  if constexpr (Counted<T>) {
    if (!object->is_unique()) return object->Release(), true;
  }
  object->~T();
  Quarantine(object, [](void* memory) {
    std::is_base_of_v<Pooled, T> ? FreeBlock(memory, sizeof(T)) : ::operator delete(memory);
  });
  return true;
}

}  // namespace ownership

inline bool IsCheckingLeaks() { return ownership::is_checking.load(std::memory_order_relaxed); }

// `call` is the C function's name. `value` is the tensor that the object holds, if it holds one.
template <class T>
T* HandOut(ObjectKind kind, T* object, const char* call, const Tensor* value = nullptr) noexcept {
  if (!object) return nullptr;
  if (kind.is_handle) ownership::CountHandles(1);
  if (IsCheckingLeaks()) [[unlikely]] {
    ownership::Record(kind, object, call, value);
  }
  return object;
}

// Deletes the object, or releases the caller's reference to it. It may be null.
template <class T>
void TakeBack(ObjectKind kind, T* object, const char* call) noexcept {
  if (!object) return;
  if (IsCheckingLeaks()) [[unlikely]] {
    if (!ownership::CheckedDelete(object, call)) return;
  } else if constexpr (ownership::Counted<T>) {
    object->Release();
  } else {
    delete object;
  }
  if (kind.is_handle) ownership::CountHandles(-1);
}

// For a delete function that uses the object before TakeBack. False unless checking is on.
bool WasDeleted(const void* object) noexcept;

}  // namespace tailrace::capi
