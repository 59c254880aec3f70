// The walkers that gathers, scatters and segment reductions share. They see a tensor as a matrix,
// and take row numbers as int64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/memory.h"
#include "op/attrs.h"
#include "tensor/tensor.h"

namespace tailrace {

// A row number that stands for no row: a gather gives zeros, and a scatter does nothing.
inline constexpr int64_t kNoRow = -1;

using Rows = std::span<const int64_t>;

// Row numbers in scratch memory, so it must be a local variable.
class RowList {
 public:
  // Uninitialised.
  explicit RowList(int64_t size);
  // The elements of a tensor of any integer dtype.
  explicit RowList(const Tensor& indices);
  // One row for each vector along the last axis of `indices`, which points into the leading
  // dimensions of `shape`. A vector that is out of range fails, or becomes kNoRow.
  RowList(const Tensor& indices, const Shape& shape, bool ignore_bad);

  int64_t size() const { return size_; }
  int64_t* begin() const { return memory_.data<int64_t>(); }
  int64_t* end() const { return begin() + size_; }
  int64_t& operator[](int64_t i) const { return begin()[i]; }

  // Fails unless all are in [0, limit).
  void RequireBelow(int64_t limit, std::string_view what) const;
  // Fills a tensor of integers with as many of them as it holds. Fails if one does not fit.
  void StoreIn(Tensor& output) const;

 private:
  int64_t size_;
  Scratch memory_;
};

// The dimensions of `data` after the leading ones, which must be those of `indices`.
Shape ShapeAfterIndices(const Shape& data, const Shape& indices, std::string_view what);

// Whether the attribute bad_indices_policy, if there is one, says to ignore bad indices.
bool IgnoresBadIndices(const Attrs& attrs);

// to[i] = from[rows[i]], where a row has `row_size` elements.
void GatherRows(const Tensor& from, Rows rows, int64_t row_size, Tensor& to);

// The same along a middle axis: to[b, o, i, :] = from[b, o, rows[b, i], :].
struct GatherLayout {
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t axis_size = 0;
  int64_t row_size = 1;
};
void GatherRows(const Tensor& from, Rows rows, const GatherLayout& layout, Tensor& to);

// to[rows[i]] = from[i], in order. A `from_stride` of 0 writes the same row everywhere.
void ScatterRows(const Tensor& from, int64_t from_stride, Rows rows, int64_t row_size, Tensor& to);

}  // namespace tailrace
