// Ops on the diagonals of batches of matrices.

#include "kernels/array/arguments.h"
#include "kernels/array/moves.h"
#include "kernels/array/region.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// A range of diagonals. The main one is 0, and those above it are positive.
struct Band {
  int64_t lower = 0;
  int64_t upper = 0;

  int64_t count() const { return upper - lower + 1; }
  int64_t LongestIn(int64_t rows, int64_t cols) const {
    return std::min(rows + std::min<int64_t>(upper, 0), cols - std::max<int64_t>(lower, 0));
  }
};

Band ReadBand(const Tensor& k) {
  TR_REQUIRE(k.size() == 1 || k.size() == 2, "k must be one or two integers, but is {}", k);
  const Band band = {k.IntegerAt(0), k.IntegerAt(k.size() - 1)};
  TR_REQUIRE(band.lower <= band.upper, "k[0] is {}, but must not exceed k[1], {}", band.lower,
             band.upper);
  return band;
}

// The shape of a band packed as one row for each diagonal.
Shape PackedShape(const Shape& matrices, Band band) {
  const int64_t rows = matrices[-2], cols = matrices[-1];
  const bool is_known = rows >= 0 && cols >= 0;
  for (int64_t k : {band.lower, band.upper}) {
    TR_REQUIRE(!is_known || k == 0 || (-rows < k && k < cols),
               "a matrix of {} by {} has no diagonal {}", rows, cols, k);
  }
  Shape packed = matrices.Slice(0, matrices.rank() - 2);
  if (band.count() > 1) packed.Append(band.count());
  return packed.Append(is_known ? band.LongestIn(rows, cols) : kUnknownDim);
}

// The oldest forms of these ops have no input k, and the next have no attribute align.
class BandKernel : public Kernel {
 protected:
  BandKernel(const Attrs& attrs, int k_input)
      : k_input_(k_input),
        right_above_(attrs.Has("align") && attrs.String("align").starts_with("RIGHT")),
        right_below_(attrs.Has("align") && attrs.String("align").ends_with("RIGHT")) {}

  bool has_k(const KernelContext& c) const { return c.num_inputs() > k_input_; }

  std::optional<Band> KnownBand(ShapeContext& c) const {
    if (!has_k(c)) return Band();
    RequireRankAtMost(c.shape(k_input_), 1, "k");
    const Tensor* k = c.value(k_input_);
    return k ? std::optional(ReadBand(*k)) : std::nullopt;
  }

  // The last input, in the forms that have k.
  const std::byte* Padding(const RunContext& c) const {
    return has_k(c) ? c.input(c.num_inputs() - 1).bytes() : nullptr;
  }

  enum Direction { kPack, kUnpack };
  void CopyBand(const RunContext& c, const Tensor& matrices, const Tensor& packed,
                Direction direction) const {
    if (matrices.size() == 0 || packed.size() == 0) return;
    const Band band = has_k(c) ? ReadBand(c.input(k_input_)) : Band();
    const int64_t rows = matrices.dim(-2), cols = matrices.dim(-1), width = packed.dim(-1);
    const int64_t batch = matrices.size() / (rows * cols);
    for (int64_t k = std::max(band.lower, 1 - rows); k <= std::min(band.upper, cols - 1); ++k) {
      const int64_t length = Band{k, k}.LongestIn(rows, cols);
      const bool is_right = (k < 0 || right_above_) && (k > 0 || right_below_);
      Region diagonal(matrices, Dims{batch, rows * cols});
      diagonal.Narrow(1, k < 0 ? -k * cols : k, length, cols + 1);
      Region row(packed, Dims{batch, band.count() * width});
      row.Narrow(1, (band.upper - k) * width + (is_right ? width - length : 0), length);
      direction == kPack ? diagonal.CopyTo(row) : row.CopyTo(diagonal);
    }
  }

 private:
  int k_input_;
  // Whether short diagonals above, and below, the main one are padded on the left.
  bool right_above_, right_below_;
};

class MatrixDiagPart final : public BandKernel {
 public:
  explicit MatrixDiagPart(const Attrs& attrs) : BandKernel(attrs, /*k_input=*/1) {}

