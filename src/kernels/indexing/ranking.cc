// Ops that depend on the order of values: the largest few, and searches of sorted rows.

#include <bit>
#include <cmath>

#include "kernels/array/arguments.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// An integer that orders as the value does, with NaN above everything.
template <class T>
int64_t SortKey(T value) {
  if constexpr (std::is_same_v<T, uint64_t>) {
    return static_cast<int64_t>(value ^ (uint64_t{1} << 63));
  } else if constexpr (kIsInteger<T>) {
    return value;
  } else {
    const double number = Wide<T>(value);
    const int64_t bits = std::bit_cast<int64_t>(number), magnitude = bits & INT64_MAX;
    return std::isnan(number) ? INT64_MAX : bits < 0 ? -magnitude : magnitude;
  }
}

// A position in a row. The one that ranks first is the smallest.
struct Candidate {
  int64_t key;
  int64_t index;

  bool operator<(const Candidate& other) const {
    return (key > other.key) | ((key == other.key) & (index < other.index));
  }
};

// Appends the elements from `next` on that beat row[bar] (all, if bar is negative), until the
// candidates reach `full`. Returns their new end.
template <class T>
Candidate* Collect(const std::byte* bytes, int64_t size, int64_t& next, int64_t bar, Candidate* end,
                   const Candidate* full) {
  constexpr int kBlock = 16;
  const auto* row = reinterpret_cast<const T*>(bytes);
  const Wide<T> least = row[std::max<int64_t>(bar, 0)];
  int64_t i = next;
  while (i < size && end < full) {
    for (; bar >= 0 && i + kBlock <= size; i += kBlock) {
      int losers = 0;
      for (int j = 0; j < kBlock; ++j) losers += row[i + j] <= least;
      if (losers < kBlock) break;
    }
    for (const int64_t stop = std::min(i + kBlock, size); i < stop && end < full; ++i) {
      if (bar < 0 || !(row[i] <= least)) *end++ = {SortKey(row[i]), i};
    }
  }
  next = i;
  return end;
}

class TopK final : public Kernel {
 public:
  explicit TopK(const Attrs& attrs) : fixed_k_(attrs.Has("k") ? attrs.Int("k") : kUnknownDim) {}

  void InferShapes(ShapeContext& c) const override {
    const int64_t k = c.num_inputs() > 1 ? SizeArgument(c, 1, "k") : fixed_k_;
    Shape shape = c.shape(0);
    RequireRankAtLeast(shape, 1, "input");
    TR_REQUIRE(shape[-1] < 0 || k <= shape[-1], "k is {}, but the input has shape {}", k, shape);
    c.set_shape(0, shape.Set(-1, k));
    c.set_shape(1, shape);
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    Tensor& values = c.output(0);
    if (values.size() == 0) return;
    const int64_t size = input.dim(-1), k = values.dim(-1), rows = values.size() / k;
    const int64_t row_bytes = size * SizeOf(input.dtype());
    const auto collect = Dispatch<kRealTypes>(input.dtype(), []<class T>() { return Collect<T>; });
    const RowList indices(values.size());
    // Candidates gather in a buffer. Whenever it fills, the best k stay and set a higher bar, so
    // that selection takes linear time.
    const int64_t capacity = std::min(size, 2 * k + 4);
    const double cycles = size + 20.0 * k * std::log2(k + 1);
    ParallelFor(rows, cycles, [&](int64_t first_row, int64_t last_row) {
      const Scratch buffer(capacity * sizeof(Candidate));
      Candidate* best = buffer.data<Candidate>();
      for (int64_t row = first_row; row < last_row; ++row) {
        const std::byte* data = input.bytes() + row * row_bytes;
        for (int64_t next = 0; next < size;) {
          const bool is_first = next == 0;
          Candidate* end = collect(data, size, next, is_first ? -1 : best[k - 1].index,
                                   is_first ? best : best + k, best + capacity);
          if (k == 1) {
            *best = *std::min_element(best, end);
          } else if (end > best + k) {
            std::nth_element(best, best + k - 1, end);
          }
        }
        std::sort(best, best + k);
        for (int64_t i = 0; i < k; ++i) indices[row * k + i] = best[i].index;
      }
    });
    GatherRows(input, indices, {.batches = rows, .axis_size = size}, values);
    indices.StoreIn(c.output(1));
  }

 private:
  int64_t fixed_k_;
};

void InTopKShape(ShapeContext& c) {
  if (c.num_inputs() > 2) RequireScalar(c.shape(2), "k");
  c.set_shape(0, {MergeDims(WithRank(c.shape(0), 2, "predictions")[0],
                            WithRank(c.shape(1), 1, "targets")[0],
                            "the numbers of predictions and targets")});
}

