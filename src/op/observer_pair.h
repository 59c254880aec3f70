#pragma once

#include <memory>

#include "op/observer.h"

namespace tailrace {

// Stands for two observers, which must outlive it. The inner one is closest to the op.
std::unique_ptr<Observer> PairObservers(Observer& outer, Observer& inner);

}  // namespace tailrace
