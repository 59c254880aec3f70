// Ops that choose among values, or classify them.

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/math/elementwise.h"

namespace tailrace {
namespace {

template <class T>
void SelectRun(const ElementRun& run) {
  const auto* condition = run.input<uint8_t>(0);
  const T *yes = run.input<T>(1), *no = run.input<T>(2);
  T* out = run.out<T>();
  if constexpr (std::is_integral_v<T>) {
    VectorizedFor(run.count, [=](int64_t i) {
      const T mask = -T(condition[i] != 0);
      out[i] = (yes[i] & mask) | (no[i] & ~mask);
    });
  } else {
    for (int64_t i = 0; i < run.count; ++i) {
      const T& chosen = condition[i] ? yes[i] : no[i];
      if (&chosen != &out[i]) out[i] = chosen;
    }
  }
}

void Select(RunContext& c, const Tensor& condition) {
  if (condition.size() == 1) {
    const Tensor& chosen = c.input(*condition.data<uint8_t>() ? 1 : 2);
    if (chosen.shape() == c.output_shape(0)) return c.set_output(0, chosen);
  }
  const auto loop = DispatchBySize(c.dtype(1), []<class T>() { return &SelectRun<T>; });
  Broadcast({&condition, &c.input(1), &c.input(2)}, c.output(0), {.widen_halves = false},
            [&](const ElementRun& run) { loop(run); });
}

void SelectV2Shape(ShapeContext& c) {
  c.set_shape(0, BroadcastShapes(c.shape(0), BroadcastShapes(c.shape(1), c.shape(2))));
}

void RunSelectV2(RunContext& c) { Select(c, c.input(0)); }

// The condition is a scalar, a vector that chooses rows, or of the values' shape.
void SelectShape(ShapeContext& c) {
  const Shape& condition = c.shape(0);
  Shape shape = MergeShapes(c.shape(1), c.shape(2), "t and e");
  if (condition.rank() == 1 && shape.rank() != 0) {
    shape.Set(0, MergeDims(condition[0], shape[0], "the condition's size and the rows of t"));
  } else if (condition.rank() > 0) {
    shape = MergeShapes(condition, shape, "the condition and t");
  }
  c.set_shape(0, shape);
}

void RunSelect(RunContext& c) {
  Shape shape = c.shape(0);
  while (shape.rank() < c.shape(1).rank()) shape.Append(1);
  Select(c, c.input(0).Reshaped(shape));
}

void ClipShape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (int i : {1, 2}) {
    if (c.shape(i).rank() <= 0) continue;
    shape = MergeShapes(shape, c.shape(i), "t and a limit that is not a scalar");
  }
  c.set_shape(0, shape);
}

// The two parts of a complex number are clipped separately.
void RunClip(RunContext& c) {
  const DType dtype = c.dtype(0) == DType::kComplex64    ? DType::kFloat32
                      : c.dtype(0) == DType::kComplex128 ? DType::kFloat64
                                                         : WideType(c.dtype(0));
  const int parts = kComplexTypes.contains(c.dtype(0)) ? 2 : 1;
  Broadcast({&c.input(0), &c.input(1), &c.input(2)}, c.output(0), {0.5},
            [&](const ElementRun& run) {
              Dispatch<kRealTypes - kHalfTypes>(dtype, [&]<class T>() {
                const T *x = run.input<T>(0), *low = run.input<T>(1), *high = run.input<T>(2);
                VectorizedFor(run.count * parts, [=, y = run.out<T>()](int64_t i) {
                  y[i] = std::max(std::min(x[i], high[i]), low[i]);
                });
              });
            });
}

// How many boundaries satisfy `is_before`, which holds for a prefix. It does not branch on the
// data.
template <class Predicate>
int32_t CountPrefix(std::span<const float> boundaries, const Predicate& is_before) {
  if (boundaries.empty()) return 0;
  size_t first = 0;
  for (size_t length = boundaries.size(); length > 1; length -= length / 2) {
    first += is_before(boundaries[first + length / 2 - 1]) * (length / 2);
  }
  return static_cast<int32_t>(first + is_before(boundaries[first]));
}

class Bucketize final : public Kernel {
 public:
  explicit Bucketize(const Attrs& attrs) : boundaries_(attrs.Floats("boundaries")) {
    const auto unsorted = std::is_sorted_until(boundaries_.begin(), boundaries_.end());
    TR_REQUIRE(unsorted == boundaries_.end(), "the boundaries must be sorted, but {} follows {}",
               *unsorted, unsorted[-1]);
  }

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    Broadcast({&c.input(0)}, c.output(0), {kModerate}, [&](const ElementRun& run) {
      Dispatch<kIndexTypes | DType::kFloat32 | DType::kFloat64>(c.dtype(0), [&]<class T>() {
        for (int64_t i = 0; i < run.count; ++i) {
          const T value = run.input<T>(0)[i];
          run.out<int32_t>()[i] =
              CountPrefix(boundaries_, [=](float edge) { return !(value < edge); });
        }
      });
    });
  }

