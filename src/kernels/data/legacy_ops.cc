// Ops of TF1's summaries and input pipelines that language bindings build.

#include "kernels/kernel_support.h"
#include "op/variable.h"
#include "tensor/tensor_proto.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

// Readers of summaries look for strings in `string_val`.
std::string EncodeForSummary(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return EncodeTensor(tensor);
  constexpr uint32_t kDType = 1, kShape = 2, kStringValue = 8;
  std::string proto;
  wire::Writer writer(proto);
  writer.add_enum(kDType, static_cast<int32_t>(DType::kString));
  wire::AddBytes(writer, kShape, EncodeShape(tensor.shape()));
  for (const TString& text : tensor.span<TString>())
    wire::AddBytes(writer, kStringValue, {text.data(), text.size()});
  return proto;
}

// A Summary message with one value.
void TensorSummary(RunContext& c) {
  constexpr uint32_t kValue = 1, kNodeName = 7, kTensor = 8;
  std::string value, summary;
  wire::Writer value_writer(value), summary_writer(summary);
  wire::AddBytes(value_writer, kNodeName, c.node_name());
  wire::AddBytes(value_writer, kTensor, EncodeForSummary(c.input(0)));
  wire::AddBytes(summary_writer, kValue, value);
  c.set_output(0, Tensor::OfString(summary));
}

void QueueHandleShape(ShapeContext& c) {
  c.set_shape(0, {});
  c.SetContentShape(0, {2});
}

// A reference to the queue's container and name.
void QueueHandle(RunContext& c) {
  const std::string& container = c.attrs().String("container");
  const std::string& shared_name = c.attrs().String("shared_name");
  Tensor names(DType::kString, {2});
  names.data<TString>()[0] = container.empty() ? std::string_view("localhost") : container;
  names.data<TString>()[1] = shared_name.empty() ? c.node_name() : shared_name;
  auto handle = MakeRef<Variable>(std::string(c.node_name()), DType::kString);
  handle->Assign(std::move(names));
  c.set_output(0, Tensor::OfObject(DType::kResource, std::move(handle)));
}

}  // namespace

OpTable LegacyDataOps() {
  static constexpr OpDef kOps[] = {
      {"TensorSummary", "(tensor: T) -> (summary: string)",
       "T: type, description = '', labels: list(string) = [], display_name = ''",
       MakeFrom<ScalarOutputs, TensorSummary>},
      {"RandomShuffleQueue", "() -> (handle: ref string)",
       "component_types: list(type) >= 1, shapes: list(shape) >= 0 = [], capacity = -1, "
       "min_after_dequeue = 0, seed = 0, seed2 = 0, container = '', shared_name = ''",
       MakeFrom<QueueHandleShape, QueueHandle>, kStateful,
       "It gives only the queue's name: Tailrace has no op that fills or empties a queue."},
  };
  return kOps;
}

}  // namespace tailrace
