#include "eager/eager_op.h"

#include "base/denormals.h"
#include "base/parallel.h"
#include "eager/kernel_cache.h"
#include "kernels/registry.h"
#include "op/environment.h"
#include "op/observer.h"

namespace tailrace {

void EagerOp::Reset(Ref<EagerContext> context, std::string_view name) {
  const OpSchema* schema = &GetOp(name);
  if (context_) Clear();
  schema_ = schema;
  context_ = std::move(context);
}

void EagerOp::Clear() {
  attrs_.Clear();
  handles_.clear();
  inputs_.clear();
  input_types_.clear();
  list_lengths_.clear();
  for (Tensor& output : outputs_) output.Deallocate();
  context_ = nullptr;
}

void EagerOp::Append(Ref<TensorHandle> input) {
  inputs_.push_back(&input->tensor);
  input_types_.push_back(input->tensor.dtype());
  handles_.push_back(std::move(input));
}

void EagerOp::AddInput(Ref<TensorHandle> input) {
  Append(std::move(input));
  list_lengths_.push_back(1);
}

void EagerOp::AddInputList(std::span<TensorHandle* const> inputs) {
  for (TensorHandle* input : inputs) Append(Ref<TensorHandle>::Share(input));
  list_lengths_.push_back(static_cast<int>(inputs.size()));
}

Attrs EagerOp::CompleteAttrs() const {
  Attrs attrs = attrs_;
  schema_->InferAttrs(input_types_, list_lengths_, attrs);
  schema_->CompleteAttrs(attrs);
  return attrs;
}

std::span<Tensor> EagerOp::Execute(size_t max_outputs) try {
  const std::shared_ptr<const BoundOp> op =
      FindKernel({*schema_, attrs_, input_types_, list_lengths_});
  const size_t count = op->output_types().size();
  TR_REQUIRE(count <= max_outputs, "there are {} outputs, but room for only {}", count,
             max_outputs);
  if (outputs_.size() < count) outputs_.resize(count);
  const std::span<Tensor> outputs(outputs_.data(), count);

  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(context_->threads());
  const RunEnvironment environment{.resources = &context_->resources(),
                                   .observer = ActiveObserver()};
  const CallSite site{.node_name = schema_->name};
  if (environment.observer) environment.observer->Before({schema_->name, {}, inputs_, {}});
  op->Execute(inputs_, outputs, site, environment);
  if (environment.observer) environment.observer->After({schema_->name, {}, inputs_, outputs});
  return outputs;
} catch (...) {
  Error error = CurrentError();
  error.Blame(schema_->name);
  throw Error(std::move(error));
}

std::vector<Tensor> RunOp(EagerContext& context, std::string_view name,
                          std::span<const Tensor> inputs, const Attrs& attrs) {
  EagerOp op;
  op.Reset(Ref<EagerContext>::Share(&context), name);
  op.attrs() = attrs;
  for (const Tensor& input : inputs) op.AddInput(MakeRef<TensorHandle>(input));
  const std::span<Tensor> outputs = op.Execute();
  return {outputs.begin(), outputs.end()};
}

}  // namespace tailrace
