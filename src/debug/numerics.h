// Decides which op is to blame for an Inf or NaN.
#pragma once

#include <atomic>
#include <string>

#include "debug/watching.h"
#include "op/observer.h"

namespace tailrace::debug {

struct CheckOptions {
  // Ops whose type, node name or variable name contains a match may make Inf and NaN.
  std::string ignore;
  bool nan_only = false;
  // For the stack in a message. Negative means no limit.
  int stack_height_limit = 30;
  int path_length_limit = 50;
};

// Safe to use from many threads.
class NumericsCheck {
 public:
  explicit NumericsCheck(CheckOptions options)
      : options_(std::move(options)), ignore_(options_.ignore, "the pattern of ops to ignore") {}

  // False for nearly every event, which Check then need not see. Its outputs must be measured.
  static bool MayFail(const ValueEvent& event);

  void Before(const OpEvent& event) const;
  // Fails with INVALID_ARGUMENT if the op is to blame.
  void Check(const ValueEvent& event);

 private:
  // A set of these.
  enum Kind { kInfinity = 1, kNan = 2 };

  int KindsIn(const TensorHealth& health) const;
  int KindsInInputs(const ValueEvent& event) const;
  // Whether the user lets this op make them, in which case later ones may pass them on.
  bool Excuse(const ValueEvent& event, int kinds);
  void CheckOutputs(const ValueEvent& event);
  void CheckUpdatedVariables(const ValueEvent& event);

  const CheckOptions options_;
  const Pattern ignore_;
  // The kinds that ignored ops have made.
  std::atomic<int> excused_{0};
};

}  // namespace tailrace::debug
