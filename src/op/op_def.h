// How an op is declared. CONTRIBUTING.md explains the notation.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "op/kernel.h"

namespace tailrace {

enum OpFlag : uint32_t {
  // TensorFlow's is_stateful: never folded or merged, and kept in order by control edges.
  kStateful = 1 << 0,
  // Output 0 is input 0's bytes under another shape. A plan may skip the kernel.
  kView = 1 << 1,
  // Output 0 may be the same memory as any input of the same dtype and shape.
  kInPlace = 1 << 2,
  // The kernel reads only its inputs' shapes, so a plan can fold it before the values exist.
  kShapeOnly = 1 << 3,
  kReadsFiles = 1 << 4,
  kWritesFiles = 1 << 5,
};

struct OpDef {
  // A leading underscore marks an op that only the planner makes.
  std::string_view name;
  // "(values: N * T, axis: int32) -> (output: T)"
  std::string_view signature;
  // "N: int >= 2, T: {floating, int32} = float32, keep_dims = false"
  std::string_view attrs;
  // Fails with NOT_FOUND for a dtype that has no kernel.
  std::unique_ptr<Kernel> (*make)(const Attrs& attrs);
  uint32_t flags = 0;
  // How the op differs from TensorFlow's, for the manual.
  std::string_view note = {};
};

using OpTable = std::span<const OpDef>;

// .make = Make<MatMul>, or Make<Pool, Pool::kMax> to pass more arguments to the constructor.
template <class KernelType, auto... kArguments>
std::unique_ptr<Kernel> Make(const Attrs& attrs) {
  return std::unique_ptr<Kernel>(new KernelType(attrs, kArguments...));
}

using ShapeFunction = void (*)(ShapeContext&);
using RunFunction = void (*)(RunContext&);
std::unique_ptr<Kernel> MakeKernel(ShapeFunction shape, RunFunction run);

// .make = MakeFrom<FillShape, RunFill>, for a kernel that keeps nothing between calls.
template <ShapeFunction kShape, RunFunction kRun>
std::unique_ptr<Kernel> MakeFrom(const Attrs&) {
  return MakeKernel(kShape, kRun);
}

}  // namespace tailrace
