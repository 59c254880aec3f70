// The part of Convolve that does filters of one row and stride 1, as in Conv1D, with Winograd's
// F(4, 4). Four outputs take 7 products for every four taps and each pair of channels, not 16.
#pragma once

#include "base/arithmetic.h"
#include "simd/convolution.h"

namespace tailrace::simd {

// The filter is cut into pieces as long as a tile, so a piece's input tile for one output tile is
// the next piece's for the one before, and is transformed only once.
struct LineTiling {
  static constexpr int kTile = 4, kPoints = 2 * kTile - 1;

  explicit LineTiling(const ConvShape& shape)
      : pieces(CeilDiv(shape.x().size, kTile)),
        tiles_per_line(CeilDiv(shape.x().output, kTile) + pieces - 1),
        tiles(shape.batch * shape.y().output * tiles_per_line) {}

  int64_t pieces;
  // Those of the input. The last pieces - 1 of each line start no output.
  int64_t tiles_per_line;
  int64_t tiles;
};

PackedMatrices PackWinogradLines(const ConvShape& shape, const float* filter, const float* scale);

// Returns false if it met an Inf or NaN, which it has then spread over whole tiles.
[[nodiscard]] bool ConvolveWinogradLines(const ConvShape& shape, const ConvOperands& operands);

}  // namespace tailrace::simd
