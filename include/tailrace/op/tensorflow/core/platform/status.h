// Status and errors::*, in TensorFlow's old spellings and Abseil's.
#pragma once

#include <string>
#include <string_view>

#include "tensorflow/core/lib/strings/strcat.h"

#define TR_FOR_EACH_ERROR(X)                    \
  X(Cancelled, CANCELLED, 1)                    \
  X(Unknown, UNKNOWN, 2)                        \
  X(InvalidArgument, INVALID_ARGUMENT, 3)       \
  X(DeadlineExceeded, DEADLINE_EXCEEDED, 4)     \
  X(NotFound, NOT_FOUND, 5)                     \
  X(AlreadyExists, ALREADY_EXISTS, 6)           \
  X(PermissionDenied, PERMISSION_DENIED, 7)     \
  X(ResourceExhausted, RESOURCE_EXHAUSTED, 8)   \
  X(FailedPrecondition, FAILED_PRECONDITION, 9) \
  X(Aborted, ABORTED, 10)                       \
  X(OutOfRange, OUT_OF_RANGE, 11)               \
  X(Unimplemented, UNIMPLEMENTED, 12)           \
  X(Internal, INTERNAL, 13)                     \
  X(Unavailable, UNAVAILABLE, 14)               \
  X(DataLoss, DATA_LOSS, 15)                    \
  X(Unauthenticated, UNAUTHENTICATED, 16)

namespace absl {

#define TR_DEFINE_CODE(Name, NAME, value) k##Name = value,
enum class StatusCode { kOk = 0, TR_FOR_EACH_ERROR(TR_DEFINE_CODE) };
#undef TR_DEFINE_CODE

class Status {
 public:
  Status() = default;
  TR_OP_COLD Status(StatusCode code, std::string_view message)
      : error_(code == StatusCode::kOk ? nullptr : new Error{code, std::string(message)}) {}
  Status(const Status& other) : error_(other.error_ ? other.CopyError() : nullptr) {}
  Status(Status&& other) noexcept : error_(other.error_) { other.error_ = nullptr; }
  Status& operator=(Status other) {
    std::swap(error_, other.error_);
    return *this;
  }
  ~Status() {
    if (error_) DeleteError();
  }
  static Status OK() { return {}; }

  bool ok() const { return !error_; }
  StatusCode code() const { return error_ ? error_->code : StatusCode::kOk; }
  std::string_view message() const { return error_ ? error_->message.c_str() : ""; }
  std::string error_message() const { return std::string(message()); }
  std::string ToString() const {
#define TR_CODE_NAME(Name, NAME, value) #NAME ": ",
    static constexpr const char* kNames[] = {"OK", TR_FOR_EACH_ERROR(TR_CODE_NAME)};
#undef TR_CODE_NAME
    return kNames[static_cast<int>(code())] + error_message();
  }
  void Update(const Status& other) {
    if (ok()) *this = other;
  }
  void IgnoreError() const {}

  bool operator==(const Status& other) const {
    return code() == other.code() && message() == other.message();
  }
  bool operator!=(const Status& other) const { return !(*this == other); }
  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const Status& status) {
    return out << status.ToString();
  }

 private:
  struct Error {
    StatusCode code;
    std::string message;
  };

  TR_OP_COLD Error* CopyError() const { return new Error(*error_); }
  TR_OP_COLD void DeleteError() { delete error_; }

  Error* error_ = nullptr;
};

inline Status OkStatus() { return {}; }

#define TR_DEFINE_ERROR(Name, NAME, value)                                                       \
  inline Status Name##Error(std::string_view message) { return {StatusCode::k##Name, message}; } \
  inline bool Is##Name(const Status& status) { return status.code() == StatusCode::k##Name; }
TR_FOR_EACH_ERROR(TR_DEFINE_ERROR)
#undef TR_DEFINE_ERROR

#if !__has_include(<absl/base/config.h>)
using string_view = std::string_view;
using tensorflow::strings::StrAppend;
using tensorflow::strings::StrCat;
#endif

}  // namespace absl

namespace tensorflow {

using absl::OkStatus;
using absl::Status;

namespace error {

using Code = absl::StatusCode;
inline constexpr Code OK = Code::kOk;
#define TR_DEFINE_CODE(Name, NAME, value) inline constexpr Code NAME = Code::k##Name;
TR_FOR_EACH_ERROR(TR_DEFINE_CODE)
#undef TR_DEFINE_CODE

}  // namespace error

namespace errors {

#define TR_DEFINE_ERROR(Name, NAME, value)           \
  template <class... Parts>                          \
  TR_OP_COLD Status Name(const Parts&... parts) {    \
    return {error::NAME, strings::StrCat(parts...)}; \
  }                                                  \
  using absl::Is##Name;
TR_FOR_EACH_ERROR(TR_DEFINE_ERROR)
#undef TR_DEFINE_ERROR

}  // namespace errors
}  // namespace tensorflow

namespace tsl {
using absl::OkStatus;
using absl::Status;
namespace errors = tensorflow::errors;
}  // namespace tsl

namespace tailrace_op {

// Where TensorFlow aborts the process, these headers throw a Status, which fails the call.
[[noreturn]] TR_OP_COLD inline void Throw(const absl::Status& status) { throw status; }

[[noreturn]] TR_OP_COLD inline void ThrowBadIndex(const char* what, long index, long count) {
  Throw(tensorflow::errors::InvalidArgument("there is no ", what, " ", index, " of ", count));
}

inline long CheckedIndex(const char* what, long index, long count) {
  if (index < 0 || index >= count) ThrowBadIndex(what, index, count);
  return index;
}

// Call it inside a catch block.
TR_OP_COLD inline absl::Status CurrentStatus() {
  try {
    throw;
  } catch (const absl::Status& status) {
    return status;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  } catch (...) {
    return absl::UnknownError("an exception of unknown type was thrown");
  }
}

}  // namespace tailrace_op

#define TF_RETURN_IF_ERROR(...)                              \
  do {                                                       \
    ::absl::Status tr_status = (__VA_ARGS__);                \
    if (TF_PREDICT_FALSE(!tr_status.ok())) return tr_status; \
  } while (false)

#define TF_CHECK_OK(...)                                  \
  do {                                                    \
    const ::absl::Status tr_status = (__VA_ARGS__);       \
    if (!tr_status.ok()) ::tailrace_op::Throw(tr_status); \
  } while (false)
