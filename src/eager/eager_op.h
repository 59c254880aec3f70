// Runs one op at a time.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/memory.h"
#include "base/small_vector.h"
#include "eager/context.h"
#include "op/bound_op.h"

namespace tailrace {

// A tensor that callers hold by pointer. Its value never changes.
struct TensorHandle final : RefCounted, Pooled {
  explicit TensorHandle(Tensor value) : tensor(std::move(value)) {}
  Tensor tensor;
};

// A call under construction. Reusing one for call after call allocates nothing.
class EagerOp {
 public:
  // Starts a call of an op, or of one of the context's functions. Fails with NOT_FOUND.
  void Reset(Ref<EagerContext> context, std::string_view name);
  // Lets go of the context, the inputs and the attributes.
  void Clear();

  EagerContext& context() const { return *context_; }
  const OpSchema& schema() const { return *schema_; }

  // Attributes that the inputs imply need not be set.
  Attrs& attrs() { return attrs_; }
  // A list can be given whole, or item by item when the attributes tell its length.
  void AddInput(Ref<TensorHandle> input);
  void AddInputList(std::span<TensorHandle* const> inputs);

  // The attributes with inferred values and defaults.
  Attrs CompleteAttrs() const;

  // Runs the op. The results are valid until the next call, and may be moved from. Fails before
  // running if there would be more than `max_outputs`.
  std::span<Tensor> Execute(size_t max_outputs = SIZE_MAX);

 private:
  void Append(Ref<TensorHandle> input);
  std::span<Tensor> ExecuteOp(size_t max_outputs, const RunEnvironment& environment);
  std::span<Tensor> CallFunction(size_t max_outputs, const RunEnvironment& environment);

  Ref<EagerContext> context_;
  const OpSchema* schema_ = nullptr;
  // Set when calling a function, whose signature schema_ then is.
  std::shared_ptr<const Function> function_;
  Attrs attrs_;
  std::vector<Ref<TensorHandle>> handles_;
  SmallVector<Tensor*, 8> inputs_;
  SmallVector<DType, 8> input_types_;
  SmallVector<int, 8> list_lengths_;
  std::vector<Tensor> outputs_;
};

// Runs an op once.
std::vector<Tensor> RunOp(EagerContext& context, std::string_view name,
                          std::span<const Tensor> inputs, const Attrs& attrs = {});

}  // namespace tailrace
