#include "op/interruption.h"

#include <utility>

namespace tailrace {
namespace {

thread_local Interruption* current = nullptr;

}  // namespace

Interruption::Interruption() : outer_(std::exchange(current, this)) {}

Interruption::~Interruption() { current = outer_; }

void Interruption::PollCurrent() {
  if (current) current->Poll();
}

}  // namespace tailrace
