// Separable resampling of [batch, height, width, channels] images of any real dtype to float32.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

// A place on an axis, `fraction` of the way from one input pixel to another.
struct Between {
  int64_t low;
  int64_t high;
  float fraction;
};

// Interpolates rows of images at fixed columns. It keeps the last two input rows, since the next
// output row often needs them again. One thread uses it.
class BilinearRows {
 public:
  static size_t ScratchFloats(const Tensor& images, int64_t columns);
  BilinearRows(const Tensor& images, std::span<const Between> columns, float* scratch);

  // Writes columns.size() pixels.
  void Sample(int64_t image, const Between& row, float* out);

 private:
  struct Line {
    int64_t row = -1;
    float* values;
  };
  void Load(int64_t row, Line& line) const;

  const Tensor& images_;
  std::span<const Between> columns_;
  Line top_;
  Line bottom_;
  float* converted_;
};

// For each output position along an axis, the input positions that it sums.
class AxisFilter {
 public:
  struct Tap {
    int32_t index;
    float weight;
  };

  // Adds a tap to the position being built.
  void Add(int64_t index, float weight) { taps_.push_back({static_cast<int32_t>(index), weight}); }
  // Scales that position's weights to sum to one, or to nothing if they cancel.
  void Normalize();
  void EndPosition() { starts_.push_back(taps_.size()); }

  std::span<const Tap> operator[](int64_t position) const {
    return {taps_.data() + starts_[position], taps_.data() + starts_[position + 1]};
  }
  size_t tap_count() const { return taps_.size(); }

 private:
  std::vector<Tap> taps_;
  std::vector<size_t> starts_ = {0};
};

void ApplyFilters(const Tensor& images, const AxisFilter& rows, const AxisFilter& columns,
                  Tensor& output);

}  // namespace tailrace
