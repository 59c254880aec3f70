#include "kernels/sparse/pick_rows.h"

#include "tensor/dispatch.h"

namespace tailrace {

void PickRows(const Tensor& source, std::span<const int64_t> rows, int64_t width, Tensor& target,
              int64_t first, const Tensor* fallback) {
  DispatchBySize(target.dtype(), [&]<class T>() {
    const T* present = source.data<T>();
    const T* absent = fallback ? fallback->data<T>() : present;
    T* to = target.data<T>() + first * width;
    if (width == 1) {
      for (const int64_t row : rows) *to++ = *(row < 0 ? absent : present + row);
    } else {
      for (const int64_t row : rows) {
        to = std::copy_n(row < 0 ? absent : present + row * width, width, to);
      }
    }
  });
}

void FillRows(const Tensor& row, Tensor& target) {
  if (target.size() == 0) return;
  CopyRun(row, 0, target, 0, row.size());
  // The filled part doubles, until copying it would spill out of the cache.
  constexpr int64_t kLargestDoubled = 1024;
  int64_t period = row.size();
  for (int64_t filled = period; filled < target.size(); filled += period) {
    if (filled <= kLargestDoubled) period = filled;
    CopyRun(target, 0, target, filled, std::min(period, target.size() - filled));
  }
}

}  // namespace tailrace
