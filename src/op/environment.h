// What a run offers its kernels beyond their inputs.
#pragma once

#include <atomic>
#include <chrono>
#include <span>
#include <vector>

#include "op/attrs.h"

namespace tailrace {

class FileAccess;
class Observer;
class ResourceTable;

// Lets a long run be stopped. Loops and calls check it.
struct Cancellation {
  using Clock = std::chrono::steady_clock;

  const std::atomic<bool>* closed = nullptr;
  Clock::time_point deadline = Clock::time_point::max();

  // Fails with CANCELLED or DEADLINE_EXCEEDED.
  void Check() const;
};

struct RunEnvironment {
  // The session's or the eager context's.
  ResourceTable* resources = nullptr;
  Cancellation cancellation = {};
  Observer* observer = nullptr;
  // How many function calls are in progress.
  int call_depth = 0;
  // Null unless the run is of a loaded model.
  const FileAccess* file_access = nullptr;
};

// A function that a kernel can call, such as a loop's body.
class Callable {
 public:
  // May move from `arguments`. Replaces the contents of `results`.
  virtual void Call(std::span<Tensor> arguments, std::vector<Tensor>& results,
                    const RunEnvironment& environment) const = 0;

 protected:
  ~Callable() = default;
};

class FunctionSource {
 public:
  virtual const Callable& Find(const FunctionAttr& function) = 0;

 protected:
  ~FunctionSource() = default;
};

}  // namespace tailrace
