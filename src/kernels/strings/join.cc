// Ops that join strings.

#include <string>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/strings/text.h"

namespace tailrace {
namespace {

constexpr double kCyclesPerPiece = 30;

class StringJoin final : public Kernel {
 public:
  explicit StringJoin(const Attrs& attrs) : separator_(attrs.String("separator")) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = Shape::Unknown();
    bool all_scalars = true;
    for (int i = 0; i < c.num_inputs(); ++i) {
      if (c.shape(i).rank() == 0) continue;
      all_scalars = false;
      shape = MergeShapes(shape, c.shape(i), "the inputs that are not scalars");
    }
    c.set_shape(0, all_scalars ? Shape() : shape);
  }

  void Run(RunContext& c) const override {
    const std::span<TString> joined = c.output(0).span<TString>();
    ParallelFor(joined.size(), kCyclesPerPiece * c.num_inputs(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        JoinPieces(joined[i], c.num_inputs(), separator_, [&](int k) {
          return c.input(k).data<TString>()[c.input(k).size() == 1 ? 0 : i].view();
        });
      }
    });
  }

 private:
  std::string separator_;
};

class ReduceJoin final : public Kernel {
 public:
  explicit ReduceJoin(const Attrs& attrs)
      : separator_(attrs.String("separator")), keep_dims_(attrs.Bool("keep_dims")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape& input = c.shape(0);
    const Tensor* axes = c.value(1);
    if (!input.has_rank()) return;
    if (!axes) {
      if (keep_dims_) c.set_shape(0, Shape::OfRank(input.rank()));
      return;
    }
    const Dims reduced = ReadAxes(*axes, input.rank());
    Shape output;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (!Contains(reduced, axis)) {
        output.Append(input[axis]);
      } else if (keep_dims_) {
        output.Append(1);
      }
    }
    c.set_shape(0, output);
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    TString* joined = c.output(0).data<TString>();
    if (input.size() == 0) return;
    const Dims reduced = ReadAxes(c.input(1), input.rank());
    Dims kept;
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      if (!Contains(reduced, axis)) kept.push_back(axis);
    }
    const std::vector<int64_t> starts = Offsets(input.shape(), kept);
    const std::vector<int64_t> pieces = Offsets(input.shape(), reduced);
    ParallelFor(starts.size(), kCyclesPerPiece * pieces.size(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const TString* first = input.data<TString>() + starts[i];
        JoinPieces(joined[i], pieces.size(), separator_,
                   [&](int64_t k) { return first[pieces[k]].view(); });
      }
    });
  }

 private:
  static bool Contains(const Dims& axes, int64_t axis) {
    return std::find(axes.begin(), axes.end(), axis) != axes.end();
  }

  static Dims ReadAxes(const Tensor& given, int rank) {
    Dims axes;
    for (int64_t axis : given.span<int32_t>()) {
      TR_CHECK(axis >= -rank && axis < rank, kOutOfRange, "axis {} is not in a tensor of rank {}",
               axis, rank);
      if (axis < 0) axis += rank;
      TR_REQUIRE(!Contains(axes, axis), "axis {} is given twice", axis);
      axes.push_back(axis);
    }
    return axes;
  }

  // The offset of every position along `axes`, the first of which changes fastest.
  static std::vector<int64_t> Offsets(const Shape& shape, const Dims& axes) {
    const Dims strides = shape.Strides();
    std::vector<int64_t> offsets = {0};
    for (int64_t axis : axes) {
      const size_t period = offsets.size();
      offsets.resize(period * shape[axis]);
      for (size_t i = period; i < offsets.size(); ++i) {
        offsets[i] = offsets[i - period] + strides[axis];
      }
    }
    return offsets;
  }

  std::string separator_;
  bool keep_dims_;
};

class StringNGrams final : public Kernel {
 public:
  explicit StringNGrams(const Attrs& attrs)
      : separator_(attrs.String("separator")),
        left_pad_(attrs.String("left_pad")),
        right_pad_(attrs.String("right_pad")),
        widths_(attrs.Ints("ngram_widths")),
        pad_width_(attrs.Int("pad_width")),
        preserve_short_(attrs.Bool("preserve_short_sequences")) {
    for (int64_t width : widths_) {
      TR_REQUIRE(width > 0 && width <= INT32_MAX, "{} is not a valid n-gram width", width);
    }
    TR_REQUIRE(std::in_range<int32_t>(pad_width_), "{} is not a valid pad_width", pad_width_);
  }

