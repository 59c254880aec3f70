// Decodes the output of a network trained with connectionist temporal classification.

#include <vector>

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

class CtcGreedyDecoder final : public Kernel {
 public:
  explicit CtcGreedyDecoder(const Attrs& attrs)
      : merge_repeated_(attrs.Bool("merge_repeated")), blank_(attrs.Int("blank_index")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape inputs = WithRank(c.shape(0), 3, "inputs");
    TR_REQUIRE(inputs[0] != 0 && inputs[1] != 0 && inputs[2] != 0,
               "inputs must not be empty, but has shape {}", inputs);
    const Shape lengths = WithRank(c.shape(1), 1, "sequence_length");
    TR_CHECK(lengths.IsCompatibleWith({inputs[1]}), kFailedPrecondition,
             "sequence_length has {} values for a batch of {}", lengths[0], inputs[1]);
    c.set_shape(0, {kUnknownDim, 2});
    c.set_shape(1, {kUnknownDim});
    c.set_shape(2, {2});
    c.set_shape(3, {std::max(inputs[1], lengths[0]), 1});
  }

  void Run(RunContext& c) const override {
    const Tensor& inputs = c.input(0);
    const int64_t steps = inputs.dim(0), batch = inputs.dim(1), classes = inputs.dim(2);
    const std::span<const int32_t> lengths = c.input(1).span<int32_t>();
    for (const int32_t length : lengths) {
      TR_CHECK(length <= steps, kFailedPrecondition,
               "the sequence_length {} is more than the input's {} steps", length, steps);
    }
    TR_REQUIRE(blank_ >= -classes && blank_ < classes, "blank_index {} is not in [{}, {})", blank_,
               -classes, classes);

    std::vector<std::vector<int64_t>> labels(batch);
    Tensor& costs = c.output(3);
    ParallelFor(batch, 2.0 * steps * classes, [&](int64_t begin, int64_t end) {
      Dispatch<DType::kFloat32 | DType::kFloat64>(inputs.dtype(), [&]<class T>() {
        for (int64_t i = begin; i < end; ++i) {
          costs.data<T>()[i] = BestPath(inputs.data<T>() + i * classes, lengths[i], batch * classes,
                                        classes, labels[i]);
        }
      });
    });
    WriteSparse(labels, c);
  }

 private:
  // Returns the negated sum of the path's logits.
  template <class T>
  T BestPath(const T* logits, int64_t steps, int64_t stride, int64_t classes,
             std::vector<int64_t>& labels) const {
    const int64_t blank = blank_ < 0 ? blank_ + classes : blank_;
    T cost = 0;
    for (int64_t step = 0, previous = -1; step < steps; ++step) {
      const T* row = logits + step * stride;
      const int64_t best = std::max_element(row, row + classes) - row;
      cost -= row[best];
      if (best != blank && !(merge_repeated_ && best == previous)) labels.push_back(best);
      previous = best;
    }
    return cost;
  }

  static void WriteSparse(const std::vector<std::vector<int64_t>>& rows, RunContext& c) {
    int64_t total = 0, longest = 0;
    for (const auto& row : rows) {
      total += row.size();
      longest = std::max<int64_t>(longest, row.size());
    }
    int64_t* indices = c.AllocateOutput(0, {total, 2}).data<int64_t>();
    int64_t* values = c.AllocateOutput(1, {total}).data<int64_t>();
    for (int64_t i = 0; i < rows.size(); ++i) {
      for (int64_t j = 0; j < rows[i].size(); ++j) {
        *indices++ = i;
        *indices++ = j;
        *values++ = rows[i][j];
      }
    }
    c.output(2).data<int64_t>()[0] = rows.size();
    c.output(2).data<int64_t>()[1] = longest;
  }

  bool merge_repeated_;
  int64_t blank_;
};

}  // namespace

OpTable CtcOps() {
  static constexpr OpDef kOps[] = {
      {"CTCGreedyDecoder",
       "(inputs: T, sequence_length: int32) -> (decoded_indices: int64, decoded_values: int64, "
       "decoded_shape: int64, log_probability: T)",
       "merge_repeated = false, blank_index = -1, T: {float32, float64} = float32",
       Make<CtcGreedyDecoder>},
  };
  return kOps;
}

}  // namespace tailrace
