#include "op/environment.h"

#include "op/interruption.h"

namespace tailrace {

void Cancellation::Check() const {
  Interruption::PollCurrent();
  TR_CHECK(!closed || !closed->load(std::memory_order_relaxed), kCancelled,
           "the run was cancelled because its session was closed");
  TR_CHECK(deadline == Clock::time_point::max() || Clock::now() < deadline, kDeadlineExceeded,
           "the run timed out");
}

}  // namespace tailrace
