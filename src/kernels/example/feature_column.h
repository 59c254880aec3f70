// Reads the features of tf.Example and tf.SequenceExample messages, one key across a whole batch.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

// The encoded value of each wanted key in each example. A missing one has a null data().
class FeatureIndex {
 public:
  // `field` is the examples' field that holds the map.
  FeatureIndex(std::span<const TString> examples, uint32_t field,
               std::span<const std::string_view> keys);

  std::span<const std::string_view> column(size_t key) const {
    return std::span(cells_).subspan(column_of_[key] * example_count_, example_count_);
  }

 private:
  size_t example_count_;
  // A key that is wanted twice has one column.
  std::vector<size_t> column_of_;
  std::vector<std::string_view> cells_;
};

// A series of Feature messages, whose values are all float32, int64 or string.
class FeatureColumn {
 public:
  // Fails if a feature holds another dtype. One that holds no list at all has no values.
  FeatureColumn(std::span<const std::string_view> features, DType dtype);

  int64_t size() const { return std::ssize(lists_); }
  int64_t count(int64_t feature) const { return splits_[feature + 1] - splits_[feature]; }
  int64_t max_count() const { return max_count_; }
  // Where each feature's values start among them all, and then their total.
  std::span<const int64_t> splits() const { return splits_; }

  // Writes one feature's values to `output`, from element `at` on.
  void Read(int64_t feature, Tensor& output, int64_t at) const;
  // Writes them all, end to end.
  void ReadAll(Tensor& output) const;

 private:
  std::vector<std::string_view> lists_;
  std::vector<int64_t> splits_;
  int64_t max_count_ = 0;
};

// The Feature messages of a series of FeatureList messages.
struct FeatureSteps {
  explicit FeatureSteps(std::span<const std::string_view> feature_lists);

  std::vector<std::string_view> features;
  std::vector<int64_t> splits;
  int64_t longest = 0;
};

// Roughly what it costs to read one feature.
inline constexpr double kCyclesPerFeature = 100;

}  // namespace tailrace
