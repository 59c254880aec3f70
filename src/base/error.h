// The one exception type. A throw costs microseconds, so it is never routine control flow.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace tailrace {

// The values of TF_Code.
enum class Code {
  kOk = 0,
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

class Error : public std::exception {
 public:
  Error(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  Code code() const { return code_; }
  const std::string& message() const { return message_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Puts "context: " before the message.
  void AddContext(std::string_view context);

  // Names the failing node, unless an inner node (of a loop body, say) is named already.
  void Blame(std::string_view node);

 private:
  Code code_;
  bool blamed_ = false;
  std::string message_;
};

// The exception being handled, as an Error. Call it inside a catch block.
Error CurrentError();

[[noreturn, gnu::cold]] void Throw(Code code, std::string message);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Code code, std::string_view pattern,
                                                 const Args&... args) {
  Throw(code, Format(pattern, args...));
}

// Writes one line to stderr.
void Warn(std::string_view message);

}  // namespace tailrace

// Fails with `code` unless the condition holds. The message's arguments are evaluated only then.
#define TR_CHECK(condition, code, ...)                       \
  do {                                                       \
    if (!(condition)) [[unlikely]]                           \
      ::tailrace::Fail(::tailrace::Code::code, __VA_ARGS__); \
  } while (false)

#define TR_REQUIRE(condition, ...) TR_CHECK(condition, kInvalidArgument, __VA_ARGS__)
