// Where a random op's stream comes from.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/random/philox.h"
#include "op/kernel.h"

namespace tailrace {

enum class Seeding {
  kAttributes,  // Stateful: `seed` and `seed2`, and a counter that each call advances.
  kSeedInput,   // An input of two integers.
  kKeyCounter,  // Three inputs: key, counter and algorithm.
};

// A stream that no other call gets.
Philox FreshStream();

class RandomSource {
 public:
  // `first_input` is where the seeding inputs start, if there are any.
  RandomSource(const Attrs& attrs, Seeding seeding, int first_input);

  // The index of the first input after the seeding ones.
  int end_input() const;
  void CheckShapes(const ShapeContext& c) const;
  // A stateful source moves on by `blocks`, which must be TensorFlow's figure for the op so that
  // later draws match too.
  Philox Take(RunContext& c, uint64_t blocks) const;

 private:
  Philox TakeStateful(RunContext& c, uint64_t blocks) const;

  Seeding seeding_;
  int first_input_;
  Philox start_;
  // Tells apart the counters of eager calls, which all have the op's name. Empty when unseeded.
  std::string counter_name_;
};

// How many blocks TensorFlow's stateful ops set aside for each number they produce.
inline constexpr uint64_t kBlocksPerOutput = 256;

// The value of the `alg` input that names Philox.
inline constexpr int32_t kPhiloxAlgorithm = 1;

}  // namespace tailrace
