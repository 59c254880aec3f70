#include "op/health.h"

#include <cmath>
#include <mutex>

#include "base/parallel.h"
#include "simd/statistics.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

template <class T>
void AddOneByOne(TensorHealth& health, const T* values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const double value = static_cast<Wide<T>>(values[i]);
    if (std::isnan(value)) {
      ++health.nans;
    } else if (std::isinf(value)) {
      ++(value < 0 ? health.negative_infinities : health.positive_infinities);
    } else {
      health.negatives += value < 0;
      health.positives += value > 0;
      health.min = std::min(health.min, value);
      health.max = std::max(health.max, value);
    }
  }
}

}  // namespace

void TensorHealth::Add(const TensorHealth& other) {
  negative_infinities += other.negative_infinities;
  positive_infinities += other.positive_infinities;
  nans += other.nans;
  negatives += other.negatives;
  positives += other.positives;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

void TensorHealth::AddFloats(const float* values, int64_t count, bool count_signs) {
  // Only a block that has an Inf or NaN is gone through again.
  constexpr int64_t kBlock = 1 << 14;
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    const int64_t size = std::min(kBlock, count - begin);
    const simd::FloatStatistics block = simd::MeasureFloats(values + begin, size, count_signs);
    if (block.is_finite) {
      Add({.negatives = block.negatives,
           .positives = block.positives,
           .min = block.min,
           .max = block.max});
    } else {
      AddOneByOne(*this, values + begin, size);
    }
  }
}

TensorHealth MeasureHealth(const Tensor& tensor, bool count_signs) {
  TensorHealth health;
  DType dtype = tensor.dtype();
  int64_t count = tensor.size();
  if (kComplexTypes.contains(dtype)) {
    dtype = dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    count *= 2;
  }
  if (!kFloatTypes.contains(dtype) || !tensor.is_allocated()) return health;

  std::mutex mutex;
  ParallelFor(count, dtype == DType::kFloat32 ? 0.3 : 4, [&](int64_t begin, int64_t end) {
    TensorHealth part;
    Dispatch<kFloatTypes>(dtype, [&]<class T>() {
      const T* values = reinterpret_cast<const T*>(tensor.bytes()) + begin;
      if constexpr (std::is_same_v<T, float>) {
        part.AddFloats(values, end - begin, count_signs);
      } else {
        AddOneByOne(part, values, end - begin);
      }
    });
    const std::lock_guard lock(mutex);
    health.Add(part);
  });
  return health;
}

}  // namespace tailrace
