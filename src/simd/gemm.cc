#include "simd/gemm.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "base/thread_pool.h"
#include "simd/density_limit.h"
#include "simd/gemm_kernels.h"
#include "simd/tiny_products.h"
#include "simd/zero_skipping.h"

namespace tailrace::simd {
namespace {

// The blocking, in floats. It suits first-level caches from 32 KiB and second-level from 512 KiB.
// A block of A stays in the second level while groups of B's panels pass through the first.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockOfA = 36 << 10;
constexpr int64_t kMaxBlockRows = 240;
constexpr int64_t kGroupOfB = 4 << 10;
// How much of a B that is not constant gets packed at a time.
constexpr int64_t kSlabOfB = 64 << 10;
constexpr int64_t kLargeSlabOfB = 512 << 10;
// A B that is read in place and is larger than this is swept a few rows at a time, which the
// hardware can prefetch.
constexpr int64_t kSmallB = 8 << 10;
constexpr int64_t kSweepDepth = 8;
// With fewer rows, the time goes to fetching B, and skipping zeros saves none.
constexpr int64_t kFewestSparseRows = 12;
constexpr int64_t kShortestSparseRun = 32;
// Activate is called on runs of at least this many columns.
constexpr int64_t kActivationColumns = 128;

// Dot products are taken over this many rows at a time, which stay in the cache between columns.
constexpr int64_t kDotsAtOnce = 16;

constexpr int64_t kLineFloats = kAlignment / sizeof(float);
constexpr int64_t kOneRun[] = {0};

struct Range {
  int64_t size() const { return end - begin; }
  int64_t begin;
  int64_t end;
};

// Part `index` of `parts` nearly equal ones, which start at multiples of `unit`.
Range Share(int64_t size, int64_t unit, int64_t parts, int64_t index) {
  if (parts == 1) return {0, size};
  const int64_t units = CeilDiv(size, unit);
  return {units * index / parts * unit, std::min(size, units * (index + 1) / parts * unit)};
}

// The size of the fewest equal pieces that are about `limit` at most, as a multiple of `unit`.
int64_t EvenPiece(int64_t size, int64_t limit, int64_t unit) {
  return size <= limit ? size : RoundUp(CeilDiv(size, CeilDiv(size, limit)), unit);
}

template <class T>
T* Advance(T* pointer, int64_t offset) {
  return pointer ? pointer + offset : nullptr;
}

// The steps of a recurrent layer are too short to wake a thread for, but keep an awake one busy.
double LeastParallelCycles(double cycles) {
  constexpr double kWhenAwake = kMinParallelCycles / 2;
  const bool depends = cycles >= kWhenAwake && cycles < kMinParallelCycles && ThreadCount() > 1;
  return depends && ThreadPool::Instance().IsAwake() ? kWhenAwake : kMinParallelCycles;
}

// One call of Gemm. Its choice of method and its depth blocks, which fix the order of every sum,
// depend on the shape alone; threads only share out the rows and the columns.
class Multiplication {
 public:
  Multiplication(const GemmShape& shape, const GemmOperands& operands)
      : shape_(shape),
        operands_(operands),
        isa_(operands.packed_b ? operands.packed_b->isa() : ActiveIsa()),
        kernels_(GemmKernelsFor(isa_)),
        runs_(operands.patches ? operands.patches->run_offsets : kOneRun),
        copies_a_(!operands.patches && shape.a_column_stride != 1 && shape.k > 1),
        method_(ChooseMethod()) {}

