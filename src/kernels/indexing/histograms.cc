// Ops that count values into bins.

#include <cmath>

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/indexing/rows.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

constexpr DTypeSet kCountTypes = kIndexTypes | DType::kFloat32 | DType::kFloat64;

template <class Index, class T>
void CountIntoBins(const Tensor& input, const Tensor& weights, bool is_binary, Tensor& output) {
  const int64_t size = input.size(), bins = output.dim(-1);
  const int64_t row_size = output.rank() == 2 ? input.dim(1) : size;
  const Index* values = input.data<Index>();
  const T* weight = weights.size() > 0 ? weights.data<T>() : nullptr;
  T* row = output.data<T>();
  for (int64_t start = 0; start < size; start += row_size, row += bins) {
    for (int64_t i = start; i < start + row_size; ++i) {
      const int64_t bin = values[i];
      TR_REQUIRE(bin >= 0, "values must not be negative, but one is {}", values[i]);
      if (bin < bins) row[bin] = is_binary ? T(1) : row[bin] + (weight ? weight[i] : T(1));
    }
  }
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
    Region(output).Fill(nullptr);
    const auto count = Dispatch<kCountTypes>(output.dtype(), [&]<class T>() {
      return c.dtype(0) == DType::kInt32 ? CountIntoBins<int32_t, T> : CountIntoBins<int64_t, T>;
    });
    count(c.input(0), c.input(2), is_binary_, output);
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
  const RowList counts(c.output(0).size());
  std::fill(counts.begin(), counts.end(), 0);
  Dispatch<kCountTypes>(c.dtype(0), [&]<class T>() {
    const T* range = c.input(1).data<T>();
    TR_REQUIRE(range[0] < range[1], "value_range must rise, but is [{},{}]", range[0], range[1]);
    const double bins = counts.size(), low = range[0];
    const double width = static_cast<double>(range[1]) / bins - low / bins;
    int64_t* count = counts.begin();
    for (const double value : c.input(0).span<T>()) {
      TR_REQUIRE(!std::isnan(value), "a histogram's values must not be NaN");
      // In this order, a quotient of NaN goes to the last bin.
      ++count[static_cast<int64_t>(std::min(bins - 1, (std::max(value, low) - low) / width))];
    }
  });
  counts.StoreIn(c.output(0));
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
