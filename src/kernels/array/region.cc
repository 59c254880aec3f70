#include "kernels/array/region.h"

#include <cstdlib>
#include <utility>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "kernels/array/moves.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

// One loop of a copy, with its steps in bytes.
struct Axis {
  int64_t count = 1;
  int64_t from = 0;
  int64_t to = 0;

  Axis WithCount(int64_t new_count) const { return {new_count, from, to}; }
};

// A copy's loops, outermost first, with as few as possible.
class Loops {
 public:
  void Add(Axis axis) {
    is_empty_ |= axis.count == 0;
    if (axis.count <= 1) return;
    if (!axes_.empty() && axes_.back().from == axis.from * axis.count &&
        axes_.back().to == axis.to * axis.count) {
      axes_.back() = axis.WithCount(axes_.back().count * axis.count);
    } else {
      axes_.push_back(axis);
    }
  }
  void Copy(DType dtype, const std::byte* from, std::byte* to);

 private:
  Axis Take(size_t index) {
    const Axis axis = axes_[index];
    axes_.erase_at(index);
    return axis;
  }
  Axis TakeInnermost() { return axes_.empty() ? Axis() : Take(axes_.size() - 1); }
  int FindDenserSource(int64_t step) const;

  SmallVector<Axis, 8> axes_;
  bool is_empty_ = false;
};

constexpr int kVectorBytes = 16;
constexpr int64_t kCacheLine = 64;
// A tile's source and target fit in the first-level cache together.
constexpr int64_t kTileBytes = 16384;
constexpr int64_t kTransposeTileSide = 64;

template <class T>
using Vector [[gnu::vector_size(kVectorBytes)]] = T;

template <int kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;

// a[kFirst], b[kFirst], a[kFirst + 1], b[kFirst + 1]...
template <int kFirst, class V, size_t... kLane>
V Interleave(V a, V b, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * sizeof...(kLane))...);
}