  void Run() const {
    if (IsOneTile()) return RunOneTile();
    const int64_t items = shape_.batch_size();
    // With few rows, the time goes to reading B.
    const double cycles =
        static_cast<double>(shape_.n) * (std::max<int64_t>(shape_.m, 4) * (shape_.k + 8.0)) / 16;
    const double least = LeastParallelCycles(cycles * items);
    const int threads = cycles * items < least ? 1 : ThreadCount();
    if (threads == 1) {
      for (int64_t item = 0; item < items; ++item) RunPart(item, {0, shape_.m}, {0, shape_.n});
      return;
    }
    const int64_t parts =
        PartsPerItem(items, cycles, std::min<double>(threads, 2 * cycles * items / least));
    const int64_t row_parts = RowParts(parts), column_parts = parts / row_parts;
    ParallelFor(items * parts, cycles / parts * kMinParallelCycles / least,
                [&](int64_t begin, int64_t end) {
                  for (int64_t task = begin; task < end; ++task) {
                    const int64_t part = task % parts;
                    const Range rows = Share(shape_.m, 1, row_parts, part / column_parts);
                    const Range columns =
                        Share(shape_.n, kernels_.panel_width, column_parts, part % column_parts);
                    if (rows.size() > 0 && columns.size() > 0) RunPart(task / parts, rows, columns);
                  }
                });
  }

 private:
  enum class Method { kPrepacked, kInPlace, kPackSlabs, kDotRows, kDotColumns };

  // One item's operands.
  struct Item {
    const float* a;
    const float* b;
    float* c;
    Epilogue epilogue;
    // Whether another packed matrix follows B, and is used next.
    bool has_successor;
  };

  // A slice of the depth: some whole runs, or a piece of one.
  struct DepthBlock {
    int64_t size() const { return run_count * run_length; }
    int64_t begin;
    int64_t first_run;
    int64_t run_count;
    int64_t run_start;
    int64_t run_length;
  };

  // The rows of B in a depth block, from some column on.
  struct Panels {
    const float* data;
    int64_t row_stride;
    int64_t panel_stride;
    bool is_finite = false;
    // The panels that are read after these, if they are worth prefetching.
    const float* next = nullptr;
  };

  Method ChooseMethod() const {
    // So few columns would leave most lanes of a tile idle, so the vectors run along the depth.
    const int64_t thin = shape_.k >= 128 ? 3 : 1;
    const bool has_dense_columns = !operands_.packed_b && shape_.b_row_stride == 1;
    if (shape_.n <= thin && !copies_a_ && (has_dense_columns || shape_.m >= 16) &&
        (runs_.size() == 1 || shape_.k >= 32 * static_cast<int64_t>(runs_.size()))) {
      return Method::kDotRows;
    }
    if (operands_.packed_b) return Method::kPrepacked;
    if (shape_.m <= thin && has_dense_columns && !operands_.patches && !copies_a_) {
      return Method::kDotColumns;
    }
    if (operands_.epilogue.scale || (shape_.b_column_stride != 1 && shape_.n > 1)) {
      return Method::kPackSlabs;
    }
    const bool is_read_once = shape_.m <= kernels_.tile_rows;
    return is_read_once || shape_.k * shape_.b_row_stride <= kGroupOfB ? Method::kInPlace
                                                                       : Method::kPackSlabs;
  }

  // Small layers and the steps of recurrent ones are so short that the blocking would show.
  bool IsOneTile() const {
    return shape_.m <= kernels_.tile_rows && shape_.k * shape_.n <= kSmallB &&
           shape_.batch.empty() && (method_ == Method::kPrepacked || method_ == Method::kInPlace) &&
           !operands_.patches && !copies_a_;
  }

  void RunOneTile() const {
    const float* starts[kMaxTileRows];
    for (int64_t i = 0; i < kMaxTileRows && i < shape_.m; ++i)
      starts[i] = operands_.a + i * shape_.a_row_stride;
    const PackedMatrices* packed = operands_.packed_b;
    const Epilogue& epilogue = operands_.epilogue;
    const int64_t width = kernels_.panel_width;
    Tile tile = {.a = {starts, kOneRun, 1, shape_.k},
                 .b = packed ? packed->data() : operands_.b,
                 .b_stride = packed ? width : shape_.b_row_stride,
                 .panel_stride = packed ? shape_.k * width : width,
                 .columns = shape_.n,
                 .b_is_padded = packed != nullptr,
                 .c = operands_.c,
                 .c_stride = shape_.c_row_stride,
                 .bias = epilogue.bias,
                 .addend = epilogue.residual,
                 .clamp = epilogue.activation.kind,
                 .prefetch = reinterpret_cast<uintptr_t>(starts),
                 .prefetch_step = 0};
    kernels_.multiply[shape_.m - 1](tile);
    FinishActivation(epilogue.activation, operands_.c, shape_.n, shape_.m, shape_.c_row_stride);
  }

