#include "eager/context.h"

#include "plan/routine_cache.h"

namespace tailrace {

void EagerContext::RemoveFunction(std::string_view name) {
  TR_CHECK(library_->Remove(name), kNotFound, "the function {} is not defined", Quote(name));
  // Any plan may have inlined it.
  const Lock lock(mutex_);
  routines_.reset();
}

std::shared_ptr<FunctionSource> EagerContext::routines() {
  const Lock lock(mutex_);
  if (!routines_) routines_ = std::make_shared<RoutineCache>(library_, resources_);
  return routines_;
}

}  // namespace tailrace
