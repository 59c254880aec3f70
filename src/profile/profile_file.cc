#include "profile/profile_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "profile/xplane_format.h"
#include "profile/xplane_writer.h"

namespace tailrace::profile {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

// Pauses double from the first to the usual one. They are longer if writing would otherwise take
// more than its share of one core.
constexpr nanoseconds kFirstPause = 50ms;
constexpr nanoseconds kUsualPause = 1s;
constexpr int kPausePerWork = 200;

nanoseconds ThreadCpuTime() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

std::string MakeRunFolder(const std::string& logdir) {
  const std::string runs = JoinPath(logdir, "plugins/profile");
  MakeDirectories(runs);
  const std::time_t now = std::time(nullptr);
  std::tm local = {};
  char name[32] = {};
  std::strftime(name, sizeof(name), "%Y_%m_%d_%H_%M_%S", localtime_r(&now, &local));
  // Other runs may start here in the same second.
  std::string folder = JoinPath(runs, name);
  for (int attempt = 2; mkdir(folder.c_str(), 0777) != 0; ++attempt) {
    if (errno != EEXIST) FailWithErrno("make the folder", folder);
    folder = JoinPath(runs, Format("{}_{:03}", name, attempt));
  }
  return folder;
}

}  // namespace

ProfileFile::ProfileFile(const std::string& logdir, const Snapshot& first, Source source)
    : host_name_(HostName()),
      folder_(MakeRunFolder(logdir)),
      path_(JoinPath(folder_, Format("{}{}", host_name_, xplane::kFileSuffix))),
      source_(std::move(source)) {
  Write(first);
  try {
    const ScopedBlockSignals blocked;
    updater_ = std::thread(&ProfileFile::KeepUpdating, this);
  } catch (const std::exception& error) {
    Warn(Format("{} will be written only at the end: {}", Quote(path_), error.what()));
  }
}

void ProfileFile::Finish(const Snapshot& last) {
  StopUpdating();
  Write(last);
}

void ProfileFile::Discard() {
  StopUpdating();
  unlink(path_.c_str());
  rmdir(folder_.c_str());
}

void ProfileFile::Write(const Snapshot& snapshot) const {
  const std::string bytes = EncodeXSpace(snapshot, host_name_);
  if (!FitsFileSizeLimit(static_cast<int64_t>(bytes.size()))) {
    errno = EFBIG;
    FailWithErrno("write", path_);
  }
  WriteFile(path_, bytes);
}

void ProfileFile::KeepUpdating() {
  pthread_setname_np(pthread_self(), "tailrace-prof");
  bool has_warned = false;
  std::unique_lock lock(mutex_);
  for (nanoseconds pause = kFirstPause;
       !stop_requested_.wait_for(lock, pause, [&] { return is_stopping_; });) {
    const nanoseconds before = ThreadCpuTime();
    try {
      if (const std::optional<Snapshot> snapshot = source_()) Write(*snapshot);
    } catch (...) {
      if (!std::exchange(has_warned, true))
        Warn(Format("the profile is not up to date: {}", CurrentError().message()));
    }
    pause = std::max(std::min(2 * pause, kUsualPause), kPausePerWork * (ThreadCpuTime() - before));
  }
}

void ProfileFile::StopUpdating() {
  if (!updater_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stop_requested_.notify_one();
  updater_.join();
}

}  // namespace tailrace::profile
