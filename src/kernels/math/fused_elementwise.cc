// Takes one block at a time through every step, so intermediates stay in the first-level cache.
#include "kernels/math/fused_elementwise.h"

#include <algorithm>
#include <vector>

#include "base/memory.h"
#include "kernels/kernel_support.h"
#include "simd/activation.h"
#include "simd/binary.h"
#include "simd/unary.h"

namespace tailrace {
namespace {

using simd::BinaryOp;
using simd::UnaryOp;

constexpr std::pair<std::string_view, UnaryOp> kUnaryOps[] = {{"Abs", UnaryOp::kAbs},
                                                              {"Ceil", UnaryOp::kCeil},
                                                              {"Cos", UnaryOp::kCos},
                                                              {"Elu", UnaryOp::kElu},
                                                              {"Erf", UnaryOp::kErf},
                                                              {"Erfc", UnaryOp::kErfc},
                                                              {"Exp", UnaryOp::kExp},
                                                              {"Expm1", UnaryOp::kExpm1},
                                                              {"Floor", UnaryOp::kFloor},
                                                              {"Log", UnaryOp::kLog},
                                                              {"Log1p", UnaryOp::kLog1p},
                                                              {"Neg", UnaryOp::kNeg},
                                                              {"Reciprocal", UnaryOp::kReciprocal},
                                                              {"Relu", UnaryOp::kRelu},
                                                              {"Relu6", UnaryOp::kRelu6},
                                                              {"Round", UnaryOp::kRound},
                                                              {"Rsqrt", UnaryOp::kRsqrt},
                                                              {"Selu", UnaryOp::kSelu},
                                                              {"Sigmoid", UnaryOp::kSigmoid},
                                                              {"Sign", UnaryOp::kSign},
                                                              {"Sin", UnaryOp::kSin},
                                                              {"Softplus", UnaryOp::kSoftplus},
                                                              {"Softsign", UnaryOp::kSoftsign},
                                                              {"Sqrt", UnaryOp::kSqrt},
                                                              {"Square", UnaryOp::kSquare},
                                                              {"Tanh", UnaryOp::kTanh}};

constexpr std::pair<std::string_view, BinaryOp> kBinaryOps[] = {
    {"Add", BinaryOp::kAdd},
    {"AddV2", BinaryOp::kAdd},
    {"Div", BinaryOp::kDiv},
    {"DivNoNan", BinaryOp::kDivNoNan},
    {"Maximum", BinaryOp::kMaximum},
    {"Minimum", BinaryOp::kMinimum},
    {"Mul", BinaryOp::kMul},
    {"MulNoNan", BinaryOp::kMulNoNan},
    {"Pow", BinaryOp::kPow},
    {"RealDiv", BinaryOp::kDiv},
    {"SquaredDifference", BinaryOp::kSquaredDifference},
    {"Sub", BinaryOp::kSub}};

template <class Op, size_t kCount>
const Op* FindIn(const std::pair<std::string_view, Op> (&table)[kCount], std::string_view name) {
  for (const auto& [candidate, op] : table) {
    if (candidate == name) return &op;
  }
  return nullptr;
}

class FusedElementwise final : public Kernel {
 public:
  explicit FusedElementwise(const Attrs& attrs) : inputs_(static_cast<int>(attrs.Int("N"))) {
    const size_t count = attrs.Strings("ops").size();
    for (size_t size : {attrs.Ints("firsts").size(), attrs.Ints("seconds").size(),
                        attrs.Ints("activations").size(), attrs.Floats("alphas").size()}) {
      TR_REQUIRE(size == count, "there are {} ops, but a list has {} items", count, size);
    }
    for (size_t i = 0; i < count; ++i) steps_.push_back(ParseStep(attrs, i));
    AssignBlocks();
  }

  void InferShapes(ShapeContext& c) const override {
    Shape shape;
    for (int i = 0; i < inputs_; ++i) shape = BroadcastShapes(shape, c.shape(i));
    c.set_shape(0, shape);
    for (int i = 0; i < inputs_; ++i) {
      if (!c.shape(i).is_known()) return;
    }
    for (int i = 0; i < inputs_; ++i) {
      TR_REQUIRE(RepeatsWhole(c.shape(i), shape), "the shape {} is not the end of {}", c.shape(i),
                 shape);
    }
    const auto is_whole = [&](int operand) {
      return operand >= inputs_ || c.shape(operand).num_elements() == shape.num_elements();
    };
    for (const Step& step : steps_) {
      TR_REQUIRE(is_whole(step.first) || is_whole(step.second),
                 "a step has no operand of the shape {}", shape);
    }
  }

  void Run(RunContext& c) const override {
    const int64_t size = c.output(0).size();
    ParallelFor(CeilDiv(size, kBlock), kBlock * cycles_, [&](int64_t begin, int64_t end) {
      RunRange(c, begin * kBlock, std::min(size, end * kBlock));
    });
  }

 private:
  static constexpr int64_t kBlock = 1024;

  // It applies whichever of its three functions is set.
  struct Step {
    simd::BinaryLoops binary;
    simd::UnaryLoop unary = nullptr;
    simd::Activation activation;
    int first;
    int second;
    // Which scratch block takes the result.
    int block = 0;
  };

  // An input or a step's result.
  struct Operand {
    // The current block's elements.
    const float* now;
    // The rest are for inputs. It repeats after `period` elements, and `data` holds `length`.
    const float* data;
    int64_t period;
    int64_t length;
    bool is_scalar;
  };

