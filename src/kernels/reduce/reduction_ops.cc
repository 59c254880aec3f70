// Ops that reduce or scan along axes.

#include <algorithm>
#include <limits>

#include "kernels/math/arithmetic.h"
#include "kernels/reduce/reduce.h"

namespace tailrace {
namespace {

AxisSet ReadAxes(const Tensor& indices, int rank) {
  AxisSet axes;
  for (int64_t i = 0; i < indices.size(); ++i) {
    const int axis = NormalizeAxis(indices.IntegerAt(i), rank, "a reduction axis");
    TR_REQUIRE(!axes[axis], "the reduction axes name axis {} twice", axis);
    axes.set(axis);
  }
  return axes;
}

class Reduction final : public Kernel {
 public:
  using Reducer = void (*)(const Tensor& input, const AxisSet& axes, Tensor& output);

  Reduction(const Attrs& attrs, Reducer reducer)
      : reducer_(reducer), keep_dims_(attrs.Bool("keep_dims")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape& input = c.shape(0);
    if (!input.has_rank()) return;
    const Tensor* indices = c.value(1);
    if (!indices) {
      if (keep_dims_) c.set_shape(0, Shape::OfRank(input.rank()));
      return;
    }
    const AxisSet axes = ReadAxes(*indices, input.rank());
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (!axes[axis] || keep_dims_) shape.Append(axes[axis] ? 1 : input[axis]);
    }
    c.set_shape(0, shape);
  }

  void Run(RunContext& c) const override {
    reducer_(c.input(0), ReadAxes(c.input(1), c.shape(0).rank()), c.output(0));
  }

 private:
  Reducer reducer_;
  bool keep_dims_;
};

template <ReduceOp kOp>
void ReduceBy(const Tensor& input, const AxisSet& axes, Tensor& output) {
  Reduce(kOp, input, axes, output);
}

void RunL2Loss(RunContext& c) {
  const Tensor values = Widened(c.input(0));
  Tensor squares(values.dtype(), values.shape());
  Apply(FindBinary<functions::Mul>(values.dtype()), values, values, squares);
  ComputeAs(values.dtype(), c.output(0), [&](Tensor& loss) {
    Reduce(ReduceOp::kSum, squares, AxisSet().set(), loss);
    Dispatch<kFloatTypes - kHalfTypes>(loss.dtype(), [&]<class T>() { *loss.data<T>() /= 2; });
  });
}

// A tensor that is not empty, as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(shape.Product(0, axis)),
        length(shape[axis]),
        inner(shape.Product(axis + 1, shape.rank())) {}

  // Calls body(matrix, left, width) for strips of columns, in parallel.
  void ForEachStrip(FunctionRef<void(int64_t, int64_t, int64_t)> body) const {
    const int64_t strips = CeilDiv(inner, kStrip);
    ParallelFor(outer * strips, 2.0 * length * std::min(inner, kStrip),
                [&](int64_t begin, int64_t end) {
                  int64_t matrix = begin / strips, left = begin % strips * kStrip;
                  for (int64_t task = begin; task < end; ++task) {
                    body(matrix, left, std::min(kStrip, inner - left));
                    left += kStrip;
                    if (left >= inner) left = 0, ++matrix;
                  }
                });
  }

  static constexpr int64_t kStrip = 256;
  int64_t outer;
  int64_t length;
  int64_t inner;
};

// The axis in input 1, or -1 while it or the rank is unknown.
int InferAxis(ShapeContext& c) {
  RequireScalar(c.shape(1), "the axis");
  RequireRankAtLeast(c.shape(0), 1, "the input");
  const Tensor* axis = c.value(1);
  return axis && c.shape(0).has_rank() ? NormalizeAxis(axis->AsInteger(), c.shape(0).rank()) : -1;
}

AroundAxis ViewInput(const RunContext& c) {
  return {c.shape(0), NormalizeAxis(c.input(1).AsInteger(), c.shape(0).rank())};
}

void ArgShape(ShapeContext& c) {
  const int axis = InferAxis(c);
  if (axis < 0) return c.set_shape(0, Shape::OfRank(c.shape(0).rank() - 1));
  TR_REQUIRE(c.shape(0)[axis] != 0, "axis {} of the shape {} is empty", axis, c.shape(0));
  c.set_shape(0, Shape(c.shape(0)).Erase(axis));
}

// The first of equal values wins, and NaN never does.
template <class T, bool kMax>
void FindExtremes(const T* x, int64_t length, int64_t stride, int64_t width, int64_t* indices) {
  constexpr T kWorst = kMax ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  if constexpr (std::is_same_v<T, float>) {
    if (stride == 1 && length >= 16) {
      *indices = (kMax ? simd::ArgMax : simd::ArgMin)(x, length);
      return;
    }
  }
  if (width == 1) {
    T best = kWorst;
    int64_t index = 0;
    for (int64_t i = 0; i < length; ++i) {
      if (kMax ? x[i * stride] > best : x[i * stride] < best) best = x[i * stride], index = i;
    }
    *indices = index;
    return;
  }
  T best[AroundAxis::kStrip];
  std::fill_n(best, width, kWorst);
  std::fill_n(indices, width, 0);
  for (int64_t i = 0; i < length; ++i, x += stride) {
    VectorizedFor(width, [&best, x, indices, i](int64_t j) {
      const T value = x[j], old = best[j];
      const int64_t wins = -int64_t{kMax ? value > old : value < old};
      indices[j] ^= (indices[j] ^ i) & wins;
      best[j] = kMax ? std::max(old, value) : std::min(old, value);
    });
  }
}

