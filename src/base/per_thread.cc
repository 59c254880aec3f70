#include "base/per_thread.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace tailrace {

const void* const internal::main_thread =
    syscall(SYS_gettid) == getpid() ? __builtin_thread_pointer() : nullptr;

}  // namespace tailrace