  Step ParseStep(const Attrs& attrs, size_t i) {
    const std::string& op = attrs.Strings("ops")[i];
    const int64_t first = attrs.Ints("firsts")[i], second = attrs.Ints("seconds")[i];
    TR_REQUIRE(InRange(first, inputs_ + i) && InRange(second, inputs_ + i),
               "step {} cannot read {} and {}", i, first, second);
    Step step = {.first = static_cast<int>(first), .second = static_cast<int>(second)};
    if (const BinaryOp* binary = FindIn(kBinaryOps, op)) {
      step.binary = simd::FindBinaryLoops(*binary);
      cycles_ += *binary == BinaryOp::kPow ? 10 : 0.25;
      return step;
    }
    cycles_ += 1;
    const int64_t kind = attrs.Ints("activations")[i];
    if (const UnaryOp* unary = FindIn(kUnaryOps, op)) step.unary = simd::FindUnaryLoop(*unary);
    const bool is_activation =
        op == "_Activation" && InRange(kind, static_cast<int>(simd::ActivationKind::kGeluTanh) + 1);
    TR_REQUIRE(first == second && (step.unary || is_activation), "step {} is not a valid {}", i,
               Quote(op));
    step.activation = {static_cast<simd::ActivationKind>(kind), attrs.Floats("alphas")[i]};
    return step;
  }

  // A result takes over a block whose contents have been read for the last time.
  void AssignBlocks() {
    std::vector<size_t> last_reads(inputs_ + steps_.size());
    for (size_t i = 0; i < steps_.size(); ++i)
      last_reads[steps_[i].first] = last_reads[steps_[i].second] = i;
    std::vector<size_t> busy_until;
    for (size_t i = 0; i + 1 < steps_.size(); ++i) {
      auto block = std::find_if(busy_until.begin(), busy_until.end(),
                                [&](size_t until) { return until <= i; });
      if (block == busy_until.end()) block = busy_until.emplace(block);
      *block = last_reads[inputs_ + i];
      steps_[i].block = static_cast<int>(block - busy_until.begin());
    }
    blocks_ = static_cast<int>(busy_until.size());
  }

  void RunRange(RunContext& c, int64_t begin, int64_t end) const {
    Tensor& output = c.output(0);
    const int64_t block = std::min(kBlock, RoundUp(end - begin, 16));
    const auto is_short_row = [&](const Tensor& input) {
      return input.size() > 1 && input.size() < std::min(kBlock / 2, output.size());
    };
    int64_t floats = blocks_ * block;
    for (int i = 0; i < inputs_; ++i) floats += is_short_row(c.input(i)) ? block + kBlock : 0;
    const Scratch scratch(floats * sizeof(float) + (inputs_ + steps_.size()) * sizeof(Operand));
    auto* operands = reinterpret_cast<Operand*>(scratch.data<float>() + floats);

    float* unused = scratch.data<float>() + blocks_ * block;
    for (int i = 0; i < inputs_; ++i) {
      const Tensor& input = c.input(i);
      Operand& operand = operands[i];
      operand.now = operand.data = input.data<float>();
      operand.period = operand.length = input.size();
      operand.is_scalar = input.size() == 1;
      if (!is_short_row(input)) continue;
      // Repeated, so that a whole block can start anywhere in the row.
      for (operand.length = 0; operand.length < block + operand.period;
           operand.length += operand.period) {
        std::copy_n(operand.data, operand.period, unused + operand.length);
      }
      operand.data = std::exchange(unused, unused + block + kBlock);
    }

    for (int64_t at = begin, count = 0; at < end; at += count) {
      count = std::min(block, end - at);
      for (Operand& input : std::span(operands, inputs_)) {
        if (input.is_scalar) continue;
        const int64_t offset = at < input.period ? at : at % input.period;
        input.now = input.data + offset;
        count = std::min(count, input.length - offset);
      }
      for (size_t i = 0; i < steps_.size(); ++i) {
        const Step& step = steps_[i];
        float* result = i + 1 == steps_.size() ? output.data<float>() + at
                                               : scratch.data<float>() + step.block * block;
        Apply(step, operands[step.first], operands[step.second], result, count);
        operands[inputs_ + i].now = result;
        operands[inputs_ + i].is_scalar = false;
      }
    }
  }

  [[gnu::always_inline]] static void Apply(const Step& step, const Operand& x, const Operand& y,
                                           float* result, int64_t count) {
    if (step.unary) return step.unary(x.now, result, count);
    if (!step.binary.vectors) return simd::Activate(step.activation, x.now, result, count);
    const simd::BinaryLoop loop = y.is_scalar   ? step.binary.scalar_second
                                  : x.is_scalar ? step.binary.scalar_first
                                                : step.binary.vectors;
    loop(x.now, y.now, result, count);
  }

  const int inputs_;
  std::vector<Step> steps_;
  int blocks_ = 0;
  double cycles_ = 0;  // For one element.
};

}  // namespace

bool IsElementwiseStep(std::string_view op) {
  return FindIn(kUnaryOps, op) || FindIn(kBinaryOps, op);
}

bool RepeatsWhole(const Shape& input, const Shape& output) {
  int axis = -1;
  while (-axis <= std::min(input.rank(), output.rank()) && input[axis] == output[axis]) --axis;
  return input.Product(0, input.rank() + axis + 1) == 1;
}

OpTable FusedElementwiseOps() {
  static constexpr OpDef kOps[] = {
      {"_Elementwise", "(inputs: N * float32) -> (output: float32)",
       "N: int >= 1, ops: list(string) >= 1, firsts: list(int), seconds: list(int), "
       "activations: list(int), alphas: list(float)",
       Make<FusedElementwise>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
