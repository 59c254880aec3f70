#include <algorithm>

#include "op/schema.h"
#include "python/native/operand.h"

namespace tailrace::python {
namespace {

// Taking the GIL back from a busy thread costs milliseconds, so brief ops keep it.
constexpr int64_t kMostBriefElements = 1024;

// Whether small inputs mean little work, as they do not for Fill, ReadFile or While.
bool WorkFollowsInputs(const OpSchema& schema) {
  constexpr std::string_view kOthers[] = {"Cast",         "ConcatV2", "Equal",        "Greater",
                                          "GreaterEqual", "Less",     "LessEqual",    "NotEqual",
                                          "Pack",         "Sum",      "StridedSlice", "Transpose"};
  return (schema.flags & (kInPlace | kView | kShapeOnly)) != 0 ||
         std::find(std::begin(kOthers), std::end(kOthers), schema.name) != std::end(kOthers);
}

// Guarded by the GIL.
std::vector<std::unique_ptr<EagerOp>>& IdleOps() {
  static auto& ops = *new std::vector<std::unique_ptr<EagerOp>>;
  return ops;
}

}  // namespace

OpCall::OpCall(std::string_view op_name) {
  auto& idle = IdleOps();
  if (idle.empty()) idle.push_back(std::make_unique<EagerOp>());
  op_ = std::move(idle.back());
  idle.pop_back();
  op_->Reset(Ref<EagerContext>::Share(&Context()), op_name);
}

OpCall::~OpCall() {
  op_->Clear();
  IdleOps().push_back(std::move(op_));
}

void OpCall::Count(const Tensor& input) {
  elements_ += kObjectTypes.contains(input.dtype()) ? kMostBriefElements + 1 : input.size();
}

void OpCall::AddInput(Ref<TensorHandle> input) {
  Count(input->tensor);
  op_->AddInput(std::move(input));
}

void OpCall::AddInputList(std::span<const Ref<TensorHandle>> inputs) {
  SmallVector<TensorHandle*, 8> handles;
  for (const Ref<TensorHandle>& input : inputs) {
    Count(input->tensor);
    handles.push_back(input.get());
  }
  op_->AddInputList(handles);
}

std::span<Tensor> OpCall::Run() {
  if (elements_ <= kMostBriefElements && WorkFollowsInputs(op_->schema())) return op_->Execute();
  const ReleasedGil released;
  return op_->Execute();
}

}  // namespace tailrace::python
