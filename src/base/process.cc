#include "base/process.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/format.h"

namespace tailrace {

std::string HostName() {
  char name[256] = {};
  return gethostname(name, sizeof(name) - 1) == 0 ? EscapeForTerminal(name) : "localhost";
}

bool FitsFileSizeLimit(int64_t size) {
  rlimit limit;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || static_cast<rlim_t>(size) <= limit.rlim_cur;
}

ScopedBlockSignals::ScopedBlockSignals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved_);
}

ScopedBlockSignals::~ScopedBlockSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

}  // namespace tailrace
