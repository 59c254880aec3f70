// Recognises activation functions that are spelled out in elementwise ops.

#include <cmath>
#include <numbers>

#include "plan/rewriter.h"

namespace tailrace {
namespace {

using Kind = simd::ActivationKind;

// Authors round such constants differently, but all keep float32's seven digits or nearly.
bool IsAbout(double value, double exact) {
  return std::abs(value - exact) <= 1e-6 * std::abs(exact);
}

// A value written as a constant times some factors.
struct Product {
  double coefficient = 1;
  SmallVector<ValueId, 4> factors;

  bool Is(double exact, ValueId x) const {
    return IsAbout(coefficient, exact) && factors == ValueIds{x};
  }
};

class ActivationMatcher {
 public:
  // Matches functions of `x`.
  ActivationMatcher(const Rewriter& rewriter, ValueId x) : rewriter_(rewriter), x_(x) {}

  std::optional<Kind> Match(const Instruction& root) const {
    Product product;
    if (!ExpandInto(root, product, kMaxDepth) || product.factors.size() != 2) return std::nullopt;
    if (product.factors[1] == x_) std::swap(product.factors[0], product.factors[1]);
    const Instruction* gate = rewriter_.Producer(product.factors[1]);
    if (product.factors[0] != x_ || !gate) return std::nullopt;

    constexpr double kRootHalf = std::numbers::sqrt2 / 2;
    const double coefficient = product.coefficient;
    if (gate->Is("Sigmoid") && coefficient == 1 && Expand(gate->inputs[0]).Is(1, x_))
      return Kind::kSwish;
    if (gate->Is("Relu6") && IsAbout(coefficient, 1.0 / 6) && AddendOf(gate->inputs[0], 3) == x_)
      return Kind::kHardSwish;
    if (coefficient != 0.5) return std::nullopt;
    if (gate->Is("Erfc") && Expand(gate->inputs[0]).Is(-kRootHalf, x_)) return Kind::kGelu;
    const ValueId odd = AddendOf(product.factors[1], 1);
    if (odd == kNoValue) return std::nullopt;
    if (const Instruction* erf = rewriter_.Producer(odd, "Erf");
        erf && Expand(erf->inputs[0]).Is(kRootHalf, x_))
      return Kind::kGelu;
    if (const Instruction* tanh = rewriter_.Producer(odd, "Tanh");
        tanh && IsGeluPolynomial(tanh->inputs[0]))
      return Kind::kGeluTanh;
    return std::nullopt;
  }

 private:
  static constexpr int kMaxDepth = 3;

  Product Expand(ValueId id) const {
    Product product;
    ExpandInto(id, product, kMaxDepth);
    return product;
  }

  void ExpandInto(ValueId id, Product& product, int depth) const {
    if (const std::optional<float> scalar = rewriter_.ScalarFor(id, x_)) {
      product.coefficient *= *scalar;
      return;
    }
    const Instruction* producer = id != x_ && depth > 0 ? rewriter_.Producer(id) : nullptr;
    if (!producer || !ExpandInto(*producer, product, depth - 1)) product.factors.push_back(id);
  }

  bool ExpandInto(const Instruction& instruction, Product& product, int depth) const {
    const ValueIds& in = instruction.inputs;
    if (instruction.Is("Mul")) {
      ExpandInto(in[1], product, depth);
    } else if (instruction.Is("Neg")) {
      product.coefficient = -product.coefficient;
    } else if (instruction.Is("RealDiv") && rewriter_.ScalarFor(in[1], x_)) {
      product.coefficient /= *rewriter_.ScalarFor(in[1], x_);
    } else if (instruction.Is("Pow") && rewriter_.ScalarFor(in[1], x_) == 3 && in[0] == x_) {
      product.factors.append(ValueIds{x_, x_});
    } else {
      return false;
    }
    ExpandInto(in[0], product, depth);
    return true;
  }

  // The y for which the value is y + `constant`.
  ValueId AddendOf(ValueId id, float constant) const {
    const Instruction* sum = rewriter_.Producer(id);
    for (int side = 0; IsAdd(sum) && side < 2; ++side) {
      if (rewriter_.ScalarFor(sum->inputs[side], x_) == constant) return sum->inputs[1 - side];
    }
    return kNoValue;
  }

  // sqrt(2 / pi) * (x + 0.044715 * x^3).
  bool IsGeluPolynomial(ValueId id) const {
    const Product outer = Expand(id);
    if (outer.factors.size() != 1 || !IsAbout(outer.coefficient, std::sqrt(2 / std::numbers::pi)))
      return false;
    const Instruction* sum = rewriter_.Producer(outer.factors[0]);
    if (!IsAdd(sum) || (sum->inputs[0] != x_ && sum->inputs[1] != x_)) return false;
    const Product cubic = Expand(sum->inputs[sum->inputs[0] == x_ ? 1 : 0]);
    return IsAbout(cubic.coefficient, 0.044715) && cubic.factors == ValueIds{x_, x_, x_};
  }

  const Rewriter& rewriter_;
  const ValueId x_;
};

bool IsProduct(const Instruction* instruction) {
  return instruction && (instruction->Is("Mul") || instruction->Is("RealDiv"));
}

}  // namespace

std::optional<simd::Activation> ActivationOf(const Instruction& instruction) {
  constexpr std::pair<std::string_view, Kind> kOps[] = {{"Relu", Kind::kRelu},
                                                        {"Relu6", Kind::kRelu6},
                                                        {"Sigmoid", Kind::kSigmoid},
                                                        {"Tanh", Kind::kTanh}};
  for (const auto& [op, kind] : kOps) {
    if (instruction.Is(op)) return simd::Activation{kind};
  }
  if (instruction.Is("LeakyRelu"))
    return simd::Activation{Kind::kLeakyRelu, instruction.attrs().Float("alpha")};
  if (!instruction.Is("_Activation")) return std::nullopt;
  return simd::Activation{static_cast<Kind>(instruction.attrs().Int("activation")),
                          instruction.attrs().Float("alpha")};
}

bool FuseActivation(Rewriter& rewriter, const Instruction& root) {
  if (!IsProduct(&root)) return false;
  // Each of these functions is x times something, so x is an input of the root or of one above it.
  ValueIds candidates = root.inputs;
  for (ValueId id : root.inputs) {
    if (const Instruction* producer = rewriter.Producer(id); IsProduct(producer))
      candidates.append(producer->inputs);
  }
  for (ValueId x : candidates) {
    const std::optional<Kind> kind =
        rewriter.constant(x) ? std::nullopt : ActivationMatcher(rewriter, x).Match(root);
    if (!kind) continue;
    rewriter.Emit(BindOp("_Activation", {{"activation", static_cast<int>(*kind)}}), {x},
                  root.outputs[0]);
    return true;
  }
  return false;
}

}  // namespace tailrace
