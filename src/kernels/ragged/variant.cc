// Ragged tensors inside variants, which lets loops and lists carry them.

#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"
#include "kernels/sparse/pick_rows.h"

namespace tailrace {
namespace {

// It never changes once it is in a variant, and its splits are valid.
struct RaggedTensor final : Object {
  static constexpr std::string_view kKind = "ragged tensor";
  std::string_view kind() const override { return kKind; }

  int64_t rows() const { return splits.empty() ? values.dim(0) : std::ssize(splits[0]) - 1; }

  DType splits_dtype = DType::kInt64;
  std::vector<std::vector<int64_t>> splits;
  Tensor values;
};

// One row, with the outermost dimension gone.
ObjectRef TakeRow(const RaggedTensor& batch, int64_t row) {
  Ref<RaggedTensor> item = MakeRef<RaggedTensor>();
  item->splits_dtype = batch.splits_dtype;
  if (batch.splits.empty()) {
    item->values = batch.values.Row(row);
    return item;
  }
  int64_t begin = batch.splits[0][row], end = batch.splits[0][row + 1];
  for (const std::vector<int64_t>& splits : std::span(batch.splits).subspan(1)) {
    item->splits.emplace_back(splits.begin() + begin, splits.begin() + end + 1);
    begin = splits[begin];
    end = splits[end];
    for (int64_t& split : item->splits.back()) split -= begin;
  }
  item->values = batch.values.Rows(begin, end);
  return item;
}

void ToVariantShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  const bool is_batch = c.attrs().Bool("batched_input");
  for (int i = 0; i < levels; ++i) {
    TR_REQUIRE(WithRank(c.shape(i), 1, "the splits")[0] != 0, "the splits must not be empty");
  }
  if (is_batch || levels > 0) RequireRankAtLeast(c.shape(levels), 1, "the values");
  if (!is_batch) return ScalarOutputs(c);
  const int64_t size = c.shape(0)[0];
  c.set_shape(0, {levels > 0 && size > 0 ? size - 1 : size});
}

void RunToVariant(RunContext& c) {
  const int levels = c.num_inputs() - 1;
  Ref<RaggedTensor> whole = MakeRef<RaggedTensor>();
  whole->splits_dtype = c.attrs().Type("Tsplits");
  whole->values = c.input(levels);
  for (int level = 0; level < levels; ++level) {
    const Tensor wide_splits = AsInt64(c.input(level));
    const std::span<const int64_t> splits = wide_splits.span<int64_t>();
    RequireExactSplits(splits, CountItems(c, level, levels), "the splits");
    whole->splits.emplace_back(splits.begin(), splits.end());
  }
  Tensor& encoded = c.output(0);
  if (encoded.rank() == 0) {
    *encoded.data<ObjectRef>() = std::move(whole);
    return;
  }
  for (int64_t row = 0; row < encoded.size(); ++row) {
    encoded.data<ObjectRef>()[row] = TakeRow(*whole, row);
  }
}

// Stacks the encoded tensors. The dimensions of the variant tensor become ragged ones.
class FromVariant final : public Kernel {
 public:
  explicit FromVariant(const Attrs& attrs)
      : input_levels_(attrs.Int("input_ragged_rank")),
        output_levels_(attrs.Int("output_ragged_rank")),
        splits_dtype_(attrs.Type("Tsplits")) {}

  void InferShapes(ShapeContext& c) const override {
    if (c.shape(0).has_rank()) ItemLevels(c.shape(0).rank());
    for (int i = 0; i < output_levels_; ++i) c.set_shape(i, {kUnknownDim});
  }

