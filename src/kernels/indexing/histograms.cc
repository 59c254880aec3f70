// Ops that count values into bins.

#include <cmath>

#include "kernels/array/arguments.h"
#include "kernels/array/window.h"
#include "kernels/indexing/combine.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

Tensor One(DType dtype) {
  Tensor one(dtype, {});
  FillWithOnes(one);
  return one;
}

class Bincount final : public Kernel {
 public:
  // Whether a matrix has bins for each of its rows, or is flattened like any other input.
  enum Matrices { kFlattened, kSeparate };

  Bincount(const Attrs& attrs, Matrices matrices)
      : matrices_(matrices),
        is_binary_(attrs.Has("binary_output") && attrs.Bool("binary_output")) {}

  void InferShapes(ShapeContext& c) const override {
    const int64_t bins = SizeArgument(c, 1, "size");
    const Shape& input = c.shape(0);
    if (c.shape(2).num_elements() > 0) MergeShapes(input, c.shape(2), "the input and the weights");
    if (matrices_ == kFlattened) return c.set_shape(0, {bins});
    RequireRankAtMost(input, 2, "input");
    c.set_shape(0, input.Slice(0, input.rank() - 1).Append(bins));
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    const RowList places(c.input(0));
    const int64_t bins = output.dim(-1);
    const int64_t row_size = output.rank() == 2 ? c.shape(0)[1] : places.size();
    for (int64_t start = 0, first_bin = 0; start < places.size(); start += row_size) {
      for (int64_t& place : std::span(&places[start], row_size)) {
        TR_REQUIRE(place >= 0, "values must not be negative, but one is {}", place);
        place = place < bins ? first_bin + place : kNoRow;
      }
      first_bin += bins;
    }
    Window(output).Fill(nullptr);
    const bool has_weights = !is_binary_ && c.input(2).size() > 0;
    CombineRows(is_binary_ ? Combiner::kReplace : Combiner::kAdd,
                has_weights ? c.input(2) : One(output.dtype()), {places}, 1, output);
  }

 private:
  Matrices matrices_;
  bool is_binary_;
};

void HistogramShape(ShapeContext& c) {
  MergeShapes(c.shape(1), {2}, "value_range and a pair");
  const int64_t bins = SizeArgument(c, 2, "nbins");
  TR_REQUIRE(bins != 0, "nbins must be positive, but is 0");
  c.set_shape(0, {bins});
}

void RunHistogram(RunContext& c) {
  Tensor& output = c.output(0);
  const RowList places(c.input(0).size());
  Dispatch<kIndexTypes | DType::kFloat32 | DType::kFloat64>(c.dtype(0), [&]<class T>() {
    const T* range = c.input(1).data<T>();
    TR_REQUIRE(range[0] < range[1], "value_range must rise, but is [{},{}]", range[0], range[1]);
    const double bins = output.size(), low = range[0];
    const double width = static_cast<double>(range[1]) / bins - low / bins;
    const T* values = c.input(0).data<T>();
    for (int64_t& place : places) {
      const double value = *values++;
      TR_REQUIRE(!std::isnan(value), "a histogram's values must not be NaN");
      const double bin = (value - low) / width;
      place = bin > 0 ? static_cast<int64_t>(std::min(bin, bins - 1)) : 0;
    }
  });
  Window(output).Fill(nullptr);
  CombineRows(Combiner::kAdd, One(output.dtype()), {places}, 1, output);
}

}  // namespace

OpTable HistogramOps() {
  static constexpr OpDef kOps[] = {
      {"Bincount", "(arr: int32, size: int32, weights: T) -> (bins: T)",
       "T: {index, float32, float64}", Make<Bincount, Bincount::kFlattened>},
      {"DenseBincount", "(input: Tidx, size: Tidx, weights: T) -> (output: T)",
       "Tidx: index, T: {index, float32, float64}, binary_output = false",
       Make<Bincount, Bincount::kSeparate>},
      {"HistogramFixedWidth", "(values: T, value_range: T, nbins: int32) -> (out: dtype)",
       "T: {index, float32, float64}, dtype: index = int32",
       MakeFrom<HistogramShape, RunHistogram>},
  };
  return kOps;
}

}  // namespace tailrace
