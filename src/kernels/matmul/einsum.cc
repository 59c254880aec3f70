// Einsum: resolves an equation's labels against shapes, and hands the axes to a contraction.

#include <array>

#include "kernels/kernel_support.h"
#include "kernels/math/cast.h"
#include "kernels/matmul/contraction.h"
#include "kernels/matmul/product.h"

namespace tailrace {
namespace {

constexpr DTypeSet kEinsumTypes = kFloatTypes | kComplexTypes | kIndexTypes;

// The subscripts of one tensor.
struct Term {
  // Labels are numbered from 0, in order of appearance in the equation.
  SmallVector<int, 8> labels;
  // How many labels come before "...", or -1 if there is none.
  int ellipsis = -1;
};

class Einsum final : public Kernel {
 public:
  explicit Einsum(const Attrs& attrs)
      : equation_(attrs.String("equation")), inputs_(static_cast<int>(attrs.Int("N"))) {
    if (!kEinsumTypes.contains(attrs.Type("T")))
      FailUnsupportedDType(attrs.Type("T"), kEinsumTypes);
    const std::string_view equation = equation_;
    const size_t arrow = equation.find("->");
    TR_REQUIRE(arrow != equation.npos && arrow == equation.rfind("->"),
               "the equation {} must have exactly one '->'", Quote(equation));
    const std::string_view left = equation.substr(0, arrow);
    const auto operands = std::count(left.begin(), left.end(), ',') + 1;
    TR_REQUIRE(operands <= 2, "the equation {} has {} inputs, but 1 or 2 are supported",
               Quote(equation), operands);
    TR_REQUIRE(operands == attrs.Int("N"), "the equation {} has {} inputs, but {} were given",
               Quote(equation), operands, attrs.Int("N"));
    terms_[0] = ParseTerm(left.substr(0, left.find(',')));
    if (inputs_ == 2) terms_[1] = ParseTerm(left.substr(left.find(',') + 1));
    const size_t known = names_.size();
    terms_[kOutput] = ParseTerm(equation.substr(arrow + 2));
    TR_REQUIRE(names_.size() == known, "the output's label {} is in no input of the equation {}",
               Quote(names_.substr(known, 1)), Quote(equation));
    const auto& labels = terms_[kOutput].labels;
    for (int label : labels)
      has_diagonal_output_ |= std::count(labels.begin(), labels.end(), label) > 1;
  }

  void InferShapes(ShapeContext& c) const override {
    Dims sizes(names_.size(), kUnknownDim);
    Shape broadcast;
    for (int i = 0; i < inputs_; ++i) {
      const Term& term = terms_[i];
      const Shape& shape = c.shape(i);
      const int named = static_cast<int>(term.labels.size()), extra = shape.rank() - named;
      if (!shape.has_rank()) {
        if (term.ellipsis >= 0) broadcast = Shape::Unknown();
        continue;
      }
      TR_REQUIRE(term.ellipsis >= 0 ? extra >= 0 : extra == 0,
                 "input {} has shape {}, but the equation {} gives it {} labels", i, shape,
                 Quote(equation_), named);
      for (int j = 0; j < named; ++j) {
        const int64_t dim = shape[j < term.ellipsis ? j : j + extra];
        int64_t& size = sizes[term.labels[j]];
        TR_REQUIRE(size == dim || size < 0 || dim < 0, "the label {} has the sizes {} and {}",
                   Quote(names_.substr(term.labels[j], 1)), size, dim);
        size = std::max(size, dim);
      }
      if (extra > 0) {
        broadcast = BroadcastShapes(broadcast, shape.Slice(term.ellipsis, term.ellipsis + extra));
      }
    }

    const Term& term = terms_[kOutput];
    TR_REQUIRE(term.ellipsis >= 0 || broadcast.rank() <= 0,
               "'...' stands for the axes {}, but is missing from the output of the equation {}",
               broadcast, Quote(equation_));
    Shape output;
    for (int j = 0; j <= term.labels.size(); ++j) {
      if (j == term.ellipsis) output.Append(broadcast);
      if (j < term.labels.size()) output.Append(sizes[term.labels[j]]);
    }
    c.set_shape(0, output);
  }

