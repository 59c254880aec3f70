// The features that a parsing op asks for, and the outputs that it makes of them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "op/kernel.h"

namespace tailrace {

// Input 0 holds the examples: one, or a vector of them. Keys come in the order sparse, dense,
// ragged. The outputs are groups with one tensor per feature: sparse indices, values and shapes;
// dense values and perhaps lengths; ragged values and one or two levels of splits.
class FeatureSet {
 public:
  enum class Source {
    kExample,           // The features of tf.Examples.
    kContext,           // The context of tf.SequenceExamples.
    kLists,             // Their feature lists.
    kListsWithLengths,  // The same, and the length of each dense list.
  };

  FeatureSet(const Attrs& attrs, Source source, int first_output);

  int sparse_count() const { return static_cast<int>(sparse_types_.size()); }
  int dense_count() const { return static_cast<int>(dense_types_.size()); }
  int ragged_count() const { return static_cast<int>(ragged_types_.size()); }
  int key_count() const { return sparse_count() + dense_count() + ragged_count(); }
  int end_output() const { return RaggedOutput(is_lists() ? 3 : 2, 0); }

  // Unless the source is lists, the inputs from `first_default` on are the dense defaults.
  void InferShapes(ShapeContext& c, int first_default = 0) const;
  void Parse(RunContext& c, std::span<const std::string_view> keys, int first_default) const;
  // `may_lack` tells for each dense list whether a missing one counts as empty.
  void ParseLists(RunContext& c, std::span<const std::string_view> keys,
                  std::span<const bool> may_lack) const;

 private:
  using Cells = std::span<const std::string_view>;

  bool is_lists() const { return source_ >= Source::kLists; }
  int SparseOutput(int group, int i) const { return first_output_ + group * sparse_count() + i; }
  int DenseOutput(int group, int i) const { return SparseOutput(3, group * dense_count() + i); }
  int RaggedOutput(int group, int i) const {
    return DenseOutput(source_ == Source::kListsWithLengths ? 2 : 1, group * ragged_count() + i);
  }

  void ForEachKey(RunContext& c, std::span<const std::string_view> keys,
                  FunctionRef<void(int key, Cells cells)> write_dense) const;
  void WriteSparse(RunContext& c, int i, Cells cells) const;
  void WriteDense(RunContext& c, int i, Cells cells, const Tensor& fallback) const;
  void WritePadded(RunContext& c, int i, Cells cells, const Tensor& padding) const;
  void WriteDenseList(RunContext& c, int i, Cells cells, bool may_lack) const;
  void WriteRagged(RunContext& c, int i, Cells cells) const;

  Source source_;
  int first_output_;
  std::vector<DType> sparse_types_;
  std::vector<DType> dense_types_;
  std::vector<DType> ragged_types_;
  std::vector<Shape> dense_shapes_;
};

}  // namespace tailrace
