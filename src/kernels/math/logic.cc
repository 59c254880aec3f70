// Comparisons, and logic on bools and on the bits of integers.

#include <algorithm>
#include <cmath>

#include "kernels/math/elementwise.h"

namespace tailrace {
namespace {

template <bool kEqual>
struct Equals : Function<kNumberTypes | kQuantizedTypes | DType::kString> {
  static constexpr bool kIgnoresSign = true;
  template <class T>
  static bool Apply(const T& x, const T& y) {
    return (x == y) == kEqual;
  }
};

struct Less : Function<kRealTypes> {
  template <class T>
  static bool Apply(T x, T y) {
    return x < y;
  }
};

struct LessEqual : Function<kRealTypes> {
  template <class T>
  static bool Apply(T x, T y) {
    return x <= y;
  }
};

struct OnBits : Function<kIntegerTypes> {
  static constexpr bool kIgnoresSign = true;
};

struct And : OnBits {
  template <class T>
  static T Apply(T x, T y) {
    return x & y;
  }
};

struct Or : OnBits {
  template <class T>
  static T Apply(T x, T y) {
    return x | y;
  }
};

struct Xor : OnBits {
  template <class T>
  static T Apply(T x, T y) {
    return x ^ y;
  }
};

struct Not : OnBits {
  template <class T>
  static T Apply(T x) {
    return ~x;
  }
};

struct LogicalNot : Function<DType::kInt8> {
  static bool Apply(int8_t x) { return x == 0; }
};

template <class T>
int ShiftCount(T count) {
  return static_cast<int>(std::clamp<T>(count, 0, 8 * sizeof(T) - 1));
}

struct LeftShift : Function<kIntegerTypes> {
  template <class T>
  static T Apply(T x, T y) {
    return static_cast<std::make_unsigned_t<T>>(x) << ShiftCount(y);
  }
};

struct RightShift : Function<kIntegerTypes> {
  template <class T>
  static T Apply(T x, T y) {
    return x >> ShiftCount(y);
  }
};

// Greater and GreaterEqual, as the opposite comparison of the swapped inputs.
class Swapped final : public Kernel {
 public:
  Swapped(const Attrs& attrs, BinaryFunction (*find)(DType)) : function_(find(attrs.Type("T"))) {}
  void InferShapes(ShapeContext& c) const override { BroadcastInputShapes(c); }
  void Run(RunContext& c) const override { Apply(function_, c.input(1), c.input(0), c.output(0)); }

 private:
  BinaryFunction function_;
};

// Equal or NotEqual that answers with one scalar if the shapes do not broadcast.
class LenientEquality final : public Kernel {
 public:
  LenientEquality(const BinaryFunction& function, bool if_incompatible)
      : function_(function), if_incompatible_(if_incompatible) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape &x = c.shape(0), &y = c.shape(1);
    if (AreIncompatible(x, y)) return c.set_shape(0, {});
    if ((x.is_known() && y.is_known()) || x.rank() == 0 || y.rank() == 0) BroadcastInputShapes(c);
  }

  void Run(RunContext& c) const override {
    if (AreIncompatible(c.shape(0), c.shape(1))) {
      *c.output(0).data<bool>() = if_incompatible_;
    } else {
      Apply(function_, c.input(0), c.input(1), c.output(0));
    }
  }

 private:
  static bool AreIncompatible(const Shape& x, const Shape& y) {
    for (int back = 1; back <= std::min(x.rank(), y.rank()); ++back) {
      const int64_t a = x[-back], b = y[-back];
      if (a != b && a != 1 && b != 1 && a >= 0 && b >= 0) return true;
    }
    return false;
  }

  BinaryFunction function_;
  bool if_incompatible_;
};

template <bool kEqual>
std::unique_ptr<Kernel> MakeEquality(const Attrs& attrs) {
  if (attrs.Bool("incompatible_shape_error")) return MakeBinary<Equals<kEqual>>(attrs);
  return std::make_unique<LenientEquality>(FindBinary<Equals<kEqual>>(OperandType(attrs)), !kEqual);
}

class ApproximateEqual final : public Kernel {
 public:
  explicit ApproximateEqual(const Attrs& attrs) : tolerance_(attrs.Float("tolerance")) {
    Dispatch<kTypes>(attrs.Type("T"), []<class T>() {});
  }

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, MergeShapes(c.shape(0), c.shape(1), "x and y"));
  }

  void Run(RunContext& c) const override {
    Dispatch<kTypes>(c.dtype(0), [&]<class T>() {
      const T *x = c.input(0).data<T>(), *y = c.input(1).data<T>();
      bool* z = c.output(0).data<bool>();
      ParallelFor(c.input(0).size(), 1, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) z[i] = std::abs(x[i] - y[i]) < tolerance_;
      });
    });
  }

 private:
  static constexpr DTypeSet kTypes = DTypeSet(DType::kFloat32) | DType::kFloat64;

  float tolerance_;
};

constexpr std::string_view kComparison = "(x: T, y: T) -> (z: bool)";
constexpr std::string_view kEqualityAttrs = "T: type, incompatible_shape_error = true";
constexpr std::string_view kLogical = "(x: bool, y: bool) -> (z: bool)";
constexpr std::string_view kBinary = "(x: T, y: T) -> (z: T)";

}  // namespace

OpTable LogicOps() {
  static constexpr OpDef kOps[] = {
      {"Equal", kComparison, kEqualityAttrs, MakeEquality<true>},
      {"NotEqual", kComparison, kEqualityAttrs, MakeEquality<false>},
      {"ApproximateEqual", kComparison, "T: numeric, tolerance = 1e-05", Make<ApproximateEqual>},
      {"Less", kComparison, "T: real", MakeBinary<Less>},
      {"LessEqual", kComparison, "T: real", MakeBinary<LessEqual>},
      {"Greater", kComparison, "T: real", Make<Swapped, FindBinary<Less>>},
      {"GreaterEqual", kComparison, "T: real", Make<Swapped, FindBinary<LessEqual>>},
      {"LogicalAnd", kLogical, "", MakeBinary<And>, kInPlace},
      {"LogicalOr", kLogical, "", MakeBinary<Or>, kInPlace},
      {"LogicalNot", "(x: bool) -> (y: bool)", "", MakeUnary<LogicalNot>, kInPlace},
      {"BitwiseAnd", kBinary, "T: integer", MakeBinary<And>, kInPlace},
      {"BitwiseOr", kBinary, "T: integer", MakeBinary<Or>, kInPlace},
      {"BitwiseXor", kBinary, "T: integer", MakeBinary<Xor>, kInPlace},
      {"Invert", "(x: T) -> (y: T)", "T: integer", MakeUnary<Not>, kInPlace},
      {"LeftShift", kBinary, "T: integer", MakeBinary<LeftShift>, kInPlace},
      {"RightShift", kBinary, "T: integer", MakeBinary<RightShift>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
