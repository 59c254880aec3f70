#include "op/variable.h"

namespace tailrace {

Tensor Variable::Peek(uint64_t* version) const {
  const Lock lock(mutex_);
  if (version) *version = version_;
  return value_;
}

Tensor Variable::Read() const {
  const Lock lock(mutex_);
  RequireInitialised();
  return value_;
}

void Variable::Assign(Tensor value) {
  TR_REQUIRE(value.dtype() == dtype_, "the variable {} holds {}, and cannot be assigned {}",
             Quote(name_), dtype_, value);
  // A shared buffer may be a caller's input tensor, which the caller will fill again.
  const bool is_immutable = value.buffer() && value.buffer()->kind() == Buffer::Kind::kImmutable;
  if (!is_immutable && !value.is_exclusive()) value = value.Clone();
  const Lock lock(mutex_);
  std::swap(value_, value);
  ++version_;
}

void Variable::Update(FunctionRef<void(Tensor&)> change) {
  const Lock lock(mutex_);
  RequireInitialised();
  if (!value_.is_exclusive()) value_ = value_.Clone();
  ++version_;
  change(value_);
}

void Variable::Reset() {
  Tensor old;
  const Lock lock(mutex_);
  std::swap(value_, old);
  ++version_;
}

void Variable::RequireInitialised() const {
  TR_CHECK(value_.is_allocated(), kFailedPrecondition,
           "the variable {} has no value: it was never initialised or restored, or was destroyed",
           Quote(name_));
}

}  // namespace tailrace
