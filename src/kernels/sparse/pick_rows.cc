#include "kernels/sparse/pick_rows.h"

#include "tensor/dispatch.h"

namespace tailrace {

void PickRows(const Tensor& source, std::span<const int64_t> rows, int64_t width, Tensor& target,
              int64_t first, const Tensor* fallback) {
  DispatchBySize(target.dtype(), [&]<class T>() {
    const T* present = source.data<T>();
    const T* absent = fallback ? fallback->data<T>() : present;
    T* to = target.data<T>() + first * width;
    const auto pick = [&](auto row_size) {
      for (const int64_t row : rows) {
        const T* from = row < 0 ? absent : present + row * row_size;
        for (int64_t i = 0; i < row_size; ++i) *to++ = from[i];
      }
    };
    // Single values and a matrix's indices are the usual rows.
    if (width == 1) return pick(std::integral_constant<int64_t, 1>());
    if (width == 2) return pick(std::integral_constant<int64_t, 2>());
    for (const int64_t row : rows)
      to = std::copy_n(row < 0 ? absent : present + row * width, width, to);
  });
}

}  // namespace tailrace
