// TF1's summaries, which language bindings build.

#include "kernels/kernel_support.h"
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

}  // namespace

OpTable SummaryOps() {
  static constexpr OpDef kOps[] = {
      {"TensorSummary", "(tensor: T) -> (summary: string)",
       "T: type, description = '', labels: list(string) = [], display_name = ''",
       MakeFrom<ScalarOutputs, TensorSummary>},
  };
  return kOps;
}

}  // namespace tailrace
