#include "kernels/math/broadcast.h"

#include <algorithm>
#include <array>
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

// One run spans at most this many axes.
constexpr int kTileRank = 3;

struct Axis {
  int64_t size;
  int64_t strides[kMaxBroadcastInputs];  // In elements; 0 where an input repeats.
};

// The output's axes from the innermost, with neighbours merged where every input allows it. There
// are at least three: the columns, the rows and the planes.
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
  while (axes.size() < kTileRank) axes.push_back({1, {}});
  return axes;
}

// How far a run reaches along the columns, the rows and the planes. Only the outermost that is
// more than 1 may be less than its whole axis.
using Tile = std::array<int64_t, kTileRank>;

template <class T>
void Expand(const T* from, const Tile& tile, const Tile& strides, T* to) {
  constexpr int64_t kVector = 16 / sizeof(T);
  const auto [columns, rows, planes] = tile;
  const auto [column_stride, row_stride, plane_stride] = strides;
  for (int64_t plane = 0; plane < planes; ++plane, from += plane_stride) {
    for (int64_t row = 0; row < rows; ++row, to += columns) {
      const T* source = from + row * row_stride;
      if (column_stride == 0) {
        // Whole vectors, which may spill into the next row or the block's slack.
        const T value = *source;
        for (int64_t i = 0; i < columns; i += kVector) {
          for (int64_t j = 0; j < kVector; ++j) to[i + j] = value;
        }
      } else if (columns <= 4) {
        for (int64_t i = 0; i < 4; ++i) to[i] = source[std::min(i, columns - 1)];
      } else {
        std::memcpy(to, source, columns * sizeof(T));
      }
    }
  }
}

// One input's repetitions, written out. They are kept while the same ones are asked for.
class Expansion {
 public:
  const void* Of(DType dtype, const void* from, const Tile& tile, const Tile& strides) {
    const bool is_held = from == from_ && tile[0] == tile_[0] && tile[2] <= tile_[2] &&
                         (tile[1] == tile_[1] || (tile[2] == 1 && tile[1] < tile_[1]));
    if (is_held) return bytes_;
    DispatchBySize(dtype, [&]<class T>() {
      if constexpr (std::is_trivially_copyable_v<T>) {
        Expand(static_cast<const T*>(from), tile, strides, reinterpret_cast<T*>(bytes_));
      }
    });
    from_ = from;
    tile_ = tile;
    return bytes_;
  }

 private:
  alignas(64) std::byte bytes_[kBlockBytes + 64];
  const void* from_ = nullptr;
  Tile tile_ = {};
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
    if (is_plain && columns.size < kShortRow) {
      max_tile_ = block;
    } else if (is_plain && rows_recur) {
      // Filling a block costs as much as using it, so a few rows take a small one.
      max_tile_ = std::min(block, axes_[1].size / 8 * columns.size);
    }
    const bool spans_rows = axes_[1].size > 1 && max_tile_ >= 2 * columns.size;
    if (!options.accepts_scalar || repeating != 1 || spans_rows) scalar_input_ = -1;
    // Strings and objects cannot be copied as bytes, so they repeat by runs of one.
    max_columns_ = repeating == 0 || scalar_input_ >= 0 ? columns.size : is_plain ? block : 1;
  }

  void Walk(int64_t begin, int64_t end) const {
    Dims index(axes_.size());
    int64_t offsets[kMaxBroadcastInputs] = {};
    for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].size) {
      Advance(axis, rest % axes_[axis].size, index, offsets);
    }
    Expansion expansions[kMaxBroadcastInputs];
    for (int64_t at = begin; at < end;) {
      Tile tile = {std::min({axes_[0].size - index[0], end - at, max_columns_}), 1, 1};
      ElementRun run = {.output = output_.bytes() + at * SizeOf(output_.dtype()),
                        .count = tile[0],
                        .scalar_input = scalar_input_};
      const int64_t room = std::min(max_tile_, end - at);
      int outermost = 0;
      while (outermost + 1 < kTileRank && tile[outermost] == axes_[outermost].size &&
             2 * run.count <= room) {
        ++outermost;
        tile[outermost] = std::min(axes_[outermost].size - index[outermost], room / run.count);
        run.count *= tile[outermost];
      }

      bool expands = false;
      for (int i = 0; i < inputs_.size(); ++i) {
        const DType dtype = inputs_[i]->dtype();
        run.inputs[i] = inputs_[i]->bytes() + offsets[i] * SizeOf(dtype);
        const Tile strides = {axes_[0].strides[i], axes_[1].strides[i], axes_[2].strides[i]};
        bool repeats = false;
        for (int axis = 0; axis <= outermost; ++axis)
          repeats |= tile[axis] > 1 && strides[axis] == 0;
        if (!repeats || i == run.scalar_input) continue;
        run.inputs[i] = expansions[i].Of(dtype, run.inputs[i], tile, strides);
        expands = true;
      }

      if (outermost == 0 && !expands && tile[0] == axes_[0].size) {
        outermost = 1;
        tile[1] = std::min(axes_[1].size - index[1], (end - at) / tile[0]);
        RunRows(run, tile[1]);
      } else {
        widens_ ? RunOnFloats(run) : body_(run);
      }
      at += tile[0] * tile[1] * tile[2];
      Advance(outermost, tile[outermost], index, offsets);
    }
  }

 private:
  // A run for each of `rows` whole rows, with little to do between them.
  void RunRows(ElementRun run, int64_t rows) const {
    int64_t steps[kMaxBroadcastInputs] = {};
    for (int i = 0; i < inputs_.size(); ++i)
      steps[i] = axes_[1].strides[i] * SizeOf(inputs_[i]->dtype());
    const int64_t output_step = run.count * SizeOf(output_.dtype());
    for (; rows > 0; --rows) {
      widens_ ? RunOnFloats(run) : body_(run);
      for (int i = 0; i < kMaxBroadcastInputs; ++i)
        run.inputs[i] = run.input<std::byte>(i) + steps[i];
      run.output = run.out<std::byte>() + output_step;
    }
  }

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
                         .count = std::min(kFloats, run.count - at),
                         .scalar_input = run.scalar_input};
      for (int i = 0; i < inputs_.size(); ++i) {
        const DType dtype = inputs_[i]->dtype();
        const bool is_scalar = i == run.scalar_input;
        part.inputs[i] = run.input<std::byte>(i) + (is_scalar ? 0 : at * SizeOf(dtype));
        if (!kHalfTypes.contains(dtype)) continue;
        HalvesToFloats(dtype, part.inputs[i], floats[i], is_scalar ? 1 : part.count);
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
  int64_t max_tile_ = 0;  // Elements in a run of several rows.
  int64_t max_columns_;   // Elements in a run within one row.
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
