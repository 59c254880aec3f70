// Softmax, and the cross-entropy losses built on it.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/math/elementwise.h"
#include "simd/normalize.h"

namespace tailrace {
namespace {

constexpr DTypeSet kWideFloatTypes = kFloatTypes - kHalfTypes;

void SoftmaxOfDoubles(const double* x, double* y, int64_t count, bool take_log) {
  const double largest = *std::max_element(x, x + count);
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const double shifted = x[i] - largest, term = std::exp(shifted);
    y[i] = take_log ? shifted : term;
    sum += term;
  }
  const double norm = take_log ? std::log(sum) : 1 / sum;
  for (int64_t i = 0; i < count; ++i) y[i] = take_log ? y[i] - norm : y[i] * norm;
}

// Along the last axis of float32 or float64 tensors.
void Softmax(const Tensor& logits, Tensor& result, bool take_log) {
  if (logits.size() == 0) return;
  const int64_t classes = logits.dim(-1);
  ParallelFor(logits.size() / classes, 2.0 * classes + 30, [&](int64_t begin, int64_t end) {
    if (logits.dtype() == DType::kFloat32) {
      return (take_log ? simd::LogSoftmax : simd::Softmax)(logits.data<float>() + begin * classes,
                                                           result.data<float>() + begin * classes,
                                                           end - begin, classes);
    }
    for (int64_t at = begin * classes; at < end * classes; at += classes) {
      SoftmaxOfDoubles(logits.data<double>() + at, result.data<double>() + at, classes, take_log);
    }
  });
}

void SoftmaxShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(0), 1, "the logits");
  SameShapeAsInput(c);
}

template <bool kLog>
void RunSoftmax(RunContext& c) {
  if (!kHalfTypes.contains(c.dtype(0))) return Softmax(c.input(0), c.output(0), kLog);
  Tensor wide = Widened(c.input(0));
  Softmax(wide, wide, kLog);
  CastInto(wide, c.output(0));
}

// Widened, and repeated to fill `shape`.
Tensor Expanded(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return Widened(tensor);
  Tensor result(WideType(tensor.dtype()), shape);
  Broadcast({&tensor}, result, {}, [&](const ElementRun& run) {
    std::memcpy(run.output, run.inputs[0], run.count * SizeOf(result.dtype()));
  });
  return result;
}

// Fills in the loss and its gradient. The labels are int64 classes, or else a distribution for each
// row.
void CrossEntropy(RunContext& c, const Tensor& logits, const Tensor& labels) {
  const int64_t classes = logits.dim(1);
  Tensor log_probabilities(logits.dtype(), logits.shape());
  Softmax(logits, log_probabilities, true);
  ComputeAs(logits.dtype(), c.output(0), [&](Tensor& losses) {
    ComputeAs(logits.dtype(), c.output(1), [&](Tensor& gradients) {
      Softmax(logits, gradients, false);
      Dispatch<kWideFloatTypes>(logits.dtype(), [&]<class T>() {
        ParallelFor(losses.size(), 2.0 * classes, [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            const T* logs = log_probabilities.data<T>() + row * classes;
            T* gradient = gradients.data<T>() + row * classes;
            double loss = 0;
            if (labels.dtype() == DType::kInt64) {
              const int64_t label = labels.data<int64_t>()[row];
              TR_REQUIRE(InRange(label, classes), "the label {} is not in [0, {})", label, classes);
              loss -= logs[label];
              gradient[label] -= 1;
            } else {
              const T* weights = labels.data<T>() + row * classes;
              for (int64_t i = 0; i < classes; ++i) {
                loss -= weights[i] * logs[i];
                gradient[i] -= weights[i];
              }
            }
            losses.data<T>()[row] = static_cast<T>(loss);
          }
        });
      });
    });
  });
}

void DenseEntropyShapes(ShapeContext& c) {
  const Shape shape =
      WithRank(BroadcastShapes(c.shape(0), c.shape(1)), 2, "the broadcast of features and labels");
  c.set_shape(0, {shape[0]});
  c.set_shape(1, shape);
}

void RunDenseEntropy(RunContext& c) {
  const Shape shape = c.output_shape(1);
  CrossEntropy(c, Expanded(c.input(0), shape), Expanded(c.input(1), shape));
}

void SparseEntropyShapes(ShapeContext& c) {
  const Shape logits = WithRank(c.shape(0), 2, "features");
  const int64_t batch = MergeDims(logits[0], WithRank(c.shape(1), 1, "labels")[0],
                                  "the batch sizes of features and labels");
  TR_REQUIRE(logits[1] != 0, "features must have a class, but has shape {}", logits);
  c.set_shape(0, {batch});
  c.set_shape(1, {batch, logits[1]});
}

void RunSparseEntropy(RunContext& c) {
  CrossEntropy(c, Widened(c.input(0)), CastTensor(c.input(1), DType::kInt64));
}

}  // namespace

OpTable SoftmaxOps() {
  static constexpr OpDef kOps[] = {
      {"Softmax", "(logits: T) -> (softmax: T)", "T: floating",
       MakeFrom<SoftmaxShape, RunSoftmax<false>>, kInPlace},
      {"LogSoftmax", "(logits: T) -> (logsoftmax: T)", "T: floating",
       MakeFrom<SoftmaxShape, RunSoftmax<true>>, kInPlace},
      {"SoftmaxCrossEntropyWithLogits", "(features: T, labels: T) -> (loss: T, backprop: T)",
       "T: floating", MakeFrom<DenseEntropyShapes, RunDenseEntropy>},
      {"SparseSoftmaxCrossEntropyWithLogits",
       "(features: T, labels: Tlabels) -> (loss: T, backprop: T)",
       "T: floating, Tlabels: index = int64", MakeFrom<SparseEntropyShapes, RunSparseEntropy>},
  };
  return kOps;
}

}  // namespace tailrace
