// Ops that combine tensors row by row into a sparse one: feature crosses and set operations.

#include <iterator>
#include <string>
#include <vector>

#include "kernels/kernel_support.h"
#include "kernels/sparse/sparse_tensor.h"
#include "kernels/strings/hashes.h"
#include "kernels/strings/text.h"

namespace tailrace {
namespace {

// Each row's outputs are all the ways of taking one value from every input's row.
class SparseCross final : public Kernel {
 public:
  explicit SparseCross(const Attrs& attrs)
      : sparse_count_(static_cast<int>(attrs.Int("N"))),
        buckets_(attrs.Int("num_buckets") > 0 ? attrs.Int("num_buckets") : INT64_MAX),
        hash_key_(attrs.Int("hash_key")) {
    TR_REQUIRE(attrs.Types("sparse_types").size() == sparse_count_,
               "N is {}, but there are {} sparse_types", sparse_count_,
               attrs.Types("sparse_types").size());
    for (const char* name : {"sparse_types", "dense_types"}) {
      for (const DType dtype : attrs.Types(name)) {
        TR_REQUIRE(dtype == DType::kString || attrs.Type("internal_type") != DType::kString,
                   "internal_type is string, but {} has {}", name, dtype);
      }
    }
  }

  void InferShapes(ShapeContext& c) const override {
    const int n = sparse_count_;
    for (int i = 0; i < n; ++i) {
      MergeDims(MergeSparseDims(c.shape(i), c.shape(n + i), c.shape(2 * n + i)).rank, 2,
                "a sparse input's rank and 2");
    }
    for (int i = 3 * n; i < c.num_inputs(); ++i) WithRank(c.shape(i), 2, "a dense input");
    c.set_shape(0, {kUnknownDim, 2});
    c.set_shape(1, {kUnknownDim});
    c.set_shape(2, {2});
  }

  void Run(RunContext& c) const override {
    const int64_t rows = CountRows(c);
    const std::vector<Column> columns = ReadColumns(c, rows);
    Tensor splits(DType::kInt64, {CheckedAdd(rows, 1)});
    int64_t* starts = splits.data<int64_t>();
    int64_t widest = starts[0] = 0;
    for (int64_t row = 0; row < rows; ++row) {
      int64_t count = 1;
      for (const Column& column : columns) count = CheckedMul(count, column.count(row));
      starts[row + 1] = CheckedAdd(starts[row], count);
      widest = std::max(widest, count);
    }
    c.set_output(2, Tensor::Of<int64_t>({2}, {rows, widest}));
    int64_t* indices = c.AllocateOutput(0, {starts[rows], 2}).data<int64_t>();
    Tensor& values = c.AllocateOutput(1, {starts[rows]});
    ParallelFor(rows, 20.0 * widest * columns.size(), [&](int64_t begin, int64_t end) {
      Dims picks(columns.size());
      for (int64_t row = begin; row < end; ++row) {
        for (size_t k = 0; k < columns.size(); ++k) picks[k] = columns[k].start(row);
        for (int64_t i = starts[row]; i < starts[row + 1]; ++i) {
          indices[2 * i] = row;
          indices[2 * i + 1] = i - starts[row];
          WriteCross(columns, picks, values, i);
          for (size_t k = columns.size(); k-- > 0 && ++picks[k] == columns[k].start(row + 1);) {
            picks[k] = columns[k].start(row);
          }
        }
      }
    });
  }

 private:
  struct Column {
    int64_t start(int64_t row) const { return splits.data<int64_t>()[row]; }
    int64_t count(int64_t row) const { return start(row + 1) - start(row); }

    Tensor values;  // Of the output's dtype.
    Tensor splits;
  };

  int64_t CountRows(const RunContext& c) const {
    int64_t rows = kUnknownDim;
    for (int i = 2 * sparse_count_; i < c.num_inputs(); ++i) {
      const int64_t count = i < 3 * sparse_count_ ? c.input(i).IntegerAt(0) : c.input(i).dim(0);
      TR_REQUIRE(count >= 0, "a dense shape has {} rows", count);
      rows = MergeDims(rows, count, "the batch sizes");
    }
    return std::max<int64_t>(rows, 0);
  }

  static Tensor Converted(const Tensor& values, DType dtype) {
    if (values.dtype() == dtype) return values;
    Tensor converted(dtype, values.shape());
    for (int64_t i = 0; i < values.size(); ++i) {
      if (dtype == DType::kString) {
        SetText(converted.data<TString>()[i], std::to_string(values.data<int64_t>()[i]));
      } else {
        converted.data<uint64_t>()[i] = Fingerprint(values.data<TString>()[i]);
      }
    }
    return converted;
  }

  std::vector<Column> ReadColumns(const RunContext& c, int64_t rows) const {
    std::vector<Column> columns(c.num_inputs() - 2 * sparse_count_);
    for (int k = 0; k < std::ssize(columns); ++k) {
      const bool is_sparse = k < sparse_count_;
      const Tensor& values = c.input(k + (is_sparse ? 1 : 2) * sparse_count_);
      columns[k] = {Converted(values, c.output_dtype(1)),
                    Tensor(DType::kInt64, {CheckedAdd(rows, 1)})};
      // Entries after the first that is out of order are left out, as in TensorFlow.
      for (int64_t row = 0, next = 0; row <= rows; ++row) {
        columns[k].splits.data<int64_t>()[row] = is_sparse ? next : row * values.dim(1);
        if (!is_sparse) continue;
        while (next < values.size() && c.input(k).data<int64_t>()[2 * next] == row) ++next;
      }
    }
    return columns;
  }

