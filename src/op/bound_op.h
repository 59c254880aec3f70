#pragma once

#include <memory>
#include <span>
#include <vector>

#include "op/kernel.h"

namespace tailrace {

struct OpSchema;

// An op with checked, complete attributes, and the kernel made from them.
class BoundOp {
 public:
  // `attrs` may lack defaults.
  BoundOp(const OpSchema& schema, Attrs attrs);
  BoundOp(const BoundOp&) = delete;
  BoundOp& operator=(const BoundOp&) = delete;

  const OpSchema& schema() const { return schema_; }
  const Attrs& attrs() const { return attrs_; }
  const Kernel& kernel() const { return *kernel_; }
  // As kernels see them: a reference is a resource handle.
  std::span<const DType> output_types() const { return output_types_; }

  // Makes the outputs unallocated tensors with the inferred shapes. Returns false if the shape
  // function asked for a value that is not there yet.
  bool InferShapes(std::span<Tensor* const> inputs, std::span<Tensor> outputs,
                   GraphFacts* facts = nullptr) const;

  // Infers shapes, prepares and runs. The inputs' dtypes must have been checked.
  void Execute(std::span<Tensor* const> inputs, std::span<Tensor> outputs, const CallSite& site,
               const RunEnvironment& environment, std::span<const Tensor* const> constants = {},
               PackedWeights* packed = nullptr) const;

 private:
  const OpSchema& schema_;
  Attrs attrs_;
  std::vector<DType> output_types_;
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace tailrace