  void InferShapes(ShapeContext& c) const override {
    WithRank(c.shape(0), 1, "data");
    c.set_shape(0, {kUnknownDim});
    c.set_shape(1, WithRank(c.shape(1), 1, "data_splits"));
  }

  void Run(RunContext& c) const override {
    const std::span<const TString> tokens = c.input(0).span<TString>();
    const Tensor wide_splits = AsInt64(c.input(1));
    const std::span<const int64_t> splits = wide_splits.span<int64_t>();
    if (!splits.empty()) RequireExactSplits(splits, tokens.size(), "data_splits");

    // Without any tokens, even padding makes no n-grams.
    const int64_t rows = tokens.empty() || splits.empty() ? 0 : splits.size() - 1;
    std::vector<int64_t> ngram_splits(splits.size());
    for (int64_t row = 0; row < rows; ++row) {
      int64_t end = ngram_splits[row];
      ForEachWidth(splits[row + 1] - splits[row],
                   [&](int64_t, int64_t count) { end = CheckedAdd(end, count); });
      ngram_splits[row + 1] = end;
    }
    SetIndexOutput(c, 1, ngram_splits);
    const int64_t total = rows > 0 ? ngram_splits.back() : 0;
    TString* ngrams = c.AllocateOutput(0, {total}).data<TString>();
    if (total == 0) return;
    ParallelFor(rows, 2 * kCyclesPerPiece * total / rows, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        WriteRow(tokens.subspan(splits[row], splits[row + 1] - splits[row]),
                 ngrams + ngram_splits[row]);
      }
    });
  }

 private:
  int64_t Padding(int64_t width) const {
    return pad_width_ < 0 ? width - 1 : std::min(pad_width_, width - 1);
  }

  // Calls visit(width, count) for each run of n-grams that a row of `length` tokens gives.
  void ForEachWidth(int64_t length, FunctionRef<void(int64_t, int64_t)> visit) const {
    bool any = false;
    for (int64_t width : widths_) {
      const int64_t count = length + 2 * Padding(width) - width + 1;
      if (count <= 0) continue;
      visit(width, count);
      any = true;
    }
    if (any || !preserve_short_ || length == 0) return;
    TR_REQUIRE(pad_width_ >= 0, "pad_width is {}, but short sequences need 0 or more", pad_width_);
    visit(length + 2 * pad_width_, 1);
  }

  void WriteRow(std::span<const TString> tokens, TString* ngram) const {
    const int64_t length = std::ssize(tokens);
    ForEachWidth(length, [&](int64_t width, int64_t count) {
      for (int64_t first = -Padding(width), end = first + count; first < end; ++first) {
        JoinPieces(*ngram++, width, separator_, [&](int64_t k) -> std::string_view {
          if (first + k < 0) return left_pad_;
          return first + k < length ? tokens[first + k].view() : right_pad_;
        });
      }
    });
  }

  std::string separator_;
  std::string left_pad_;
  std::string right_pad_;
  std::vector<int64_t> widths_;
  int64_t pad_width_;
  bool preserve_short_;
};

}  // namespace

OpTable StringJoinOps() {
  static constexpr OpDef kOps[] = {
      {"StringJoin", "(inputs: N * string) -> (output: string)", "N: int >= 0, separator = ''",
       Make<StringJoin>},
      {"ReduceJoin", "(inputs: string, reduction_indices: int32) -> (output: string)",
       "keep_dims = false, separator = ''", Make<ReduceJoin>},
      {"StringNGrams",
       "(data: string, data_splits: Tsplits) -> (ngrams: string, ngrams_splits: Tsplits)",
       "separator: string, ngram_widths: list(int) >= 0, left_pad: string, right_pad: string, "
       "pad_width: int, preserve_short_sequences: bool, Tsplits: index = int64",
       Make<StringNGrams>},
  };
  return kOps;
}

}  // namespace tailrace