  int64_t PartsPerItem(int64_t items, double cycles, int64_t threads) const {
    if (items >= 4 * threads) return 1;

    const int64_t parts = threads / std::gcd(threads, items);
    // Long work is cut finer, so that a thread that is held up leaves some to the others.
    const double cycles_per_part = cycles / parts;
    if (method_ == Method::kPackSlabs) return cycles_per_part > 2e7 ? 2 * parts : parts;
    return parts * (cycles_per_part > 2e6 ? 4 : cycles_per_part > 5e5 ? 2 : 1);
  }

  // The grid whose largest part costs least, counting the rows and columns that it must fetch.
  int64_t RowParts(int64_t parts) const {
    constexpr double kFetchCost = 4;
    const int64_t width = kernels_.panel_width;
    int64_t best = 1;
    double least = std::numeric_limits<double>::max();
    for (int64_t row_parts = 1; row_parts <= parts; ++row_parts) {
      if (parts % row_parts != 0) continue;
      const double rows = CeilDiv(shape_.m, row_parts);
      const double columns =
          std::min(shape_.n, RoundUp(CeilDiv(shape_.n, parts / row_parts), width));
      const double cost = rows * columns + kFetchCost * (rows + columns);
      if (cost < least) least = cost, best = row_parts;
    }
    return best;
  }

  Item ItemAt(int64_t index) const {
    const BatchAxis at = shape_.batch.empty() ? BatchAxis() : shape_.Offsets(index);
    const PackedMatrices* packed = operands_.packed_b;
    return {operands_.a + at.a,
            !packed ? operands_.b + at.b
                    : packed->data() + (packed->count() > 1 ? index * packed->matrix_stride() : 0),
            operands_.c + at.c, operands_.epilogue.At(at.channel, at.c),
            packed && index + 1 < packed->count()};
  }

  void RunPart(int64_t index, Range rows, Range columns) const {
    const Item item = ItemAt(index);
    if (method_ == Method::kDotRows) return DotRows(item, rows, columns);
    if (method_ == Method::kDotColumns) return DotColumns(item, rows, columns);

    int64_t depth_limit = kBlockDepth;
    if (method_ == Method::kInPlace && shape_.k * shape_.n > kSmallB && shape_.n > 64) {
      depth_limit = kSweepDepth;
    }
    if (method_ != Method::kPackSlabs) return RunSlab(item, rows, columns, depth_limit, nullptr);

    // A wide slab saves passes over a tall A; a narrow one stays in the cache.
    const int64_t width = kernels_.panel_width;
    const int64_t depth = std::clamp<int64_t>(shape_.k, 1, depth_limit);
    const int64_t limit = (rows.size() > kMaxBlockRows ? kLargeSlabOfB : kSlabOfB) / depth;
    const int64_t slab = EvenPiece(columns.size(), limit, width);
    const Scratch packed(depth * RoundUp(slab, width) * sizeof(float));
    for (int64_t begin = columns.begin; begin < columns.end; begin += slab) {
      RunSlab(item, rows, {begin, std::min(columns.end, begin + slab)}, depth_limit,
              packed.data<float>());
    }
  }

