// Reductions of the rows that share a segment id.

#include <cmath>
#include <limits>

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/indexing/combine.h"
#include "kernels/kernel_support.h"
#include "kernels/math/cast.h"

namespace tailrace {
namespace {

// The end of T's finite range, or beyond it where T has an infinity.
template <class T>
T Extreme(bool is_high, bool is_infinite) {
  if constexpr (kIsInteger<T>) {
    return is_high ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
  } else {
    using Limits = std::numeric_limits<Wide<T>>;
    const Wide<T> finite = std::is_same_v<T, Half>       ? 65504
                           : std::is_same_v<T, BFloat16> ? 0x1.fep127f
                                                         : Limits::max();
    const Wide<T> high = is_infinite ? Limits::infinity() : finite;
    return T(is_high ? high : -high);
  }
}

void FillWithIdentity(Combiner combiner, bool is_infinite, Tensor& tensor) {
  if (combiner == Combiner::kAdd) return Region(tensor).Fill(nullptr);
  if (combiner == Combiner::kMultiply) return FillWithOnes(tensor);
  Dispatch<kRealTypes>(tensor.dtype(), [&]<class T>() {
    const T value = Extreme<T>(combiner == Combiner::kMinOrNan, is_infinite);
    Region(tensor).Fill(reinterpret_cast<const std::byte*>(&value));
  });
}

class UnsortedSegment final : public Kernel {
 public:
  UnsortedSegment(const Attrs&, Combiner combiner) : combiner_(combiner) {}

  void InferShapes(ShapeContext& c) const override {
    const int64_t segments = SizeArgument(c, 2, "num_segments");
    c.set_shape(0, ShapeAfterIndices(c.shape(0), c.shape(1), "segment_ids").Insert(0, segments));
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    FillWithIdentity(combiner_, /*is_infinite=*/false, output);
    if (c.input(0).size() == 0) return;
    const RowList ids(c.input(1));
    const int64_t segments = output.dim(0);
    for (const int64_t id : ids) {
      TR_REQUIRE(id < segments, "the segment id {} is not below num_segments, {}", id, segments);
    }
    CombineRows(combiner_, c.input(0), {ids}, c.input(0).size() / ids.size(), output);
  }

 private:
  Combiner combiner_;
};

// What a segment's sum is divided by.
enum Divisor { kOne, kCount, kRootOfCount };

// Divides the sums and rounds them to the output's dtype. They may be the output itself.
template <class T>
void DivideSums(const Tensor& sums, Rows counts, Divisor divisor, Tensor& output) {
  const int64_t row_size = output.size() / output.dim(0);
  const auto* from = sums.data<Wide<T>>();
  T* to = output.data<T>();
  for (const int64_t count : counts) {
    const int64_t n = divisor == kOne ? 1 : std::max<int64_t>(count, 1);
    const auto by = [&] {
      if constexpr (kIsInteger<T>) {
        return std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>(n);
      } else {
        return decltype(std::abs(*from))(divisor == kRootOfCount ? std::sqrt(n) : n);
      }
    }();
    for (int64_t i = 0; i < row_size; ++i) *to++ = T(*from++ / by);
  }
}

// Segment ids are sorted. The sparse forms pick their rows by input 1, and may be told how many
// segments there are.
class SortedSegment final : public Kernel {
 public:
  SortedSegment(const Attrs& attrs, Combiner combiner, Divisor divisor = kOne)
      : combiner_(combiner), divisor_(divisor), is_sparse_(attrs.Has("Tidx")) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    RequireRankAtLeast(shape, 1, "data");
    const int64_t rows = is_sparse_ ? WithRank(c.shape(1), 1, "indices")[0] : shape[0];
    MergeDims(rows, WithRank(c.shape(ids_input()), 1, "segment_ids")[0],
              "the numbers of rows and of segment ids");
    c.set_shape(
        0, shape.Set(0, c.num_inputs() > 3 ? SizeArgument(c, 3, "num_segments") : kUnknownDim));
  }

  void Run(RunContext& c) const override {
    const Tensor& data = c.input(0);
    const RowList ids(c.input(ids_input()));
    Tensor& output = c.AllocateOutput(0, Shape(data.shape()).Set(0, CountSegments(c, ids)));
    const RowList picks = is_sparse_ ? RowList(c.input(1)) : RowList(0);
    picks.RequireBelow(data.dim(0), "indices");
    if (output.size() == 0) return;

    const int64_t row_size = output.size() / output.dim(0);
    const bool is_widened = combiner_ != Combiner::kMultiply && kHalfTypes.contains(data.dtype());
    Tensor sums = is_widened ? Tensor(DType::kFloat32, output.shape()) : output;
    FillWithIdentity(combiner_, /*is_infinite=*/true, sums);
    // Whole vectors convert faster than single elements, but the sparse forms read few rows.
    CombineRows(combiner_, is_widened && !is_sparse_ ? Widened(data) : data,
                {ids, is_sparse_ ? picks.begin() : nullptr, /*targets_are_sorted=*/true}, row_size,
                sums);

    const bool is_extreme = combiner_ == Combiner::kMinOrNan || combiner_ == Combiner::kMaxOrNan;
    if (!is_extreme && !is_widened && divisor_ == kOne) return;
    const RowList counts(output.dim(0));
    std::fill(counts.begin(), counts.end(), 0);
    for (const int64_t *run = ids.begin(), *end = ids.end(); run < end;) {
      const int64_t* next =
          std::find_if(run, end, [id = *run](int64_t other) { return other != id; });
      counts[*run] = next - run;
      run = next;
    }
    if (!is_extreme) {
      return Dispatch<kNumberTypes>(
          data.dtype(), [&]<class T>() { DivideSums<T>(sums, counts, divisor_, output); });
    }
    if (is_widened) CastInto(sums, output);
    const int64_t row_bytes = row_size * SizeOf(output.dtype());
    for (int64_t segment = 0; segment < counts.size(); ++segment) {
      if (counts[segment] == 0) std::memset(output.bytes() + segment * row_bytes, 0, row_bytes);
    }
  }