template <bool kMax>
void RunArg(RunContext& c) {
  if (c.input(0).size() == 0) return;
  const AroundAxis view = ViewInput(c);
  const Tensor input = Widened(c.input(0));
  const DType dtype = input.dtype() == DType::kBool ? DType::kUInt8 : StorageType(input.dtype());
  ComputeAs(DType::kInt64, c.output(0), [&](Tensor& indices) {
    view.ForEachStrip([&](int64_t matrix, int64_t left, int64_t width) {
      Dispatch<kRealTypes - kHalfTypes>(dtype, [&]<class T>() {
        FindExtremes<T, kMax>(input.data<T>() + matrix * view.length * view.inner + left,
                              view.length, view.inner, width,
                              indices.data<int64_t>() + matrix * view.inner + left);
      });
    });
  });
}

// Scans `width` columns whose rows are `step` apart, which is negative to go backwards.
template <class F, class T>
void ScanColumns(const T* x, T* y, int64_t length, int64_t step, int64_t width, bool exclusive) {
  const T identity = T(std::is_same_v<F, functions::Mul> ? 1 : 0);
  for (int64_t j = 0; j < width; ++j) y[j] = exclusive ? identity : x[j];
  const int64_t lag = exclusive ? step : 0;
  if (width == 1) {
    T total = *y;
    for (int64_t i = 1; i < length; ++i) y[i * step] = total = F::Apply(total, x[i * step - lag]);
    return;
  }
  for (int64_t i = 1; i < length; ++i) {
    internal::BinaryLoop<F, T>(y + (i - 1) * step, x + (i * step - lag), y + i * step, width);
  }
}

template <class F>
class Scan final : public Kernel {
 public:
  explicit Scan(const Attrs& attrs)
      : dtype_(internal::LoopType(attrs.Type("T"), kNumberTypes, true)),
        exclusive_(attrs.Bool("exclusive")),
        reverse_(attrs.Bool("reverse")) {}

  void InferShapes(ShapeContext& c) const override {
    InferAxis(c);
    SameShapeAsInput(c);
  }

  void Run(RunContext& c) const override {
    if (c.input(0).size() == 0) return;
    const AroundAxis view = ViewInput(c);
    const Tensor input = Widened(c.input(0));
    ComputeAs(input.dtype(), c.output(0), [&](Tensor& output) {
      view.ForEachStrip([&](int64_t matrix, int64_t left, int64_t width) {
        const int64_t first =
            (matrix * view.length + (reverse_ ? view.length - 1 : 0)) * view.inner + left;
        Dispatch<kNumberTypes - kHalfTypes - kUnsignedTypes>(dtype_, [&]<class T>() {
          ScanColumns<F>(input.data<T>() + first, output.data<T>() + first, view.length,
                         reverse_ ? -view.inner : view.inner, width, exclusive_);
        });
      });
    });
  }

 private:
  DType dtype_;
  bool exclusive_;
  bool reverse_;
};

template <ReduceOp kOp>
constexpr auto kMakeReduction = Make<Reduction, ReduceBy<kOp>>;

constexpr std::string_view kReduction = "(input: T, reduction_indices: Tidx) -> (output: T)";
constexpr std::string_view kLogical = "(input: bool, reduction_indices: Tidx) -> (output: bool)";
constexpr std::string_view kArg = "(input: T, dimension: Tidx) -> (output: output_type)";
constexpr std::string_view kScan = "(x: T, axis: Tidx) -> (out: T)";
constexpr std::string_view kNumericAttrs = "keep_dims = false, T: numeric, Tidx: index = int32";
constexpr std::string_view kOrderedAttrs =
    "keep_dims = false, T: {real, quantized}, Tidx: index = int32";
constexpr std::string_view kLogicalAttrs = "keep_dims = false, Tidx: index = int32";
constexpr std::string_view kScanAttrs =
    "exclusive = false, reverse = false, T: numeric, Tidx: index = int32";

}  // namespace

OpTable ReductionOps() {
  static constexpr OpDef kOps[] = {
      {"Sum", kReduction, kNumericAttrs, kMakeReduction<ReduceOp::kSum>},
      {"Prod", kReduction, kNumericAttrs, kMakeReduction<ReduceOp::kProduct>},
      {"Mean", kReduction, kNumericAttrs, Make<Reduction, ReduceMean>},
      {"Max", kReduction, kOrderedAttrs, kMakeReduction<ReduceOp::kMax>},
      {"Min", kReduction, kOrderedAttrs, kMakeReduction<ReduceOp::kMin>},
      {"All", kLogical, kLogicalAttrs, kMakeReduction<ReduceOp::kMin>},
      {"Any", kLogical, kLogicalAttrs, kMakeReduction<ReduceOp::kMax>},
      {"L2Loss", "(t: T) -> (output: T)", "T: floating", MakeFrom<ScalarOutputs, RunL2Loss>},
      {"ArgMax", kArg,
       "T: {real, quantized, bool}, Tidx: {index, int16} = int32, "
       "output_type: {index, int16, uint16} = int64",
       MakeFrom<ArgShape, RunArg<true>>},
      {"ArgMin", kArg,
       "T: {real, quantized, bool}, Tidx: index = int32, output_type: index = int64",
       MakeFrom<ArgShape, RunArg<false>>},
      {"Cumsum", kScan, kScanAttrs, Make<Scan<functions::Add>>},
      {"Cumprod", kScan, kScanAttrs, Make<Scan<functions::Mul>>},
  };
  return kOps;
}

}  // namespace tailrace