void RunInTopK(RunContext& c) {
  const int64_t k = c.num_inputs() > 2 ? c.input(2).AsInteger() : c.attrs().Int("k");
  const int64_t classes = c.shape(0)[1];
  const RowList targets(c.input(1));
  bool* output = c.output(0).data<bool>();
  const auto is_in_top = [&](const float* scores, int64_t target) {
    if (!InRange(target, classes)) return false;
    int64_t better = 0;
    for (int64_t i = 0; i < classes && better < k; ++i) {
      if (!std::isfinite(scores[i])) return false;
      better += scores[i] > scores[target];
    }
    return better < k;
  };
  ParallelFor(targets.size(), 2.0 * classes, [&](int64_t begin, int64_t end) {
    const auto* scores = c.input(0).data<float>();
    for (int64_t i = begin; i < end; ++i) output[i] = is_in_top(scores + i * classes, targets[i]);
  });
}

// For each of values [begin, end), how many elements of the sorted row come before it.
template <class T>
void Bisect(const Tensor& sorted, int64_t row, const Tensor& values, int64_t begin, int64_t end,
            bool is_upper, int64_t* places) {
  const int64_t size = sorted.dim(1);
  const T* elements = sorted.data<T>() + row * size;
  // Several searches advance together and without branches, so that their cache misses overlap.
  constexpr int64_t kLanes = 16;
  for (int64_t first = begin; first < end; first += kLanes) {
    const int64_t lanes = std::min(kLanes, end - first);
    const T* wanted = values.data<T>() + first;
    int64_t low[kLanes] = {}, length[kLanes];
    std::fill_n(length, kLanes, size);
    for (int64_t longest = size; longest > 0; longest /= 2) {
      for (int64_t i = 0; i < lanes; ++i) {
        const int64_t half = length[i] / 2;
        const T& middle = elements[std::min(low[i] + half, size - 1)];
        const int64_t is_before =
            (length[i] > 0) & (is_upper ? !(wanted[i] < middle) : middle < wanted[i]);
        low[i] += -is_before & (half + 1);
        length[i] = (length[i] - is_before) >> 1;
      }
    }
    std::copy_n(low, lanes, places + first);
  }
}

void SearchShape(ShapeContext& c) {
  const Shape values = WithRank(c.shape(1), 2, "values");
  c.set_shape(0, {MergeDims(WithRank(c.shape(0), 2, "sorted_inputs")[0], values[0],
                            "the numbers of rows in sorted_inputs and values"),
                  values[1]});
}

template <bool kIsUpper>
void RunSearch(RunContext& c) {
  const Tensor &sorted = c.input(0), &values = c.input(1);
  const auto bisect = Dispatch<kRealTypes>(sorted.dtype(), []<class T>() { return Bisect<T>; });
  const RowList places(values.size());
  const int64_t width = values.dim(1);
  ParallelFor(places.size(), 10 * std::log2(sorted.dim(1) + 2), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin / width; row * width < end; ++row) {
      bisect(sorted, row, values, std::max(begin, row * width), std::min(end, (row + 1) * width),
             kIsUpper, places.begin());
    }
  });
  places.StoreIn(c.output(0));
}

constexpr std::string_view kSearch = "(sorted_inputs: T, values: T) -> (output: out_type)";
constexpr std::string_view kSearchAttrs = "T: type, out_type: index = int32";
constexpr std::string_view kTopKNote = "Sorts even if sorted is false, and ranks NaN highest.";

}  // namespace

OpTable RankingOps() {
  static constexpr OpDef kOps[] = {
      {"TopKV2", "(input: T, k: Tk) -> (values: T, indices: index_type)",
       "sorted = true, T: real, Tk: {index, int16} = int32, index_type: {index, int16} = int32",
       Make<TopK>, 0, kTopKNote},
      {"TopK", "(input: T) -> (values: T, indices: int32)", "k: int >= 0, sorted = true, T: real",
       Make<TopK>, 0, kTopKNote},
      {"InTopKV2", "(predictions: float32, targets: T, k: T) -> (precision: bool)",
       "T: index = int32", MakeFrom<InTopKShape, RunInTopK>},
      {"InTopK", "(predictions: float32, targets: T) -> (precision: bool)",
       "k: int, T: index = int32", MakeFrom<InTopKShape, RunInTopK>},
      {"LowerBound", kSearch, kSearchAttrs, MakeFrom<SearchShape, RunSearch<false>>},
      {"UpperBound", kSearch, kSearchAttrs, MakeFrom<SearchShape, RunSearch<true>>},
  };
  return kOps;
}

}  // namespace tailrace