  void WriteCross(const std::vector<Column>& columns, const Dims& picks, Tensor& values,
                  int64_t i) const {
    if (values.dtype() == DType::kString) {
      return JoinPieces(values.data<TString>()[i], std::ssize(columns), "_X_", [&](int64_t k) {
        return columns[k].values.data<TString>()[picks[k]].view();
      });
    }
    uint64_t hash = hash_key_;
    for (size_t k = 0; k < columns.size(); ++k) {
      hash = ChainFingerprints(hash, columns[k].values.data<uint64_t>()[picks[k]]);
    }
    values.data<uint64_t>()[i] = hash % buckets_;
  }

  int sparse_count_;
  uint64_t buckets_;
  uint64_t hash_key_;
};

// The last dimension of each input holds a set.
class DenseSetOperation final : public Kernel {
 public:
  explicit DenseSetOperation(const Attrs& attrs) {
    std::string name = attrs.String("set_operation");
    for (char& letter : name) letter |= 0x20;
    keeps_only_a_ = name == "a-b" || name == "union";
    keeps_only_b_ = name == "b-a" || name == "union";
    keeps_both_ = name == "intersection" || name == "union";
    TR_REQUIRE(keeps_only_a_ || keeps_only_b_ || keeps_both_,
               "set_operation is {}, but must be a-b, b-a, intersection or union",
               Quote(attrs.String("set_operation")));
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape &a = c.shape(0), &b = c.shape(1);
    RequireRankAtLeast(a, 2, "set1");
    RequireRankAtLeast(b, 2, "set2");
    MergeShapes(a.Slice(0, a.rank() - 1), b.Slice(0, b.rank() - 1),
                "set1 and set2, but for their last dimensions,");
    const int rank = std::max(a.rank(), b.rank());
    c.set_shape(0, {kUnknownDim, rank});
    c.set_shape(1, {kUnknownDim});
    c.set_shape(2, {rank});
  }

  void Run(RunContext& c) const override {
    if (c.dtype(0) != DType::kString) {
      const std::vector<int64_t> values = Combine<int64_t>(c);
      return c.set_output(1, Tensor::OfIntegers(c.dtype(0), {std::ssize(values)}, values));
    }
    const std::vector<std::string_view> values = Combine<std::string_view>(c);
    TString* texts = c.AllocateOutput(1, {std::ssize(values)}).data<TString>();
    for (const std::string_view value : values) SetText(*texts++, value);
  }

 private:
  template <class Item>
  static void ReadSet(const Tensor& sets, int64_t row, std::vector<Item>& set) {
    const int64_t width = sets.dim(-1);
    set.resize(width);
    for (int64_t i = 0; i < width; ++i) {
      if constexpr (std::is_same_v<Item, int64_t>) {
        set[i] = sets.IntegerAt(row * width + i);
      } else {
        set[i] = sets.data<TString>()[row * width + i];
      }
    }
    std::sort(set.begin(), set.end());
    set.erase(std::unique(set.begin(), set.end()), set.end());
  }

  // Sets the indices and the dense shape, and returns the values.
  template <class Item>
  std::vector<Item> Combine(RunContext& c) const {
    const int last = c.shape(0).rank() - 1;
    Shape dense = Shape(c.shape(0)).Set(last, 0);
    const int64_t rows = c.input(0).size() + c.input(1).size() > 0 ? dense.Product(0, last) : 0;
    std::vector<Item> a, b, values;
    std::vector<int64_t> indices;
    Dims index(last + 1);
    for (int64_t row = 0; row < rows; ++row) {
      ReadSet(c.input(0), row, a);
      ReadSet(c.input(1), row, b);
      for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
        const bool in_a = i < a.size() && (j == b.size() || a[i] <= b[j]);
        const bool in_b = j < b.size() && (i == a.size() || b[j] <= a[i]);
        if (in_a && in_b ? keeps_both_ : in_a ? keeps_only_a_ : keeps_only_b_) {
          values.push_back(in_a ? a[i] : b[j]);
          indices.insert(indices.end(), index.begin(), index.end());
          ++index[last];
        }
        i += in_a;
        j += in_b;
      }
      dense.Set(last, std::max(dense[last], std::exchange(index[last], 0)));
      for (int axis = last - 1; axis >= 0 && ++index[axis] == dense[axis]; --axis) index[axis] = 0;
    }
    c.set_output(0, Tensor::Of<int64_t>({std::ssize(values), last + 1}, indices));
    c.set_output(2, Tensor::Vector(dense.dims()));
    return values;
  }

  bool keeps_only_a_;
  bool keeps_only_b_;
  bool keeps_both_;
};

}  // namespace

OpTable SparseCombineOps() {
  static constexpr OpDef kOps[] = {
      {"SparseCross",
       "(indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types) "
       "-> (output_indices: int64, output_values: out_type, output_shape: int64)",
       "N: int >= 0, hashed_output: bool, num_buckets: int >= 0, hash_key: int, "
       "sparse_types: list({int64, string}) >= 0, dense_types: list({int64, string}) >= 0, "
       "out_type: {int64, string}, internal_type: {int64, string}",
       Make<SparseCross>},
      {"DenseToDenseSetOperation",
       "(set1: T, set2: T) -> (result_indices: int64, result_values: T, result_shape: int64)",
       "set_operation: string, validate_indices = true, "
       "T: {index, int16, int8, string, uint16, uint8}",
       Make<DenseSetOperation>},
  };
  return kOps;
}

}  // namespace tailrace