  void RunSlab(const Item& item, Range rows, Range columns, int64_t depth_limit,
               float* scratch) const {
    const auto runs = static_cast<int64_t>(runs_.size());
    const int64_t length = runs == 1 ? shape_.k : shape_.k / runs;
    const int64_t piece = EvenPiece(length, depth_limit, kSweepDepth);
    const int64_t runs_at_once = shape_.k <= depth_limit ? runs
                                 : piece < length        ? 1
                                                         : EvenPiece(runs, depth_limit / length, 1);
    for (int64_t run = 0; run < runs; run += runs_at_once) {
      int64_t start = 0;
      do {
        const DepthBlock depth = {run * length + start, run, std::min(runs_at_once, runs - run),
                                  start, std::min(piece, length - start)};
        const Panels panels = PanelsOfB(item, depth, columns, scratch);
        const int64_t height = BlockRows(rows.size(), depth.size());
        for (int64_t top = rows.begin; top < rows.end; top += height) {
          RunBlock(item, {top, std::min(rows.end, top + height)}, columns, depth, panels);
        }
      } while ((start += piece) < length);
    }
  }

  int64_t BlockRows(int64_t rows, int64_t depth) const {
    if (rows <= kMaxBlockRows && rows * depth <= kBlockOfA) return rows;
    const int64_t limit = std::min(kMaxBlockRows, kBlockOfA / std::max<int64_t>(depth, 1));
    return EvenPiece(rows, limit, kernels_.tile_rows);
  }

  Panels PanelsOfB(const Item& item, const DepthBlock& depth, Range columns, float* scratch) const {
    const int64_t width = kernels_.panel_width;
    if (method_ == Method::kPrepacked) {
      const float* panel = item.b + columns.begin * shape_.k;
      const int64_t end = depth.begin + depth.size();
      return {panel + depth.begin * width, width, shape_.k * width, operands_.packed_b->is_finite(),
              end < shape_.k       ? panel + end * width
              : item.has_successor ? panel + operands_.packed_b->matrix_stride()
                                   : nullptr};
    }
    const float* b =
        item.b + depth.begin * shape_.b_row_stride + columns.begin * shape_.b_column_stride;
    if (method_ == Method::kInPlace) return {b, shape_.b_row_stride, width};
    const bool is_finite =
        kernels_.pack(b, shape_.b_row_stride, shape_.b_column_stride, depth.size(), columns.size(),
                      Advance(item.epilogue.scale, columns.begin), scratch, depth.size() * width);
    return {scratch, width, depth.size() * width, is_finite};
  }

  void FindRows(const float* a, Range rows, const float** starts) const {
    if (!operands_.patches) {
      for (int64_t i = rows.begin; i < rows.end; ++i) *starts++ = a + i * shape_.a_row_stride;
      return;
    }
    const Patches::Axis* axes = operands_.patches->axes;
    for (int64_t i = rows.begin; i < rows.end;) {
      const int64_t x = i % axes[3].size, count = std::min(rows.end - i, axes[3].size - x);
      const float* line = a;
      int64_t rest = i / axes[3].size;
      for (int axis = 2; axis >= 0; rest /= axes[axis--].size) {
        line += rest % axes[axis].size * axes[axis].stride;
      }
      for (int64_t j = x; j < x + count; ++j) *starts++ = line + j * axes[3].stride;
      i += count;
    }
  }

