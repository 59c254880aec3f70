#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/function_ref.h"
#include "base/mutex.h"
#include "tensor/tensor.h"

namespace tailrace {

// A mutable tensor, behind both resource handles and TF1 reference edges. It is copy-on-write:
// a value that was read never changes.
class Variable final : public Object {
 public:
  static constexpr std::string_view kKind = "variable";

  Variable(std::string name, DType dtype) : name_(std::move(name)), dtype_(dtype) {}

  std::string_view kind() const override { return kKind; }
  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }

  // Changes with every write. Plans that took the value as a constant compare it.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }

  // The value, or an unallocated tensor before the first assignment.
  Tensor Peek(uint64_t* version = nullptr) const;
  // Fails with FAILED_PRECONDITION before the first assignment.
  Tensor Read() const;

  // Copies the elements if someone else could still write to them. Fails on another dtype.
  void Assign(Tensor value);
  // Calls `change` on an exclusive tensor, under the variable's lock.
  void Update(FunctionRef<void(Tensor& value)> change);
  // Makes it uninitialised again.
  void Reset();

 private:
  void RequireInitialised() const;

  const std::string name_;
  const DType dtype_;
  mutable Mutex mutex_;
  Tensor value_;
  std::atomic<uint64_t> version_{0};
};

}  // namespace tailrace