  void Run(RunContext& c) const override {
    const Shape& batch = c.shape(0);
    const int levels = ItemLevels(batch.rank());
    const Items items = ReadItems(c, levels);
    if (batch.rank() == 0) {
      for (int i = 0; i < levels; ++i) SetIndexOutput(c, i, items[0]->splits[i]);
      return c.set_output(levels, items[0]->values);
    }
    if (output_levels_ == 0) return StackValues(c, items);

    int output = 0;
    for (; output < batch.rank() - 1; ++output) {
      SetIndexOutput(c, output, UniformSplits(batch, output + 1));
    }
    std::vector<int64_t> splits = {0};
    for (const RaggedTensor* item : items) {
      RequireRankAtLeast(item->values.shape(), 1, "the values of a ragged row");
      splits.push_back(CheckedAdd(splits.back(), item->rows()));
    }
    SetIndexOutput(c, output++, splits);
    for (int level = 0; level < levels; ++level) {
      splits.resize(1);
      for (const RaggedTensor* item : items) {
        const int64_t shift = splits.back();
        for (const int64_t split : std::span(item->splits[level]).subspan(1)) {
          splits.push_back(CheckedAdd(split, shift));
        }
      }
      SetIndexOutput(c, output++, splits);
    }
    const Shape row = items.empty() ? Shape() : items[0]->values.shape().Slice(1);
    for (const RaggedTensor* item : items) {
      MergeShapes(row, item->values.shape().Slice(1), "the rows of all the values");
    }
    CopyValues(items, c.AllocateOutput(output, Shape{splits.back()}.Append(row)));
  }

 private:
  using Items = std::vector<const RaggedTensor*>;

  // The ragged rank of each encoded tensor.
  int ItemLevels(int batch_rank) const {
    if (output_levels_ == 0 && input_levels_ <= 0) return 0;
    const int64_t levels = output_levels_ - batch_rank;
    TR_REQUIRE(levels >= 0 && (input_levels_ < 0 || input_levels_ == levels),
               "input_ragged_rank {} and a variant of rank {} do not give output_ragged_rank {}",
               input_levels_, batch_rank, output_levels_);
    return static_cast<int>(levels);
  }

  Items ReadItems(const RunContext& c, int levels) const {
    const DType values_dtype = c.output_dtype(c.num_outputs() - 1);
    Items items;
    for (const ObjectRef& object : c.input(0).span<ObjectRef>()) {
      const auto* item = dynamic_cast<const RaggedTensor*>(object.get());
      TR_REQUIRE(item, "variant {} holds {}, not a ragged tensor", items.size(),
                 object ? Format("a {}", object->kind()) : "nothing");
      TR_REQUIRE(item->splits.size() == levels, "variant {} has ragged rank {}, not {}",
                 items.size(), item->splits.size(), levels);
      TR_REQUIRE(item->values.dtype() == values_dtype, "variant {} has {} values, not {}",
                 items.size(), item->values.dtype(), values_dtype);
      TR_REQUIRE(levels == 0 || item->splits_dtype == splits_dtype_,
                 "variant {} has {} splits, not {}", items.size(), item->splits_dtype,
                 splits_dtype_);
      items.push_back(item);
    }
    return items;
  }

  static void StackValues(RunContext& c, const Items& items) {
    const Shape shape = items.empty() ? Shape() : items[0]->values.shape();
    for (const RaggedTensor* item : items)
      MergeShapes(shape, item->values.shape(), "all the values");
    CopyValues(items, c.AllocateOutput(0, Shape{std::ssize(items)}.Append(shape)));
  }

  static void CopyValues(const Items& items, Tensor& output) {
    int64_t at = 0;
    for (const RaggedTensor* item : items) {
      CopyRun(item->values, 0, output, at, item->values.size());
      at += item->values.size();
    }
  }

  int64_t input_levels_;
  int64_t output_levels_;
  DType splits_dtype_;
};

}  // namespace

OpTable RaggedVariantOps() {
  static constexpr OpDef kOps[] = {
      {"RaggedTensorToVariant",
       "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: Tvalues) -> "
       "(encoded_ragged: variant)",
       "RAGGED_RANK: int >= 0, Tvalues: type, Tsplits: index = int64, batched_input: bool",
       MakeFrom<ToVariantShape, RunToVariant>},
      {"RaggedTensorFromVariant",
       "(encoded_ragged: variant) -> (output_nested_splits: output_ragged_rank * Tsplits, "
       "output_dense_values: Tvalues)",
       "input_ragged_rank: int >= -1, output_ragged_rank: int >= 0, Tvalues: type, "
       "Tsplits: index = int64",
       Make<FromVariant>},
  };
  return kOps;
}

}  // namespace tailrace
