#include "kernels/math/broadcast.h"

#include <algorithm>
#include <cstring>

#include "kernels/kernel_support.h"
#include "kernels/math/cast.h"

namespace tailrace {
namespace {

// Repeated elements are written out in blocks that stay in the first-level cache.
constexpr int64_t kBlockBytes = 4096;
// Below this, a call for each row costs more than gathering rows into a block.
constexpr int64_t kShortRow = 32;
// Threads take multiples of this many elements, so that they seldom share a cache line.
constexpr int64_t kGrain = 64;

struct Axis {
  int64_t size;
  int64_t strides[kMaxBroadcastInputs];  // In elements; 0 where an input repeats.
};

// The output's axes from the innermost, with neighbours merged where every input allows it. There
// are at least two: the columns and the rows.
SmallVector<Axis, 6> MergeAxes(std::span<const Tensor* const> inputs, const Shape& shape) {
  SmallVector<Axis, 6> axes;
  int64_t extents[kMaxBroadcastInputs] = {1, 1, 1, 1};
  unsigned previous_repeats = ~0U;
  for (int back = 1; back <= shape.rank(); ++back) {
    Axis axis = {.size = shape[-back]};
    if (axis.size == 1) continue;
    unsigned repeats = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (back > inputs[i]->rank() || inputs[i]->dim(-back) == 1) {
        repeats |= 1 << i;
      } else {
        axis.strides[i] = extents[i];
        extents[i] *= axis.size;
      }
    }
    if (repeats == previous_repeats) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
    previous_repeats = repeats;
  }
  if (axes.empty()) axes.push_back({1, {1, 1, 1, 1}});
  if (axes.size() == 1) axes.push_back({1, {}});
  return axes;
}

// Part of one input, as a matrix.
struct Tile {
  const std::byte* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
};

template <class T>
void Expand(const Tile& tile, int64_t row_stride, int64_t column_stride, T* to) {
  constexpr int64_t kVector = 16 / sizeof(T);
  const auto* from = reinterpret_cast<const T*>(tile.data);
  const int64_t rows = tile.rows, columns = tile.columns;
  for (int64_t row = 0; row < rows; ++row, from += row_stride, to += columns) {
    if (column_stride != 0) {
      std::memcpy(to, from, columns * sizeof(T));
      continue;
    }
    // Whole vectors, which may spill into the next row or the block's slack.
    const T value = *from;
    for (int64_t i = 0; i < columns; i += kVector) {
      for (int64_t j = 0; j < kVector; ++j) to[i + j] = value;
    }
  }
}

// One input's repetitions, written out. They are kept while the same ones are asked for.
class Expansion {
 public:
  const void* Of(DType dtype, const Tile& tile, int64_t row_stride, int64_t column_stride) {
    if (tile.data != held_.data || tile.columns != held_.columns || tile.rows > held_.rows) {
      DispatchBySize(dtype, [&]<class T>() {
        if constexpr (std::is_trivially_copyable_v<T>) {
          Expand(tile, row_stride, column_stride, reinterpret_cast<T*>(bytes_));
        }
      });
      held_ = tile;
    }
    return bytes_;
  }

 private:
  alignas(64) std::byte bytes_[kBlockBytes + 16];
  Tile held_;
};

class Walker {
 public:
  Walker(std::span<const Tensor* const> inputs, Tensor& output, const BroadcastOptions& options,
         FunctionRef<void(const ElementRun&)> body)
      : inputs_(inputs), output_(output), body_(body), axes_(MergeAxes(inputs, output.shape())) {
    const Axis& columns = axes_[0];
    size_t largest = 1;
    int repeating = 0;
    bool is_plain = true;
    bool rows_recur = true;  // Whether one expansion serves many tiles.
    for (size_t i = 0; i < inputs.size(); ++i) {
      const DType dtype = inputs[i]->dtype();
      largest = std::max(largest, SizeOf(dtype));
      is_plain &= IsPlain(dtype);
      widens_ |= options.widen_halves && kHalfTypes.contains(dtype);
      if (columns.strides[i] == 0) {
        ++repeating;
        scalar_input_ = static_cast<int>(i);
        rows_recur &= axes_[1].strides[i] == 0;
      }
    }
    widens_ |= options.widen_halves && kHalfTypes.contains(output.dtype());
    const int64_t block = kBlockBytes / static_cast<int64_t>(largest);
    if (is_plain && (columns.size < kShortRow || (rows_recur && axes_[1].size >= 16))) {
      // Filling a block costs as much as using it, so a small output takes a small one.
      const int64_t worthwhile =
          columns.size < kShortRow ? std::max<int64_t>(16, axes_[1].size / 4) : axes_[1].size / 8;
      max_rows_ = std::clamp<int64_t>(block / columns.size, 1, worthwhile);
    }
    if (!options.accepts_scalar || widens_ || repeating != 1) scalar_input_ = -1;
    // Strings and objects cannot be copied as bytes, so they repeat by runs of one.
    max_columns_ = repeating == 0 || scalar_input_ >= 0 ? columns.size : is_plain ? block : 1;
  }