 private:
  std::vector<float> boundaries_;
};

void TreeBucketShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    WithRank(c.shape(c.num_outputs() + i), 1, "bucket_boundaries");
    c.set_shape(i, WithRank(c.shape(i), 1, "float_values"));
  }
}

// A bucket includes its upper boundary, and the last one also takes all larger values.
void RunTreeBucketize(RunContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    std::span<const float> boundaries = c.input(c.num_outputs() + i).span<float>();
    if (!boundaries.empty()) boundaries = boundaries.first(boundaries.size() - 1);
    const float* values = c.input(i).data<float>();
    for (int32_t& bucket : c.output(i).span<int32_t>()) {
      bucket = CountPrefix(boundaries, [value = *values++](float edge) { return edge < value; });
    }
  }
}

void RunCheckNumerics(RunContext& c) {
  const Tensor values = Widened(c.input(0));
  int has_nan = 0, has_infinity = 0;
  Dispatch<kFloatTypes - kHalfTypes>(values.dtype(), [&]<class T>() {
    const T* x = values.data<T>();
    VectorizedFor(values.size(), [&](int64_t i) {
      has_nan |= x[i] != x[i];
      has_infinity |= std::fabs(x[i]) == T(HUGE_VAL);
    });
  });
  // Programs search the message for these words.
  TR_REQUIRE(!has_nan && !has_infinity, "{} : Tensor had {} values", c.attrs().String("message"),
             !has_nan       ? "Inf"
             : has_infinity ? "Inf and NaN"
                            : "NaN");
  c.set_output(0, c.input(0));
}

constexpr std::string_view kSelect = "(condition: bool, t: T, e: T) -> (output: T)";

}  // namespace

OpTable SelectOps() {
  static constexpr OpDef kOps[] = {
      {"Select", kSelect, "T: type", MakeFrom<SelectShape, RunSelect>, kInPlace},
      {"SelectV2", kSelect, "T: type", MakeFrom<SelectV2Shape, RunSelectV2>, kInPlace},
      {"ClipByValue", "(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)", "T: numeric",
       MakeFrom<ClipShape, RunClip>, kInPlace},
      {"Bucketize", "(input: T) -> (output: int32)",
       "T: {index, float32, float64}, boundaries: list(float)", Make<Bucketize>},
      {"BoostedTreesBucketize",
       "(float_values: num_features * float32, bucket_boundaries: num_features * float32) -> "
       "(buckets: num_features * int32)",
       "num_features: int >= 0", MakeFrom<TreeBucketShapes, RunTreeBucketize>, 0,
       "TensorFlow 2.19 has no kernel; this one answers as earlier releases do."},
      {"CheckNumerics", "(tensor: T) -> (output: T)", "T: floating, message: string",
       MakeFrom<SameShapeAsInput, RunCheckNumerics>, kStateful},
  };
  return kOps;
}

}  // namespace tailrace