  void InferShapes(ShapeContext& c) const override {
    RequireRankAtLeast(c.shape(0), 2, "input");
    if (has_k(c)) RequireScalar(c.shape(2), "padding_value");
    if (const auto band = KnownBand(c)) c.set_shape(0, PackedShape(c.shape(0), *band));
  }
  void Run(RunContext& c) const override {
    if (c.output_shape(0).rank() == c.shape(0).rank()) Region(c.output(0)).Fill(Padding(c));
    CopyBand(c, c.input(0), c.output(0), kPack);
  }
};

class MatrixSetDiag final : public BandKernel {
 public:
  explicit MatrixSetDiag(const Attrs& attrs) : BandKernel(attrs, /*k_input=*/2) {}

  void InferShapes(ShapeContext& c) const override {
    Shape shape = c.shape(0);
    RequireRankAtLeast(shape, 2, "input");
    RequireRankAtLeast(c.shape(1), 1, "diagonal");
    if (const auto band = KnownBand(c)) {
      const Shape packed = MergeShapes(PackedShape(shape, *band), c.shape(1),
                                       "the input's diagonals and the new ones");
      const int batch_rank = packed.rank() - (band->count() > 1 ? 2 : 1);
      shape = packed.Slice(0, batch_rank).Append(shape[-2]).Append(shape[-1]);
    }
    c.set_shape(0, shape);
  }
  void Run(RunContext& c) const override {
    CopyBand(c, OutputAsCopyOfInput(c), c.input(1), kUnpack);
  }
};

class MatrixDiag final : public BandKernel {
 public:
  explicit MatrixDiag(const Attrs& attrs) : BandKernel(attrs, /*k_input=*/1) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape& packed = c.shape(0);
    RequireRankAtLeast(packed, 1, "diagonal");
    std::optional<int64_t> rows = -1, cols = -1;
    if (has_k(c)) {
      rows = KnownScalar(c, 2, "num_rows");
      cols = KnownScalar(c, 3, "num_cols");
      RequireScalar(c.shape(4), "padding_value");
    }
    const std::optional<Band> band = KnownBand(c);
    if (!band || !packed.has_rank()) return;
    if (band->count() > 1) {
      RequireRankAtLeast(packed, 2, "diagonal");
      MergeDims(packed[-2], band->count(), "the number of diagonals given and the number in k");
    }
    Shape matrix = {rows.value_or(kUnknownDim), cols.value_or(kUnknownDim)};
    TR_REQUIRE(matrix[0] >= -1 && matrix[1] >= -1, "a matrix cannot be {}", matrix.dims());
    if (rows && cols && packed[-1] >= 0) matrix = FitMatrix(*rows, *cols, *band, packed[-1]);
    c.set_shape(0, packed.Slice(0, packed.rank() - (band->count() > 1 ? 2 : 1)).Append(matrix));
  }
  void Run(RunContext& c) const override {
    Region(c.output(0)).Fill(Padding(c));
    CopyBand(c, c.output(0), c.input(0), kUnpack);
  }

 private:
  // A size of -1 becomes the least that holds the band; two of them give a square.
  static Shape FitMatrix(int64_t rows, int64_t cols, Band band, int64_t longest) {
    const int64_t least_rows = CheckedAdd(longest, std::max<int64_t>(-band.upper, 0));
    const int64_t least_cols = CheckedAdd(longest, std::max<int64_t>(band.lower, 0));
    if (rows == -1 && cols == -1) rows = cols = std::max(least_rows, least_cols);
    if (rows == -1) rows = least_rows;
    if (cols == -1) cols = least_cols;
    TR_REQUIRE(band.LongestIn(rows, cols) == longest,
               "diagonals {} to {} of length {} do not match a matrix of {} by {}", band.lower,
               band.upper, longest, rows, cols);
    return {rows, cols};
  }
};

// The diagonal of a tensor whose shape is some shape twice over.
Region MainDiagonal(const Tensor& square, int64_t length) {
  return Region(square, Dims{square.size()}).Narrow(0, 0, length, length + 1);
}

void DiagShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(0), 1, "diagonal");
  c.set_shape(0, Shape(c.shape(0)).Append(c.shape(0)));
}

void RunDiag(RunContext& c) {
  const Tensor& diagonal = c.input(0);
  Region(c.output(0)).Fill(nullptr);
  Region(diagonal, Dims{diagonal.size()}).CopyTo(MainDiagonal(c.output(0), diagonal.size()));
}

