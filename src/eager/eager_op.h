// Runs one op at a time.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/free_lists.h"
#include "base/small_vector.h"
#include "eager/context.h"
#include "eager/input_signature.h"
#include "kernels/registry.h"
#include "op/bound_op.h"

namespace tailrace {

// Apart from TensorHandle so that a pointer to the tensor can be cast to its holder.
struct HeldTensor {
  Tensor tensor;
};

// A tensor that callers hold by pointer. Its value never changes.
struct TensorHandle final : HeldTensor, LightRefCounted<TensorHandle>, Pooled {
  TensorHandle() {}
  explicit TensorHandle(Tensor value) : HeldTensor{std::move(value)} {}

  // The handle that this is the tensor of.
  static TensorHandle& Of(Tensor& tensor) {
    static_assert(std::is_standard_layout_v<HeldTensor>);
    return static_cast<TensorHandle&>(reinterpret_cast<HeldTensor&>(tensor));
  }

  // Pooled's, inline.
  static void* operator new(size_t bytes) { return FreeLists::Allocate(bytes); }
  static void operator delete(void* block, size_t bytes) { FreeLists::Free(block, bytes); }
};

// A call under construction. Reusing one for call after call allocates nothing.
class EagerOp {
 public:
  EagerOp() = default;
  EagerOp(const EagerOp&) = delete;
  EagerOp& operator=(const EagerOp&) = delete;
  ~EagerOp() { ClearInputs(); }

  // Starts a call of an op, or of one of the context's functions. Fails with NOT_FOUND.
  void Reset(Ref<EagerContext> context, std::string_view name) {
    const OpSchema* op = FindOp(name);
    if (!op || context_) [[unlikely]] {
      op = &Restart(*context, op, name);
    }
    schema_ = op;
    context_ = std::move(context);
  }
  // Lets go of the context, the inputs and the attributes.
  void Clear() {
    ClearInputs();
    if (!attrs_.entries().empty()) attrs_.Clear();
    if (!outputs_.empty()) ClearOutputs();
    if (function_) [[unlikely]] {
      function_.reset();
    }
    context_ = nullptr;
  }
  void ClearInputs() {
    for (Tensor* input : inputs_) TensorHandle::Of(*input).Release();
    inputs_.clear();
    signature_.Clear();
  }

  EagerContext& context() const { return *context_; }
  const OpSchema& schema() const { return *schema_; }

  // Attributes that the inputs imply need not be set.
  Attrs& attrs() { return attrs_; }
  // A list can be given whole, or item by item when the attributes tell its length.
  void AddInput(Ref<TensorHandle> input) {
    signature_.Add(input->tensor.dtype());
    inputs_.push_back(&input->tensor);
    input.release();
  }
  void AddInputList(std::span<TensorHandle* const> inputs);

  // The attributes with inferred values and defaults.
  Attrs CompleteAttrs() const { return signature_.CompleteAttrs(*schema_, attrs_); }
  // Whether an input that has been added decides this attribute.
  bool IsImplied(std::string_view attr) const;

  // Runs the op. The results are valid until the next call, and may be moved from. Fails before
  // running if there would be more than `max_outputs`.
  std::span<Tensor> Execute(size_t max_outputs = SIZE_MAX);
  // The same, giving the caller a new handle for each result. Returns how many there are.
  size_t Execute(std::span<TensorHandle*> results);

 private:
  // The rest of Reset, for a function or for an object that is in use. `op` may be null.
  const OpSchema& Restart(EagerContext& context, const OpSchema* op, std::string_view name);
  void ClearOutputs();
  // Sets up the thread, calls body(environment), and names the op in a failure.
  template <class Body>
  auto InEnvironment(const Body& body);
  void Run(const BoundOp& op, std::span<Tensor> outputs, const RunEnvironment& environment);
  // These leave their results in outputs_.
  void CallOp(const BoundOp& op, size_t max_outputs, const RunEnvironment& environment);
  void CallFunction(size_t max_outputs, const RunEnvironment& environment);

  Ref<EagerContext> context_;
  const OpSchema* schema_ = nullptr;
  // Set when calling a function, whose signature schema_ then is.
  std::shared_ptr<const Function> function_;
  Attrs attrs_;
  // Each holds a reference to its handle.
  SmallVector<Tensor*, 8> inputs_;
  InputSignature signature_;
  std::vector<Tensor> outputs_;
};

// Runs an op once.
std::vector<Tensor> RunOp(EagerContext& context, std::string_view name,
                          std::span<const Tensor> inputs, const Attrs& attrs = {});

}  // namespace tailrace
