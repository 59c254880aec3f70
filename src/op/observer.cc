#include "op/observer.h"

#include <atomic>

namespace tailrace {
namespace {

std::atomic<Observer*> active_observer{nullptr};

}  // namespace

Observer* ActiveObserver() { return active_observer.load(std::memory_order_acquire); }

void SetActiveObserver(Observer* observer) { active_observer.store(observer); }

}  // namespace tailrace
