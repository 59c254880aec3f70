// What every entry point needs: no exception leaves it, and no null argument is followed.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/error.h"
#include "tensorflow/c/tf_status.h"

struct TSL_Status {
  TF_Code code = TF_OK;
  // Stale while the code is TF_OK.
  std::string message;
};

namespace tailrace::capi {

inline void SetOk(TF_Status* status) {
  if (status) status->code = TF_OK;
}
// Call it inside a catch block.
[[gnu::cold]] void SetCurrentError(TF_Status* status) noexcept;

// Runs `body` and sets the status, which may be null. A failure returns zero or null.
template <class Body>
auto Guard(TF_Status* status, const Body& body) noexcept -> decltype(body()) {
  try {
    SetOk(status);
    return body();
  } catch (...) {
    SetCurrentError(status);
    if constexpr (!std::is_void_v<decltype(body())>) return {};
  }
}

// A failure returns `fallback`.
template <class Result, class Body>
Result Guard(TF_Status* status, Result fallback, const Body& body) noexcept {
  Guard(status, [&] { fallback = body(); });
  return fallback;
}

// The first failure among calls that have no status, kept for a later call that has one.
class DeferredError {
 public:
  template <class Body>
  void Guard(const Body& body) noexcept {
    try {
      body();
    } catch (...) {
      if (status_.code == TF_OK) SetCurrentError(&status_);
    }
  }
  void Raise() const {
    if (status_.code != TF_OK) Throw(static_cast<Code>(status_.code), status_.message);
  }
  void Clear() { status_.code = TF_OK; }

 private:
  TF_Status status_;
};

// `what` names the argument in the messages of the functions below.
[[noreturn, gnu::cold]] void FailNull(const char* what);
[[noreturn, gnu::cold]] void FailBadArray(const char* what, int64_t count);

template <class T>
T& Deref(T* pointer, const char* what) {
  if (!pointer) FailNull(what);
  return *pointer;
}

// An empty array may be null.
template <class T>
std::span<T> Array(T* items, int64_t count, const char* what) {
  if (count < 0 || (count > 0 && !items)) FailBadArray(what, count);
  return {items, static_cast<size_t>(count)};
}

inline std::string_view Text(const char* text, const char* what) { return &Deref(text, what); }

inline std::string_view Bytes(const void* data, size_t length, const char* what) {
  const auto bytes = Array(static_cast<const char*>(data), static_cast<int64_t>(length), what);
  return {bytes.data(), bytes.size()};
}

}  // namespace tailrace::capi
