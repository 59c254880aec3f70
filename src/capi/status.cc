// Statuses, and the version.
#include <new>

#include "base/version.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "tensorflow/c/c_api.h"

namespace tailrace::capi {

void SetCurrentError(TF_Status* status) noexcept {
  if (!status) return;
  try {
    const Error error = CurrentError();
    status->code = static_cast<TF_Code>(error.code());
    status->message = error.message();
  } catch (...) {
    status->code = TF_RESOURCE_EXHAUSTED;
    status->message.clear();
  }
}

void FailNull(const char* what) { Fail(Code::kInvalidArgument, "{} is null", what); }

void FailBadArray(const char* what, int64_t count) {
  TR_REQUIRE(count >= 0, "the length of {} is negative: {}", what, count);
  Fail(Code::kInvalidArgument, "{} is null, but its length is {}", what, count);
}

}  // namespace tailrace::capi

const char* TF_Version() { return tailrace::Version(); }

TF_Status* TF_NewStatus() {
  return tailrace::capi::HandOut({"TF_Status"}, new (std::nothrow) TF_Status, __func__);
}

void TF_DeleteStatus(TF_Status* status) {
  tailrace::capi::TakeBack({"TF_Status"}, status, __func__);
}

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  if (!status) return;
  tailrace::capi::Guard(status, [&] {
    status->message = message ? message : "";
    status->code = code;
  });
}

TF_Code TF_GetCode(const TF_Status* status) { return status ? status->code : TF_INVALID_ARGUMENT; }

const char* TF_Message(const TF_Status* status) {
  if (!status) return "the status is null";
  return status->code == TF_OK ? "" : status->message.c_str();
}