// Transposes a square that is one vector wide: log2(side) perfect shuffles of its rows do it.
template <class T>
void TransposeSquare(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step) {
  constexpr int kSide = kVectorBytes / sizeof(T);
  constexpr std::make_index_sequence<kSide> kLanes;
  Vector<T> rows[kSide], shuffled[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) std::memcpy(&rows[i], from + i * from_step, kVectorBytes);
#pragma GCC unroll 4
  for (int round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      shuffled[2 * i] = Interleave<0>(rows[i], rows[i + kSide / 2], kLanes);
      shuffled[2 * i + 1] = Interleave<kSide / 2>(rows[i], rows[i + kSide / 2], kLanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = shuffled[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) std::memcpy(to + i * to_step, &rows[i], kVectorBytes);
}

// `bytes` is at least one vector.
template <class T>
void FillRun(const std::byte* from, std::byte* to, int64_t bytes) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  if (bytes > 4 * kCacheLine && (value == 0 || sizeof(T) == 1)) {
    std::memset(to, static_cast<int>(value), bytes);
    return;
  }
  const Vector<T> pattern = Vector<T>{} + value;
  std::byte* last = to + bytes - kVectorBytes;
#pragma GCC unroll 4
  for (; to < last; to += kVectorBytes) std::memcpy(to, &pattern, kVectorBytes);
  std::memcpy(last, &pattern, kVectorBytes);
}

template <class Move>
[[gnu::noinline]] void CopyOneByOne(Move move, Axis rows, Axis cols, const std::byte* from,
                                    std::byte* to) {
  if (cols.count < 8 && rows.count > cols.count) std::swap(rows, cols);
  for (int64_t row = 0; row < rows.count; ++row) {
    const std::byte* source = from + row * rows.from;
    std::byte* target = to + row * rows.to;
#pragma GCC unroll 2
    for (int64_t col = 0; col < cols.count; ++col) {
      move(source + col * cols.from, target + col * cols.to);
    }
  }
}

template <class Move>
void CopyTile(Move move, Axis rows, Axis cols, const std::byte* from, std::byte* to) {
  CopyOneByOne(move, rows, cols, from, to);
}

template <int kBytes>
requires(kBytes < kVectorBytes) void CopyTile(ExactMove<kBytes> move, Axis rows, Axis cols,
                                              const std::byte* from, std::byte* to) {
  using T = Unsigned<kBytes>;
  constexpr int kSide = kVectorBytes / kBytes;
  const bool writes_vectors = cols.to == kBytes && cols.count >= kSide;
  if (writes_vectors && cols.from == 0) {
    for (int64_t row = 0; row < rows.count; ++row) {
      FillRun<T>(from + row * rows.from, to + row * rows.to, cols.count * kBytes);
    }
  } else if (writes_vectors && rows.from == kBytes && rows.count >= kSide) {
    // The last square of a row or column overlaps the one before it.
    for (int64_t next_row = 0; next_row < rows.count; next_row += kSide) {
      const int64_t row = std::min(next_row, rows.count - kSide);
      for (int64_t next_col = 0; next_col < cols.count; next_col += kSide) {
        const int64_t col = std::min(next_col, cols.count - kSide);
        TransposeSquare<T>(from + row * kBytes + col * cols.from, cols.from,
                           to + row * rows.to + col * kBytes, rows.to);
      }
    }
  } else {
    CopyOneByOne(move, rows, cols, from, to);
  }
}

void CopyRun(DType dtype, const std::byte* from, std::byte* to, int64_t count) {
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  ParallelFor(count, MoveCycles(dtype, size), [&](int64_t begin, int64_t end) {
    CopyElements(dtype, from + begin * size, to + begin * size, end - begin);
  });
}

// The loop that reads the source in the smallest steps, if they are below `step`; else -1.
int Loops::FindDenserSource(int64_t step) const {
  int densest = -1;
  for (size_t i = 0; i < axes_.size(); ++i) {
    if (axes_[i].from != 0 && std::abs(axes_[i].from) < step) {
      step = std::abs(axes_[i].from);
      densest = static_cast<int>(i);
    }
  }
  return densest;
}

void Loops::Copy(DType dtype, const std::byte* from, std::byte* to) {
  if (is_empty_) return;
  // Elements that are adjacent on both sides move as one unit.
  auto unit = static_cast<int64_t>(SizeOf(dtype));
  int64_t run = 1;
  if (!axes_.empty() && axes_.back().from == unit && axes_.back().to == unit) {
    run = TakeInnermost().count;
  }
  if (axes_.empty()) return CopyRun(dtype, from, to, run);
  unit *= run;

  // Two loops form tiles. In a transposition they are the target's innermost and the source's.
  const Axis cols = TakeInnermost();
  const int denser = unit < kCacheLine ? FindDenserSource(std::abs(cols.from)) : -1;
  const Axis rows = denser >= 0 ? Take(denser) : TakeInnermost();
  const auto copy_tile = [&](int64_t height, int64_t width, int64_t source, int64_t target) {
    DispatchMove(dtype, unit, [&](auto move) {
      CopyTile(move, rows.WithCount(height), cols.WithCount(width), from + source, to + target);
    });
  };
  if (axes_.empty() && rows.count * cols.count * unit <= kTileBytes) {
    return copy_tile(rows.count, cols.count, 0, 0);
  }

  const int64_t tile_units = std::max<int64_t>(1, kTileBytes / unit);
  const int64_t width = std::min(
      cols.count, denser >= 0 ? std::max(kTransposeTileSide, tile_units / rows.count) : tile_units);
  const int64_t height = std::clamp<int64_t>(tile_units / width, 1, rows.count);
  axes_.push_back({CeilDiv(rows.count, height), rows.from * height, rows.to * height});
  axes_.push_back({CeilDiv(cols.count, width), cols.from * width, cols.to * width});
  int64_t tiles = 1;
  for (const Axis& axis : axes_) tiles *= axis.count;
  const double unit_cycles = MoveCycles(dtype, unit) + (cols.from == 0 ? 0 : 0.5);

  ParallelFor(tiles, 20 + unit_cycles * height * width, [&](int64_t begin, int64_t end) {
    const int last = static_cast<int>(axes_.size()) - 1;
    Dims index(axes_.size());
    int64_t source = 0, target = 0;
    for (int64_t i = last, rest = begin; rest > 0; rest /= axes_[i--].count) {
      index[i] = rest % axes_[i].count;
      source += index[i] * axes_[i].from;
      target += index[i] * axes_[i].to;
    }
    for (int64_t tile = begin; tile < end; ++tile) {
      copy_tile(std::min(height, rows.count - index[last - 1] * height),
                std::min(width, cols.count - index[last] * width), source, target);
      for (int i = last; i >= 0; --i) {
        const Axis& axis = axes_[i];
        const int64_t step = index[i] + 1 < axis.count ? 1 : -index[i];
        index[i] += step;
        source += step * axis.from;
        target += step * axis.to;
        if (step == 1) break;
      }
    }
  });
}

}  // namespace

