// Replaces groups of float32 ops by Tailrace's fused ones.
#pragma once

#include <string>
#include <unordered_map>

#include "plan/flow.h"

namespace tailrace {

// Gives equal vectors one address. Packed weights are found by their sources' addresses, so this
// lets plans for different shapes share weights that have a derived scale folded in.
class DerivedConstants {
 public:
  Tensor Intern(Tensor vector);

 private:
  std::unordered_map<std::string, Tensor> by_bytes_;
  size_t size_after_sweep_ = 0;
};

// Needs inferred shapes. A rewrite applies only where they prove it right, so running this again
// with more known shapes fuses more.
void Fuse(Flow& flow, DerivedConstants& derived);

}  // namespace tailrace
