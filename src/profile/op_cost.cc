#include "profile/op_cost.h"

#include <algorithm>
#include <cmath>

#include "kernels/nn/separable.h"
#include "kernels/registry.h"

namespace tailrace::profile {
namespace {

// The product of dimensions from `begin`, which may count from the end.
double Size(const Operand& operand, int begin = 0) {
  const std::span<const int64_t> dims = operand.shape.dims();
  const int rank = static_cast<int>(dims.size());
  double size = operand.shape.is_known() ? 1 : 0;
  for (int axis = begin < 0 ? std::max(0, rank + begin) : begin; axis < rank; ++axis)
    size *= static_cast<double>(dims[axis]);
  return size;
}

double Ratio(double a, double b) { return b > 0 ? a / b : 0; }

double Bytes(std::span<const Operand> operands) {
  double bytes = 0;
  for (const Operand& operand : operands) bytes += Size(operand) * SizeOf(operand.dtype);
  return bytes;
}

// Flops.

template <int kFlops>
double PerInput(const OpCall& c) {
  return c.inputs.empty() ? 0 : kFlops * Size(c.inputs[0]);
}

template <int kFlops>
double PerOutput(const OpCall& c) {
  return c.outputs.empty() ? 0 : kFlops * Size(c.outputs[0]);
}

// Input 1 holds the weights, of which each of `result`'s channels has an equal share.
double Weighted(const OpCall& c, const Operand& result, double channels) {
  return 2 * Size(result) * Ratio(Size(c.inputs[1]), channels);
}

double MatrixProduct(const OpCall& c) {
  return 2 * Size(c.outputs[0]) * Ratio(Size(c.inputs[1], -2), Size(c.outputs[0], -1));
}
double Convolution(const OpCall& c) { return Weighted(c, c.outputs[0], Size(c.inputs[1], -1)); }
double Depthwise(const OpCall& c) { return Weighted(c, c.outputs[0], Size(c.inputs[1], -2)); }
double Transposed(const OpCall& c) { return Weighted(c, c.inputs[2], Size(c.inputs[1], -1)); }
double TransposedDepthwise(const OpCall& c) {
  return Weighted(c, c.inputs[2], Size(c.inputs[1], -2));
}

// Each filter works at the output's size, but for one that comes before the depthwise layer.
double Separable(const OpCall& c) {
  const double pixels = Ratio(Size(c.outputs[0]), Size(c.outputs[0], -1));
  const int64_t depthwise = c.attrs.Int("depthwise");
  double flops = 0;
  int64_t layer = 0;
  for (const Operand& input : c.inputs.subspan(1)) {
    if (input.shape.rank() != 4 || layer == c.attrs.Floats("alpha").size()) continue;
    flops += 2 * Size(input) * pixels * (layer++ < depthwise ? SeparableStrideArea(c.attrs) : 1);
  }
  return flops;
}

// Every output element sums over the letters that the output lacks.
double Einsum(const OpCall& c) {
  if (c.inputs.size() != 2) return PerInput<1>(c);
  const std::string_view equation = c.attrs.String("equation");
  const std::string_view first = equation.substr(0, equation.find(','));
  const size_t arrow = equation.find('>');
  const size_t dots = first.find('.');
  double terms = 1;
  for (size_t i = 0; i < first.size(); ++i) {
    if (first[i] == '.' || equation.find(first[i], arrow) != std::string_view::npos) continue;
    const int64_t axis = i < dots ? i : i - first.size();
    if (axis >= -c.inputs[0].shape.rank() && axis < c.inputs[0].shape.rank())
      terms *= static_cast<double>(c.inputs[0].shape[axis]);
  }
  return 2 * terms * Size(c.outputs[0]);
}

double Pool(const OpCall& c) {
  double flops = Size(c.outputs[0]);
  for (int64_t size : c.attrs.Ints("ksize")) flops *= static_cast<double>(size);
  return flops;
}

double Sum(const OpCall& c) {
  return static_cast<double>(c.inputs.size() - 1) * Size(c.outputs[0]);
}

double PerOperand(const OpCall& c) { return 2.0 * c.inputs.size() * Size(c.outputs[0]); }

double Program(const OpCall& c) {
  return static_cast<double>(c.attrs.Strings("ops").size()) * Size(c.outputs[0]);
}

// The customary 5 n log2 n, and half of it for a real signal.
template <int kRank>
double Fourier(const OpCall& c) {
  const bool is_real = c.inputs[0].dtype != c.outputs[0].dtype;
  const Operand& signal = kComplexTypes.contains(c.outputs[0].dtype) ? c.inputs[0] : c.outputs[0];
  return (is_real ? 2.5 : 5) * Size(signal) * std::log2(std::max(1.0, Size(signal, -kRank)));
}

double NoFlops(const OpCall&) { return 0; }

enum class Kind {
  kPlain,
  kProduct,
  // Reads only as much as it writes.
  kSelection,
  // Hands tensors on without touching their elements.
  kForwarding,
};

struct Rule {
  // Separated by spaces.
  std::string_view ops;
  double (*flops)(const OpCall&);
  Kind kind = Kind::kPlain;
};

// The one place that states an op's flops. An op with no rule has 1 for each output element if it
// is elementwise (kInPlace), and otherwise none.
constexpr Rule kRules[] = {
    {"MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _Dense", MatrixProduct, Kind::kProduct},
    {"Conv2D Conv3D _Conv", Convolution, Kind::kProduct},
    {"DepthwiseConv2dNative _DepthwiseConv", Depthwise, Kind::kProduct},
    {"_Separable", Separable, Kind::kProduct},
    {"Conv2DBackpropInput Conv3DBackpropInputV2", Transposed, Kind::kProduct},
    {"DepthwiseConv2dNativeBackpropInput", TransposedDepthwise, Kind::kProduct},
    {"Einsum", Einsum, Kind::kProduct},
    {"AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolWithArgmax", Pool},
    {"Sum Mean Prod Max Min ArgMax ArgMin Cumsum Cumprod", PerInput<1>},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", PerInput<2>},
    {"Softmax LogSoftmax", PerInput<5>},
    {"_LayerNorm", PerInput<7>},
    {"_Cell", PerOperand},
    {"_Elementwise", Program},
    {"ResizeBilinear", PerOutput<9>},
    {"AddN", Sum},
    {"FFT IFFT RFFT IRFFT", Fourier<1>},
    {"FFT2D IFFT2D RFFT2D IRFFT2D", Fourier<2>},
    {"FFT3D IFFT3D RFFT3D IRFFT3D", Fourier<3>},
    {"Gather GatherV2 GatherNd ResourceGather ResourceGatherNd Slice StridedSlice", NoFlops,
     Kind::kSelection},
    {"PartitionedCall StatefulPartitionedCall If StatelessIf Case StatelessCase While "
     "StatelessWhile _Scan Const IdentityN ReadVariableOp AssignVariableOp TensorListGetItem "
     "TensorListSetItem TensorListPushBack TensorListPopBack",
     NoFlops, Kind::kForwarding},
};

const Rule* FindRule(std::string_view op) {
  for (const Rule& rule : kRules) {
    for (std::string_view rest = rule.ops; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      if (name == op) return &rule;
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
  }
  return nullptr;
}

Rule DefaultRule(std::string_view op) {
  const OpSchema* schema = FindOp(op);
  if (schema && (schema->has(kView) || schema->has(kShapeOnly)))
    return {op, NoFlops, Kind::kForwarding};
  return {op, schema && schema->has(kInPlace) ? PerOutput<1> : NoFlops};
}

}  // namespace

Cost CostOf(const OpCall& call) {
  const Rule* listed = FindRule(call.op);
  const Rule rule = listed ? *listed : DefaultRule(call.op);
  if (rule.kind == Kind::kForwarding) return {};
  const double read = Bytes(rule.kind == Kind::kSelection ? call.outputs : call.inputs);
  return {rule.flops(call), read + Bytes(call.outputs)};
}

bool IsProduct(std::string_view op) {
  const Rule* rule = FindRule(op);
  return rule && rule->kind == Kind::kProduct;
}

}  // namespace tailrace::profile
