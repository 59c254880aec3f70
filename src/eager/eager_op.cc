#include "eager/eager_op.h"

#include "base/denormals.h"
#include "base/parallel.h"
#include "eager/kernel_cache.h"
#include "kernels/registry.h"
#include "op/environment.h"
#include "op/observer.h"
#include "op/watched_graph.h"

namespace tailrace {
namespace {

// Spares the ops that call no function the context's lock.
class LazyRoutines final : public FunctionSource {
 public:
  explicit LazyRoutines(EagerContext& context) : context_(context) {}

  const Callable& Find(const FunctionAttr& function) override {
    if (!routines_) routines_ = context_.routines();
    return routines_->Find(function);
  }

 private:
  EagerContext& context_;
  std::shared_ptr<FunctionSource> routines_;
};

void RequireRoom(size_t outputs, size_t room) {
  TR_REQUIRE(outputs <= room, "there are {} outputs, but room for only {}", outputs, room);
}

[[gnu::noinline]] void ExecuteObserved(const BoundOp& op, std::span<Tensor* const> inputs,
                                       std::span<Tensor> outputs, const CallSite& site,
                                       RunEnvironment environment) {
  Observer& observer = *environment.observer;
  const std::string_view name = op.schema().name;
  // A function that the op calls is not one that the program called.
  ++environment.call_depth;
  observer.Before({name, {}, inputs, {}, op.attrs()});
  op.Execute(inputs, outputs, site, environment);
  observer.After({name, {}, inputs, outputs, op.attrs()});
  if (!observer.WantsValues()) return;

  SmallVector<WatchedTensor, 8> tensors;
  for (const Tensor* input : inputs) tensors.push_back({input, nullptr});
  for (const Tensor& output : outputs) tensors.push_back({&output, nullptr});
  const std::span<const WatchedTensor> all(tensors.data(), tensors.size());
  observer.Computed({{}, &op.schema(), name, all.first(inputs.size()), all.last(outputs.size())});
}

}  // namespace

void EagerOp::Reset(Ref<EagerContext> context, std::string_view name) {
  const OpSchema* schema = FindOp(name);
  std::shared_ptr<const Function> function = schema ? nullptr : context->library()->Find(name);
  if (!schema) schema = function ? &function->signature() : &GetOp(name);
  if (context_) Clear();
  schema_ = schema;
  function_ = std::move(function);
  context_ = std::move(context);
}

void EagerOp::Clear() {
  attrs_.Clear();
  handles_.clear();
  inputs_.clear();
  input_types_.clear();
  list_lengths_.clear();
  for (Tensor& output : outputs_) output.Deallocate();
  function_.reset();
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

std::span<Tensor> EagerOp::ExecuteOp(size_t max_outputs, const RunEnvironment& environment) {
  const std::shared_ptr<const BoundOp> op =
      FindKernel({*schema_, attrs_, input_types_, list_lengths_});
  const size_t count = op->output_types().size();
  RequireRoom(count, max_outputs);
  if (outputs_.size() < count) outputs_.resize(count);
  const std::span<Tensor> outputs(outputs_.data(), count);

  LazyRoutines routines(*context_);
  const CallSite site{.node_name = schema_->name, .functions = &routines};
  if (environment.observer) [[unlikely]] {
    ExecuteObserved(*op, inputs_, outputs, site, environment);
  } else {
    op->Execute(inputs_, outputs, site, environment);
  }
  return outputs;
}

std::span<Tensor> EagerOp::CallFunction(size_t max_outputs, const RunEnvironment& environment) {
  const auto attrs = std::make_shared<const Attrs>(CompleteAttrs());
  schema_->CheckInputTypes(*attrs, input_types_);
  RequireRoom(schema_->OutputTypes(*attrs).size(), max_outputs);
  std::vector<Tensor> arguments;
  for (const Tensor* input : inputs_) arguments.push_back(*input);
  context_->routines()->Find({function_->name(), attrs}).Call(arguments, outputs_, environment);
  return outputs_;
}

std::span<Tensor> EagerOp::Execute(size_t max_outputs) try {
  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(context_->threads());
  const RunEnvironment environment{.resources = &context_->resources(),
                                   .observer = ActiveObserver()};
  return function_ ? CallFunction(max_outputs, environment) : ExecuteOp(max_outputs, environment);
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
