#include "eager/eager_op.h"

#include "base/denormals.h"
#include "base/parallel.h"
#include "eager/kernel_cache.h"
#include "kernels/registry.h"
#include "op/bound_op-inl.h"
#include "op/environment.h"
#include "op/observer.h"
#include "op/variable.h"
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

[[gnu::noinline]] size_t MoveToHandles(std::span<Tensor> values, std::span<TensorHandle*> handles) {
  for (size_t i = 0; i < values.size(); ++i) handles[i] = new TensorHandle(std::move(values[i]));
  return values.size();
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

// A TF1 queue gives a reference, and the caller gets its value.
[[gnu::noinline]] void ReadReference(const OpSchema& schema, std::span<Tensor> outputs) {
  if (outputs.size() != 1 || !schema.outputs[0].is_ref) return;
  outputs[0] = ObjectAs<Variable>(outputs[0]).Read();
}

}  // namespace

const OpSchema& EagerOp::Restart(EagerContext& context, const OpSchema* op, std::string_view name) {
  std::shared_ptr<const Function> function = op ? nullptr : context.library()->Find(name);
  if (!op) op = function ? &function->signature() : &GetOp(name);
  Clear();
  function_ = std::move(function);
  return *op;
}

void EagerOp::AddInputList(std::span<TensorHandle* const> inputs) {
  signature_.BeginList();
  for (TensorHandle* input : inputs) AddInput(Ref<TensorHandle>::Share(input));
  signature_.EndList();
}

bool EagerOp::IsImplied(std::string_view attr) const {
  const auto given = std::span(schema_->inputs).first(signature_.CountWholeArguments(*schema_));
  return !attr.empty() && std::any_of(given.begin(), given.end(), [&](const ArgSchema& argument) {
    return argument.type_attr == attr || argument.type_list_attr == attr ||
           argument.number_attr == attr;
  });
}

void EagerOp::ClearOutputs() { outputs_.clear(); }

template <class Body>
[[gnu::always_inline]] inline auto EagerOp::InEnvironment(const Body& body) try {
  const ScopedFlushDenormals flush;
  const ScopedThreadCount threads(context_->threads());
  return body(RunEnvironment{.resources = &context_->resources(), .observer = ActiveObserver()});
} catch (...) {
  Error error = CurrentError();
  error.Blame(schema_->name);
  throw Error(std::move(error));
}

[[gnu::always_inline]] inline void EagerOp::Run(const BoundOp& op, std::span<Tensor> outputs,
                                                const RunEnvironment& environment) {
  LazyRoutines routines(*context_);
  const CallSite site{.node_name = schema_->name, .functions = &routines};
  if (environment.observer) [[unlikely]] {
    ExecuteObserved(op, inputs_, outputs, site, environment);
  } else {
    ExecuteInline(op, inputs_, outputs, site, environment);
  }
  if (inputs_.empty()) [[unlikely]] {
    ReadReference(*schema_, outputs);
  }
}

void EagerOp::CallOp(const BoundOp& op, size_t max_outputs, const RunEnvironment& environment) {
  RequireRoom(op.output_types().size(), max_outputs);
  outputs_.resize(op.output_types().size());
  Run(op, outputs_, environment);
}

void EagerOp::CallFunction(size_t max_outputs, const RunEnvironment& environment) {
  const auto attrs = std::make_shared<const Attrs>(CompleteAttrs());
  schema_->CheckInputTypes(*attrs, signature_.Types());
  RequireRoom(schema_->OutputTypes(*attrs).size(), max_outputs);
  std::vector<Tensor> arguments;
  for (const Tensor* input : inputs_) arguments.push_back(*input);
  context_->routines()->Find({function_->name(), attrs}).Call(arguments, outputs_, environment);
}

std::span<Tensor> EagerOp::Execute(size_t max_outputs) {
  InEnvironment([&](const RunEnvironment& environment) {
    if (function_) return CallFunction(max_outputs, environment);
    CallOp(KernelCache::Find({*schema_, attrs_, signature_})->op(), max_outputs, environment);
  });
  return outputs_;
}

size_t EagerOp::Execute(std::span<TensorHandle*> results) {
  return InEnvironment([&](const RunEnvironment& environment) -> size_t {
    if (function_) [[unlikely]] {
      CallFunction(results.size(), environment);
      return MoveToHandles(outputs_, results);
    }
    const Ref<CachedKernel> kernel = KernelCache::Find({*schema_, attrs_, signature_});
    if (kernel->op().output_types().size() != 1 || results.empty()) [[unlikely]] {
      CallOp(kernel->op(), results.size(), environment);
      return MoveToHandles(outputs_, results);
    }
    // A sole output is made in its handle.
    Ref<TensorHandle> result = MakeRef<TensorHandle>();
    Run(kernel->op(), {&result->tensor, 1}, environment);
    results[0] = result.release();
    return 1;
  });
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