  void RunBlock(const Item& item, Range rows, Range columns, const DepthBlock& depth,
                const Panels& panels) const {
    const float* starts[kMaxBlockRows + kMaxTileRows];
    std::optional<Scratch> copy;
    if (copies_a_) {
      const int64_t stride = depth.size() + kLineFloats;
      float* to = copy.emplace(rows.size() * stride * sizeof(float)).data<float>();
      kernels_.copy(
          item.a + rows.begin * shape_.a_row_stride + depth.begin * shape_.a_column_stride,
          shape_.a_row_stride, shape_.a_column_stride, rows.size(), depth.size(), to, stride);
      for (int64_t i = 0; i < rows.size(); ++i) starts[i] = to + i * stride;
    } else {
      FindRows(item.a + depth.run_start, rows, starts);
    }

    const Epilogue& epilogue = item.epilogue;
    const bool is_first = depth.begin == 0, is_last = depth.begin + depth.size() == shape_.k;
    const int64_t c_stride = shape_.c_row_stride;
    Tile tile;
    tile.a = {starts, &runs_[depth.first_run], depth.run_count, depth.run_length};
    tile.b = panels.data;
    tile.b_stride = panels.row_stride;
    tile.panel_stride = panels.panel_stride;
    tile.b_is_padded = method_ != Method::kInPlace;
    tile.c_stride = c_stride;
    tile.clamp = is_last ? epilogue.activation.kind : ActivationKind::kNone;

    const auto aim_at = [&](int64_t left, int64_t right) {
      const int64_t corner = rows.begin * c_stride + left;
      tile.columns = right - left;
      tile.a.starts = starts;
      tile.c = item.c + corner;
      tile.bias = is_first ? Advance(epilogue.bias, left) : nullptr;
      tile.addend = is_first ? Advance(epilogue.residual, corner) : tile.c;
    };
    int64_t activated = columns.begin;
    const auto activate_up_to = [&](int64_t right) {
      if (!is_last || (right - activated < kActivationColumns && right < columns.end)) return;
      FinishActivation(epilogue.activation, item.c + rows.begin * c_stride + activated,
                       right - activated, rows.size(), c_stride);
      activated = right;
    };

    int64_t first_left = columns.begin;
    if (panels.is_finite && rows.size() >= kFewestSparseRows &&
        depth.run_length >= kShortestSparseRun) {
      aim_at(columns.begin, columns.end);
      const double limit = DensityLimit(isa_, columns.size() / kernels_.panel_width);
      const int64_t done = MultiplySkippingZeros(isa_, tile, rows.size(), limit, panels.next);
      first_left += done;
      tile.b += done / kernels_.panel_width * tile.panel_stride;
      activate_up_to(first_left);
    }

    // Tiles of nearly equal height, because a very short one would wait on its own sums.
    int64_t tiles = 1, height = rows.size(), taller = 0;
    int64_t prefetch_step = 0, group_panels = 0, group = columns.size();
    if (height > kernels_.tile_rows) {
      tiles = CeilDiv(rows.size(), kernels_.tile_rows);
      height = rows.size() / tiles;
      taller = rows.size() % tiles;
      group_panels = std::max<int64_t>(1, kGroupOfB / (depth.size() * kernels_.panel_width + 1));
      group = group_panels * kernels_.panel_width;
      if (method_ != Method::kInPlace)
        prefetch_step = kTileUnroll / 2 * kernels_.panel_width * sizeof(float) / tiles;
    }

    const int64_t last_group = group + kernels_.widest_edge - kernels_.panel_width;
    for (int64_t left = first_left, right = 0; left < columns.end; left = right) {
      right = columns.end - left <= last_group ? columns.end : left + group;
      aim_at(left, right);
      // Between them, the tiles fetch the next group while they work on this one. They must not
      // run far past B, because prefetching a page that is not mapped is slow every time.
      const float* next =
          right < columns.end ? tile.b + group_panels * tile.panel_stride : panels.next;
      const int64_t next_columns = right < columns.end ? columns.end - right : columns.size();
      tile.prefetch = reinterpret_cast<uintptr_t>(next ? next : tile.b);
      tile.prefetch_step = !next                   ? 0
                           : next_columns >= group ? prefetch_step
                                                   : prefetch_step * next_columns / group;
      for (int64_t i = 0; i < tiles; ++i) {
        const int64_t count = height + (i < taller);
        kernels_.multiply[count - 1](tile);
        tile.a.starts += count;
        tile.c += count * c_stride;
        tile.addend = Advance(tile.addend, count * c_stride);
      }
      tile.b = next;
      activate_up_to(right);
    }
  }