Region::Region(const Tensor& tensor, std::span<const int64_t> dims)
    : tensor_(&tensor), dims_(dims), strides_(dims_) {
  auto stride = static_cast<int64_t>(SizeOf(tensor.dtype()));
  for (int axis = rank() - 1; axis >= 0; --axis) {
    strides_[axis] = stride;
    stride *= dims[axis];
  }
}

Region& Region::Select(int axis, int64_t index) {
  offset_ += index * strides_[axis];
  dims_.erase_at(axis);
  strides_.erase_at(axis);
  return *this;
}

Region& Region::Repeat(int axis, int64_t count) {
  dims_.insert_at(axis, count);
  strides_.insert_at(axis, 0);
  return *this;
}

Region& Region::Permute(std::span<const int64_t> order) {
  const Dims dims = dims_, strides = strides_;
  for (int axis = 0; axis < rank(); ++axis) {
    dims_[axis] = dims[order[axis]];
    strides_[axis] = strides[order[axis]];
  }
  return *this;
}

Region& Region::BroadcastTo(std::span<const int64_t> dims) {
  while (dims_.size() < dims.size()) Repeat(0, 1);
  for (int axis = 0; axis < rank(); ++axis) {
    TR_REQUIRE(dims_.size() == dims.size() && (dims_[axis] == dims[axis] || dims_[axis] == 1),
               "the shape {} cannot be broadcast to {}", tensor_->shape(), dims);
    if (dims_[axis] == 1) Narrow(axis, 0, dims[axis], 0);
  }
  return *this;
}

void Region::CopyTo(const Region& target) const {
  if (target.tensor_->size() == 0 || tensor_->size() == 0) return;
  Loops loops;
  for (int axis = 0; axis < rank(); ++axis) {
    loops.Add({dims_[axis], strides_[axis], target.strides_[axis]});
  }
  loops.Copy(tensor_->dtype(), data(), target.data());
}

void Region::SetAsOutput(RunContext& c, int output) const {
  // Below this, a copy is as cheap as a view, and keeps no large buffer alive.
  constexpr int64_t kSmallestView = 512;
  const auto size = static_cast<int64_t>(SizeOf(tensor_->dtype()));
  int64_t bytes = size;
  bool is_dense = true;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    is_dense &= dims_[axis] == 1 || strides_[axis] == bytes;
    bytes *= dims_[axis];
  }
  if (!is_dense || bytes < kSmallestView || tensor_->is_transient()) {
    return CopyTo(c.output(output));
  }
  const Tensor run =
      tensor_->Reshaped({tensor_->size()}).Rows(offset_ / size, (offset_ + bytes) / size);
  c.set_output(output, run.Reshaped(c.output_shape(output)));
}

void Region::Fill(const std::byte* value) const {
  // Zero bytes are also the empty string and the null object.
  alignas(16) static constexpr std::byte kZero[sizeof(TString)] = {};
  if (tensor_->size() == 0) return;
  Loops loops;
  for (int axis = 0; axis < rank(); ++axis) loops.Add({dims_[axis], 0, strides_[axis]});
  loops.Copy(tensor_->dtype(), value ? value : kZero, data());
}

Region& Region::FillOutside(int axis, int64_t begin, int64_t count, const std::byte* value) {
  const int64_t end = begin + count;
  if (begin > 0) Region(*this).Narrow(axis, 0, begin).Fill(value);
  if (end < dims_[axis]) Region(*this).Narrow(axis, end, dims_[axis] - end).Fill(value);
  return Narrow(axis, begin, count);
}

void CopyMatrix(DType dtype, int64_t rows, int64_t row_size, const std::byte* from,
                int64_t from_stride, std::byte* to, int64_t to_stride) {
  if (rows == 1) return CopyRun(dtype, from, to, row_size);
  const auto size = static_cast<int64_t>(SizeOf(dtype));
  Loops loops;
  loops.Add({rows, from_stride * size, to_stride * size});
  loops.Add({row_size, size, size});
  loops.Copy(dtype, from, to);
}

void FillWithOnes(Tensor& tensor) {
  Dispatch<kNumberTypes | DType::kBool>(tensor.dtype(), [&]<class T>() {
    const T one(1);
    Region(tensor).Fill(reinterpret_cast<const std::byte*>(&one));
  });
}

Tensor& OutputAsCopyOfInput(RunContext& c) {
  Tensor& output = c.output(0);
  CopyTensor(c.input(0), output);
  return output;
}

}  // namespace tailrace
