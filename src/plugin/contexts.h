// What a library's functions are given.
#pragma once

#include <atomic>
#include <string_view>

#include "base/arithmetic.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "capi/tensor.h"
#include "op/schema.h"

namespace tailrace::plugin {

// The first failure that a library reports, from any of its threads.
class Failure {
 public:
  void Record(const TF_Status* status) noexcept {
    if (!status || status->code == TF_OK || is_set_.exchange(true)) return;
    TF_SetStatus(&status_, status->code, status->message.c_str());
  }
  void Raise() const {
    if (status_.code != TF_OK) Throw(static_cast<Code>(status_.code), status_.message);
  }

 private:
  std::atomic<bool> is_set_ = false;
  TF_Status status_;
};

// A handle that shares the elements, and that the library may keep.
inline TF_Tensor* Lend(const Tensor& value) {
  auto* tensor = new TF_Tensor{{},
                               value.is_transient() ? value.Clone() : value,
                               value.byte_size(),
                               TF_Tensor::Origin::kAdopted};
  return capi::HandOut(capi::kTensorKind, tensor, "a custom op", &tensor->tensor);
}

inline int CheckedIndex(int index, int count, const char* what) {
  TR_CHECK(InRange(index, count), kOutOfRange, "there is no {} {}: the op has {}", what, index,
           count);
  return index;
}

}  // namespace tailrace::plugin

struct TF_OpKernelConstruction {
  const tailrace::OpSchema& schema;
  const tailrace::Attrs& attrs;
  std::string_view node_name;
  tailrace::plugin::Failure failure;
};

struct TF_ShapeInferenceContext {
  tailrace::ShapeContext& shapes;
  TF_OpKernelConstruction construction;
};