 private:
  int ids_input() const { return is_sparse_ ? 2 : 1; }

  static int64_t CountSegments(const RunContext& c, Rows ids) {
    int64_t last = 0;
    for (const int64_t id : ids) {
      TR_REQUIRE(id >= 0, "the segment id {} is negative", id);
      TR_REQUIRE(id >= last, "segment ids must be sorted, but {} follows {}", id, last);
      last = id;
    }
    const int64_t used = ids.empty() ? 0 : CheckedAdd(last, 1), given = c.output_shape(0)[0];
    TR_REQUIRE(given < 0 || used <= given, "the segment id {} is not below num_segments, {}", last,
               given);
    return std::max(used, given);
  }

  Combiner combiner_;
  Divisor divisor_;
  bool is_sparse_;
};

constexpr std::string_view kSorted = "(data: T, segment_ids: Tindices) -> (output: T)";
constexpr std::string_view kSortedReal = "T: real, Tindices: index";
constexpr std::string_view kSortedNumeric = "T: numeric, Tindices: index";
constexpr std::string_view kUnsorted =
    "(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: T)";
constexpr std::string_view kUnsortedReal = "T: real, Tindices: index, Tnumsegments: index = int32";
constexpr std::string_view kSparse =
    "(data: T, indices: Tidx, segment_ids: Tsegmentids) -> (output: T)";
constexpr std::string_view kCounted =
    "(data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments) -> (output: T)";

constexpr std::string_view kNanNote =
    "A NaN anywhere in a segment gives NaN; in TensorFlow that depends on its position.";

#define TR_SPARSE_ATTRS(types, more) \
  "T: " types ", Tidx: index = int32, " more "Tsegmentids: index = int32, sparse_gradient = false"
#define TR_COUNTED_ATTRS(types) TR_SPARSE_ATTRS(types, "Tnumsegments: index = int32, ")

}  // namespace

OpTable SegmentOps() {
  using enum Combiner;
  static constexpr auto kSum = Make<SortedSegment, kAdd>;
  static constexpr auto kMean = Make<SortedSegment, kAdd, kCount>;
  static constexpr auto kSqrtN = Make<SortedSegment, kAdd, kRootOfCount>;
  static constexpr OpDef kOps[] = {
      {"SegmentSum", kSorted, kSortedNumeric, kSum},
      {"SegmentMean", kSorted, kSortedNumeric, kMean},
      {"SegmentProd", kSorted, kSortedNumeric, Make<SortedSegment, kMultiply>},
      {"SegmentMin", kSorted, kSortedReal, Make<SortedSegment, kMinOrNan>, 0, kNanNote},
      {"SegmentMax", kSorted, kSortedReal, Make<SortedSegment, kMaxOrNan>, 0, kNanNote},
      {"SparseSegmentSum", kSparse, TR_SPARSE_ATTRS("real", ""), kSum},
      {"SparseSegmentMean", kSparse, TR_SPARSE_ATTRS("floating", ""), kMean},
      {"SparseSegmentSqrtN", kSparse, TR_SPARSE_ATTRS("floating", ""), kSqrtN},
      {"SparseSegmentSumWithNumSegments", kCounted, TR_COUNTED_ATTRS("real"), kSum},
      {"SparseSegmentMeanWithNumSegments", kCounted, TR_COUNTED_ATTRS("floating"), kMean},
      {"SparseSegmentSqrtNWithNumSegments", kCounted, TR_COUNTED_ATTRS("floating"), kSqrtN},
      {"UnsortedSegmentSum", kUnsorted,
       "T: numeric, Tindices: {index, int16}, Tnumsegments: index = int32",
       Make<UnsortedSegment, kAdd>},
      {"UnsortedSegmentProd", kUnsorted, "T: numeric, Tindices: index, Tnumsegments: index = int32",
       Make<UnsortedSegment, kMultiply>},
      {"UnsortedSegmentMin", kUnsorted, kUnsortedReal, Make<UnsortedSegment, kMinOrNan>, 0,
       kNanNote},
      {"UnsortedSegmentMax", kUnsorted, kUnsortedReal, Make<UnsortedSegment, kMaxOrNan>, 0,
       kNanNote},
  };
  return kOps;
}

}  // namespace tailrace