  void Walk(int64_t begin, int64_t end) const {
    const Axis& columns = axes_[0];
    const Axis& rows = axes_[1];
    Dims index(axes_.size());
    int64_t offsets[kMaxBroadcastInputs] = {};
    for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].size) {
      Advance(axis, rest % axes_[axis].size, index, offsets);
    }
    Expansion expansions[kMaxBroadcastInputs];
    for (int64_t at = begin; at < end;) {
      Tile tile = {.rows = 1,
                   .columns = std::min({columns.size - index[0], end - at, max_columns_})};
      if (max_rows_ > 1 && tile.columns == columns.size) {
        tile.rows = std::min(max_rows_, rows.size - index[1]);
        if (tile.rows * columns.size > end - at) tile.rows = (end - at) / columns.size;
      }
      ElementRun run = {.output = output_.bytes() + at * SizeOf(output_.dtype()),
                        .count = tile.rows * tile.columns,
                        .scalar_input = tile.rows == 1 ? scalar_input_ : -1};
      for (int i = 0; i < inputs_.size(); ++i) {
        const DType dtype = inputs_[i]->dtype();
        tile.data = inputs_[i]->bytes() + offsets[i] * SizeOf(dtype);
        const bool is_contiguous =
            columns.strides[i] != 0 && (tile.rows == 1 || rows.strides[i] != 0);
        run.inputs[i] = is_contiguous || run.count == 1 || i == run.scalar_input
                            ? tile.data
                            : expansions[i].Of(dtype, tile, rows.strides[i], columns.strides[i]);
      }
      widens_ ? RunOnFloats(run) : body_(run);
      at += run.count;
      if (tile.columns == columns.size) {
        Advance(1, tile.rows, index, offsets);
      } else {
        Advance(0, tile.columns, index, offsets);
      }
    }
  }

 private:
  // Moves along an axis, at most to its end, which carries into the next.
  void Advance(size_t axis, int64_t steps, Dims& index, int64_t* offsets) const {
    for (; axis < axes_.size(); ++axis, steps = 1) {
      const bool wraps = index[axis] + steps == axes_[axis].size;
      if (wraps) steps = -index[axis];
      index[axis] += steps;
      for (int i = 0; i < kMaxBroadcastInputs; ++i) offsets[i] += steps * axes_[axis].strides[i];
      if (!wraps) return;
    }
  }

  void RunOnFloats(const ElementRun& run) const {
    constexpr int64_t kFloats = 512;
    alignas(64) float floats[kMaxBroadcastInputs + 1][kFloats];
    const bool narrows = kHalfTypes.contains(output_.dtype());
    for (int64_t at = 0; at < run.count; at += kFloats) {
      void* output = run.out<std::byte>() + at * SizeOf(output_.dtype());
      ElementRun part = {.output = narrows ? floats[kMaxBroadcastInputs] : output,
                         .count = std::min(kFloats, run.count - at)};
      for (int i = 0; i < inputs_.size(); ++i) {
        const DType dtype = inputs_[i]->dtype();
        part.inputs[i] = run.input<std::byte>(i) + at * SizeOf(dtype);
        if (!kHalfTypes.contains(dtype)) continue;
        HalvesToFloats(dtype, part.inputs[i], floats[i], part.count);
        part.inputs[i] = floats[i];
      }
      body_(part);
      if (narrows) FloatsToHalves(output_.dtype(), part.out<float>(), output, part.count);
    }
  }

  std::span<const Tensor* const> inputs_;
  Tensor& output_;
  FunctionRef<void(const ElementRun&)> body_;
  SmallVector<Axis, 6> axes_;
  bool widens_ = false;
  int scalar_input_ = -1;
  int64_t max_rows_ = 1;
  int64_t max_columns_;
};

}  // namespace

void Broadcast(std::initializer_list<const Tensor*> inputs, Tensor& output,
               const BroadcastOptions& options, FunctionRef<void(const ElementRun&)> body) {
  const int64_t size = output.size();
  if (size == 0) return;
  const Walker walker({inputs.begin(), inputs.size()}, output, options, body);
  ParallelFor(CeilDiv(size, kGrain), options.cycles_per_element * kGrain,
              [&](int64_t begin, int64_t end) {
                walker.Walk(begin * kGrain, std::min(size, end * kGrain));
              });
}

}  // namespace tailrace
