// Activation functions. Sigmoid and Tanh are with the other mathematical functions.

#include "simd/activation.h"

#include <cmath>

#include "kernels/math/elementwise.h"

namespace tailrace {
namespace {

using simd::ActivationKind;

struct Relu : Function<kRealTypes | DType::kQInt8> {
  static constexpr auto kSimd = simd::UnaryOp::kRelu;
  template <class T>
  static T Apply(T x) {
    return std::max(x, T(0));
  }
};

struct Relu6 : Function<kRealTypes> {
  static constexpr auto kSimd = simd::UnaryOp::kRelu6;
  template <class T>
  static T Apply(T x) {
    return std::min(Relu::Apply(x), T(6));
  }
};

struct Elu : Function<kFloatTypes, kModerate> {
  static constexpr auto kSimd = simd::UnaryOp::kElu;
  static double Apply(double x) { return x < 0 ? std::expm1(x) : x; }
};

struct Selu : Function<kFloatTypes, kModerate> {
  static constexpr auto kSimd = simd::UnaryOp::kSelu;
  static double Apply(double x) {
    return simd::kSeluScale * (x < 0 ? simd::kSeluAlpha * std::expm1(x) : x);
  }
};

struct Softplus : Function<kFloatTypes, kModerate> {
  static constexpr auto kSimd = simd::UnaryOp::kSoftplus;
  static double Apply(double x) { return Relu::Apply(x) + std::log1p(std::exp(-std::fabs(x))); }
};

struct Softsign : Function<kFloatTypes> {
  static constexpr auto kSimd = simd::UnaryOp::kSoftsign;
  static double Apply(double x) { return x / (1 + std::fabs(x)); }
};

// LeakyRelu, or the activation that an attribute names.
class Activation final : public Kernel {
 public:
  explicit Activation(const Attrs& attrs)
      : activation_{ActivationKind::kLeakyRelu, attrs.Float("alpha")} {
    if (!attrs.Has("activation")) return;
    const int64_t kind = attrs.Int("activation");
    TR_REQUIRE(kind >= 0 && kind <= static_cast<int64_t>(ActivationKind::kGeluTanh),
               "there is no activation {}", kind);
    activation_.kind = static_cast<ActivationKind>(kind);
  }

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    const double cycles = activation_.kind <= ActivationKind::kLeakyRelu ? 0.25 : 2;
    Broadcast({&c.input(0)}, c.output(0), {cycles}, [&](const ElementRun& run) {
      if (c.dtype(0) != DType::kFloat64) {
        return simd::Activate(activation_, run.input<float>(0), run.out<float>(), run.count);
      }
      const double* x = run.input<double>(0);
      double* y = run.out<double>();
      const double slopes[] = {activation_.alpha, 1};
      for (int64_t i = 0; i < run.count; ++i) y[i] = x[i] * slopes[x[i] > 0];
    });
  }

 private:
  simd::Activation activation_;
};

constexpr std::string_view kActivation = "(features: T) -> (activations: T)";

}  // namespace

OpTable ActivationOps() {
  static constexpr OpDef kOps[] = {
      {"Elu", kActivation, "T: floating", MakeUnary<Elu>, kInPlace},
      {"LeakyRelu", kActivation, "alpha = 0.2, T: floating = float32", Make<Activation>, kInPlace},
      {"Relu", kActivation, "T: {real, qint8}", MakeUnary<Relu>, kInPlace},
      {"Relu6", kActivation, "T: real", MakeUnary<Relu6>, kInPlace},
      {"Selu", kActivation, "T: floating", MakeUnary<Selu>, kInPlace},
      {"Softplus", kActivation, "T: floating", MakeUnary<Softplus>, kInPlace},
      {"Softsign", kActivation, "T: floating", MakeUnary<Softsign>, kInPlace},
      {"_Activation", "(x: float32) -> (y: float32)", "activation = 0, alpha = 0.0",
       Make<Activation>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
