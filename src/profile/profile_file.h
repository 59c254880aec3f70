// One run's file, which a thread keeps up to date, so that a process that is killed leaves one.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "profile/recording.h"

namespace tailrace::profile {

class ProfileFile {
 public:
  // Gives what has been recorded, or nothing if that has not changed.
  using Source = std::function<std::optional<Snapshot>()>;

  // Makes a new run's folder under `logdir`, and writes `first` there.
  ProfileFile(const std::string& logdir, const Snapshot& first, Source source);
  ~ProfileFile() { StopUpdating(); }

  // Both wait for the thread, and so for the source.
  void Finish(const Snapshot& last);
  void Discard();

 private:
  void Write(const Snapshot& snapshot) const;
  void KeepUpdating();
  void StopUpdating();

  const std::string host_name_;
  const std::string folder_;
  const std::string path_;
  const Source source_;

  std::mutex mutex_;
  std::condition_variable stop_requested_;
  bool is_stopping_ = false;
  std::thread updater_;
};

}  // namespace tailrace::profile