  // Many rows of A times each of a few columns of B.
  void DotRows(const Item& item, Range rows, Range columns) const {
    const PackedMatrices* packed = operands_.packed_b;
    const int64_t row_stride = packed ? packed->panel_width() : shape_.b_row_stride;
    int64_t column_stride = packed ? 1 : shape_.b_column_stride;
    const float* b = item.b;
    std::optional<Scratch> dense;
    if (row_stride != 1) {
      float* to = dense.emplace(shape_.n * shape_.k * sizeof(float)).data<float>();
      kernels_.copy(b, column_stride, row_stride, shape_.n, shape_.k, to, shape_.k);
      b = to;
      column_stride = shape_.k;
    }
    const float* starts[kDotsAtOnce];
    const auto runs = static_cast<int64_t>(runs_.size());
    const Rows a = {starts, runs_.data(), runs, runs == 1 ? shape_.k : shape_.k / runs};
    for (int64_t i = rows.begin; i < rows.end; i += kDotsAtOnce) {
      const int64_t count = std::min(kDotsAtOnce, rows.end - i);
      FindRows(item.a, {i, i + count}, starts);
      for (int64_t j = columns.begin; j < columns.end; ++j) {
        kernels_.dots(a, count, b + j * column_stride, item.c + i * shape_.c_row_stride + j,
                      shape_.c_row_stride);
      }
    }
    FinishDots(item, rows, columns);
  }

  // Each of a few rows of A times many columns of B, which lie along the depth.
  void DotColumns(const Item& item, Range rows, Range columns) const {
    const float* starts[kDotsAtOnce];
    for (int64_t j = columns.begin; j < columns.end; j += kDotsAtOnce) {
      const int64_t count = std::min(kDotsAtOnce, columns.end - j);
      for (int64_t i = 0; i < count; ++i) starts[i] = item.b + (j + i) * shape_.b_column_stride;
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        kernels_.dots({starts, kOneRun, 1, shape_.k}, count, item.a + i * shape_.a_row_stride,
                      item.c + i * shape_.c_row_stride + j, 1);
      }
    }
    FinishDots(item, rows, columns);
  }

  void FinishDots(const Item& item, Range rows, Range columns) const {
    const int64_t c_stride = shape_.c_row_stride;
    const Epilogue& epilogue = item.epilogue;
    const float* scale = operands_.packed_b ? nullptr : epilogue.scale;
    if (scale || epilogue.bias || epilogue.residual) {
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        for (int64_t j = columns.begin; j < columns.end; ++j) {
          float& value = item.c[i * c_stride + j];
          if (scale) value *= scale[j];
          if (epilogue.bias) value += epilogue.bias[j];
          if (epilogue.residual) value += epilogue.residual[i * c_stride + j];
        }
      }
    }
    if (epilogue.activation.kind == ActivationKind::kNone) return;
    float* corner = item.c + rows.begin * c_stride + columns.begin;
    Activate(epilogue.activation, corner, corner, columns.size(), rows.size(), c_stride);
  }

  const GemmShape& shape_;
  const GemmOperands& operands_;
  Isa isa_;
  const GemmKernels& kernels_;
  std::span<const int64_t> runs_;
  bool copies_a_;
  Method method_;
};

}  // namespace

BatchAxis GemmShape::Offsets(int64_t item) const {
  BatchAxis offsets;
  for (size_t i = batch.size(); i-- > 0;) {
    const BatchAxis& axis = batch[i];
    const int64_t index = i == 0 ? item : item % axis.size;
    if (i > 0) item /= axis.size;
    offsets.a += index * axis.a;
    offsets.b += index * axis.b;
    offsets.c += index * axis.c;
    offsets.channel += index * axis.channel;
  }
  return offsets;
}

void Gemm(const GemmShape& shape, const GemmOperands& operands) {
  if (shape.m == 0 || shape.n == 0) return;
  IsBatchOfTinyItems(shape, operands) ? MultiplyTinyItems(shape, operands)
                                      : Multiplication(shape, operands).Run();
}

}  // namespace tailrace::simd