void DiagPartShape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  RequireRankAtLeast(input, 2, "input");
  const int half = input.rank() / 2;
  c.set_shape(0, MergeShapes(input.Slice(0, half), input.Slice(half), "the input's two halves"));
}

void RunDiagPart(RunContext& c) {
  MainDiagonal(c.input(0), c.output(0).size()).CopyTo(c.output(0));
}

void MatrixBandPartShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(0), 2, "input");
  RequireScalar(c.shape(1), "num_lower");
  RequireScalar(c.shape(2), "num_upper");
  SameShapeAsInput(c);
}

void RunMatrixBandPart(RunContext& c) {
  const Tensor& input = c.input(0);
  const int64_t rows = input.dim(-2), cols = input.dim(-1);
  const int64_t lower = c.input(1).AsInteger(), upper = c.input(2).AsInteger();
  TR_REQUIRE(lower <= rows, "num_lower is {}, but there are only {} rows", lower, rows);
  TR_REQUIRE(upper <= cols, "num_upper is {}, but there are only {} columns", upper, cols);
  if (input.size() == 0) return;
  const DType dtype = input.dtype();
  const int64_t size = SizeOf(dtype), row_bytes = cols * size;
  std::byte* output = c.output(0).bytes();
  const auto keep_band = [&](int64_t first, int64_t last) {
    for (int64_t i = first, row = first % rows; i < last; ++i, row = row + 1 < rows ? row + 1 : 0) {
      const int64_t begin = lower < 0 ? 0 : std::clamp<int64_t>(row - lower, 0, cols);
      const int64_t end = upper < 0 ? cols : std::min(cols, row + upper + 1);
      std::byte* to = output + i * row_bytes;
      ZeroElements(dtype, to, begin);
      CopyElements(dtype, input.bytes() + i * row_bytes + begin * size, to + begin * size,
                   end - begin);
      ZeroElements(dtype, to + end * size, cols - end);
    }
  };
  ParallelFor(input.size() / cols, 30 + MoveCycles(dtype, row_bytes), keep_band);
}

constexpr std::string_view kPart = "(input: T) -> (diagonal: T)";
constexpr std::string_view kBandPart = "(input: T, k: int32, padding_value: T) -> (diagonal: T)";
constexpr std::string_view kMake = "(diagonal: T) -> (output: T)";
constexpr std::string_view kBandMake =
    "(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) -> (output: T)";
constexpr std::string_view kBandSet = "(input: T, diagonal: T, k: int32) -> (output: T)";
constexpr std::string_view kAlignedAttrs =
    "T: type, align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} = 'RIGHT_LEFT'";
constexpr std::string_view kDiagAttrs = "T: {floating, complex, index}";

}  // namespace

OpTable DiagonalOps() {
  static constexpr OpDef kOps[] = {
      {"MatrixDiagPart", kPart, "T: type", Make<MatrixDiagPart>},
      {"MatrixDiagPartV2", kBandPart, "T: type", Make<MatrixDiagPart>},
      {"MatrixDiagPartV3", kBandPart, kAlignedAttrs, Make<MatrixDiagPart>},
      {"MatrixDiag", kMake, "T: type", Make<MatrixDiag>},
      {"MatrixDiagV2", kBandMake, "T: type", Make<MatrixDiag>},
      {"MatrixDiagV3", kBandMake, kAlignedAttrs, Make<MatrixDiag>},
      {"MatrixSetDiag", "(input: T, diagonal: T) -> (output: T)", "T: type", Make<MatrixSetDiag>},
      {"MatrixSetDiagV2", kBandSet, "T: type", Make<MatrixSetDiag>},
      {"MatrixSetDiagV3", kBandSet, kAlignedAttrs, Make<MatrixSetDiag>},
      {"Diag", kMake, kDiagAttrs, MakeFrom<DiagShape, RunDiag>},
      {"DiagPart", kPart, kDiagAttrs, MakeFrom<DiagPartShape, RunDiagPart>},
      {"MatrixBandPart", "(input: T, num_lower: Tindex, num_upper: Tindex) -> (band: T)",
       "T: type, Tindex: index = int64", MakeFrom<MatrixBandPartShape, RunMatrixBandPart>},
  };
  return kOps;
}

}  // namespace tailrace