  void Prepare(PrepareContext& c) const override {
    Params& params = c.MakeParams<Params>();
    if (inputs_ == 1 || c.shape(0).num_elements() == 0 || c.shape(1).num_elements() == 0) return;
    const std::optional<DirectProduct> product = AsDirectProduct(Axes(c));
    if (!product || product->shape.batch.size() > Params::kMaxBatchAxes) return;
    params.Keep(*product);
    params.packed_b = PackIfConstant(c, product->shape, product->swaps_operands ? 0 : 1);
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    const bool is_empty_sum = c.input(0).size() == 0 || c.input(inputs_ - 1).size() == 0;
    if (output.size() == 0) return;
    if (is_empty_sum) return ZeroElements(output.dtype(), output.bytes(), output.size());
    const Tensor none = Tensor::Unallocated(WideType(output.dtype()), {});
    const Params& params = c.params<Params>();
    const auto compute = [&](const Tensor& a, const Tensor& b, Tensor& result) {
      if (has_diagonal_output_) ZeroElements(result.dtype(), result.bytes(), result.size());
      if (inputs_ == 1) return Contract(Axes(c), a, result);
      if (!params.is_direct) return Contract(Axes(c), a, b, result);
      const bool swaps = params.swaps_operands;
      Multiply(params.Product(), swaps ? b : a, swaps ? a : b, result, params.packed_b);
    };
    ComputeWide(c.input(0), inputs_ == 2 ? c.input(1) : none, output, compute);
  }

 private:
  static constexpr int kOutput = 2;

  // A DirectProduct as plain data.
  struct Params : ProductParams {
    static constexpr int kMaxBatchAxes = 4;

    void Keep(const DirectProduct& product) {
      const simd::GemmShape& s = product.shape;
      is_direct = true;
      swaps_operands = product.swaps_operands;
      sizes = {s.m,
               s.n,
               s.k,
               s.a_row_stride,
               s.a_column_stride,
               s.b_row_stride,
               s.b_column_stride,
               s.c_row_stride};
      batch_axes = static_cast<int>(s.batch.size());
      std::copy(s.batch.begin(), s.batch.end(), batch);
    }
    simd::GemmShape Product() const {
      simd::GemmShape shape = {sizes[0], sizes[1], sizes[2], sizes[3],
                               sizes[4], sizes[5], sizes[6], sizes[7]};
      shape.batch.append({batch, batch + batch_axes});
      return shape;
    }

    bool is_direct = false;
    bool swaps_operands = false;
    int batch_axes = 0;
    std::array<int64_t, 8> sizes;
    simd::BatchAxis batch[kMaxBatchAxes];
  };

  Term ParseTerm(std::string_view text) {
    Term term;
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '.') {
        TR_REQUIRE(text.substr(i, 3) == "..." && term.ellipsis < 0,
                   "{} may hold '...' once, and no other dot", Quote(text));
        term.ellipsis = static_cast<int>(term.labels.size());
        i += 2;
        continue;
      }
      if (names_.find(text[i]) == names_.npos) names_ += text[i];
      term.labels.push_back(static_cast<int>(names_.find(text[i])));
    }
    TR_REQUIRE(term.labels.size() <= kMaxRank, "{} has too many labels", Quote(text));
    return term;
  }

  // No input is empty. A repeated label's strides add up, which walks along the diagonal.
  ContractionAxes Axes(const KernelContext& c) const {
    const int named = static_cast<int>(names_.size());
    ContractionAxes axes(named + c.output_shape(0).rank() - terms_[kOutput].labels.size());
    const auto add = [&](const Term& term, const Shape& shape, int64_t ContractionAxis::*member) {
      const int extra = shape.rank() - static_cast<int>(term.labels.size());
      int64_t stride = 1;
      for (int j = shape.rank() - 1; j >= 0; stride *= shape[j--]) {
        if (shape[j] == 1) continue;
        // The axes of "..." follow the labels, innermost first.
        const int label = j < term.ellipsis           ? term.labels[j]
                          : j < term.ellipsis + extra ? named + term.ellipsis + extra - 1 - j
                                                      : term.labels[j - extra];
        axes[label].size = shape[j];
        axes[label].*member += stride;
      }
    };
    add(terms_[0], c.shape(0), &ContractionAxis::a);
    if (inputs_ == 2) add(terms_[1], c.shape(1), &ContractionAxis::b);
    add(terms_[kOutput], c.output_shape(0), &ContractionAxis::c);
    for (size_t i = axes.size(); i-- > 0;) {
      if (axes[i].size == 1) axes.erase_at(i);
    }
    return axes;
  }

  std::string equation_;
  int inputs_;
  // The character of each label.
  std::string names_;
  Term terms_[3];
  bool has_diagonal_output_ = false;
};

}  // namespace

OpTable EinsumOps() {
  static constexpr OpDef kOps[] = {
      {"Einsum", "(inputs: N * T) -> (output: T)", "equation: string, N: int >= 1, T: type",
       Make<Einsum>},
  };
  return kOps;
}

}  // namespace tailrace
