#include "simd/convolution.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "simd/depthwise.h"
#include "simd/winograd.h"
#include "simd/winograd_lines.h"

namespace tailrace::simd {
namespace {

// Images are padded a few at a time, up to this many floats.
constexpr int64_t kPaddedFloats = 1 << 20;

bool IsWinogradEnabled() {
  static const bool is_enabled = [] {
    const char* setting = std::getenv("TAILRACE_WINOGRAD");
    return !setting || std::string_view(setting) != "0";
  }();
  return is_enabled;
}

// Roughly the cycles that a method takes which multiplies each tile by `taps` matrices, and
// transforms `points` of its values. Few tiles cannot hide the time to fetch the weights, which
// Winograd's methods enlarge.
double EstimateCycles(const ConvShape& shape, double tiles, double taps, double points) {
  constexpr double kProductsPerCycle = 15, kWeightsPerCycle = 0.9, kTransformsPerCycle = 2;
  const double weights = taps * shape.channels * RoundUp(shape.filters, 8);
  const double transforms = points * tiles * (shape.channels + shape.filters + 32);
  return weights * std::max(tiles / kProductsPerCycle, 1 / kWeightsPerCycle) +
         transforms / kTransformsPerCycle;
}

double EstimateGemmCycles(const ConvShape& shape) {
  return EstimateCycles(shape, 1.0 * shape.batch * shape.output_pixels(), shape.taps(), 0);
}

ConvMethod ChooseFor3x3(const ConvShape& shape) {
  const auto estimate = [&](int tile) {
    const double points = (tile + 2) * (tile + 2);
    const double tiles =
        1.0 * shape.batch * CeilDiv(shape.y().output, tile) * CeilDiv(shape.x().output, tile);
    return EstimateCycles(shape, tiles, points, points);
  };
  // A small gain is not worth the memory and the accuracy.
  constexpr double kRequiredGain = 1.2;
  const double small = estimate(2), large = estimate(4);
  if (std::min(small, large) * kRequiredGain > EstimateGemmCycles(shape)) return ConvMethod::kGemm;
  return small <= large ? ConvMethod::kWinograd2 : ConvMethod::kWinograd4;
}

ConvMethod ChooseForLines(const ConvShape& shape) {
  // It must also make up for the zeros that the GEMM could skip.
  constexpr double kRequiredGain = 1.5;
  const LineTiling tiling(shape);
  const double cycles =
      EstimateCycles(shape, tiling.tiles, tiling.pieces * LineTiling::kPoints, LineTiling::kPoints);
  return cycles * kRequiredGain > EstimateGemmCycles(shape) ? ConvMethod::kGemm
                                                            : ConvMethod::kWinogradLines;
}

int WinogradTile(ConvMethod method) { return method == ConvMethod::kWinograd2 ? 2 : 4; }

// One product for each group, whose rows are the output's pixels.
GemmShape ProductShape(const ConvShape& shape) {
  const int64_t channels = shape.channels / shape.groups, filters = shape.filters / shape.groups;
  GemmShape product = {.m = shape.batch * shape.output_pixels(),
                       .n = filters,
                       .k = shape.taps() * channels,
                       .a_row_stride = shape.channels,
                       .b_row_stride = shape.filters,
                       .c_row_stride = shape.filters};
  if (shape.groups > 1) product.batch = {{shape.groups, channels, filters, filters, filters}};
  return product;
}

// Every tap must lie inside the input.
void ConvolveUnpadded(const ConvShape& shape, const ConvOperands& operands) {
  GemmOperands product = {.a = operands.input,
                          .b = operands.filter,
                          .c = operands.output,
                          .packed_b = operands.packed ? &operands.packed->matrices : nullptr,
                          .epilogue = operands.epilogue};
  if (shape.taps() == 1 && shape.input_pixels() == shape.output_pixels()) {
    return Gemm(ProductShape(shape), product);
  }

  Patches patches;
  int64_t tap_strides[3];
  int64_t stride = shape.channels;
  for (int i = 2; i >= 0; stride *= shape.axes[i--].input) {
    const ConvAxis& axis = shape.axes[i];
    patches.axes[i + 1] = {axis.output, axis.stride * stride};
    tap_strides[i] = axis.dilation * stride;
    product.a -= axis.pad * stride;
  }
  patches.axes[0] = {shape.batch, stride};

  // The taps of a filter's row are usually neighbours in memory, and then make a single run.
  const int64_t runs_per_row = shape.groups == 1 && shape.x().dilation == 1 ? 1 : shape.x().size;
  SmallVector<int64_t, 64> run_offsets;
  for (int64_t z = 0; z < shape.axes[0].size; ++z) {
    for (int64_t y = 0; y < shape.y().size; ++y) {
      for (int64_t x = 0; x < runs_per_row; ++x) {
        run_offsets.push_back(z * tap_strides[0] + y * tap_strides[1] + x * tap_strides[2]);
      }
    }
  }
  patches.run_offsets = run_offsets;
  product.patches = &patches;
  Gemm(ProductShape(shape), product);
}

// An axis of the copy that holds every tap of `axis`, zeros included. A huge stride or dilation
// would leave most of it unread; it then has just the taps of each output, side by side.
ConvAxis PaddedAxis(const ConvAxis& axis) {
  if (axis.reach() <= CheckedMul(axis.output, axis.size)) {
    return {axis.reach(), axis.size, axis.stride, axis.dilation, 0, axis.output};
  }
  return {axis.output * axis.size, axis.size, axis.size, 1, 0, axis.output};
}

// Where a place on the padded axis lies on the original one.
int64_t SourceIndex(const ConvAxis& axis, const ConvAxis& padded, int64_t index) {
  if (padded.input == axis.reach()) return index - axis.pad;
  return axis.Source(index / axis.size, index % axis.size);
}

void PadLine(const ConvAxis& axis, const ConvAxis& padded, int64_t channels, const float* from,
             float* to) {
  if (padded.input != axis.reach()) {
    for (int64_t i = 0; i < padded.input; ++i, to += channels) {
      const int64_t x = SourceIndex(axis, padded, i);
      InRange(x, axis.input) ? std::copy_n(from + x * channels, channels, to)
                             : std::fill_n(to, channels, 0.0f);
    }
    return;
  }
  const int64_t begin = std::clamp<int64_t>(axis.pad, 0, padded.input);
  const int64_t end = std::clamp(axis.input + axis.pad, begin, padded.input);
  std::fill(to, to + begin * channels, 0.0f);
  if (begin < end) {
    std::copy_n(from + (begin - axis.pad) * channels, (end - begin) * channels,
                to + begin * channels);
  }
  std::fill(to + end * channels, to + padded.input * channels, 0.0f);
}

void PadImages(const ConvShape& shape, const ConvShape& padded, const float* from, float* to) {
  const int64_t depth = padded.axes[0].input, height = padded.y().input;
  const int64_t line_size = padded.x().input * shape.channels;
  ParallelFor(padded.batch * depth * height, line_size / 2.0 + 50, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t plane = line / height;
      const int64_t z = SourceIndex(shape.axes[0], padded.axes[0], plane % depth);
      const int64_t y = SourceIndex(shape.y(), padded.y(), line % height);
      if (!InRange(z, shape.axes[0].input) || !InRange(y, shape.y().input)) {
        std::fill_n(to + line * line_size, line_size, 0.0f);
        continue;
      }
      const int64_t source = (plane / depth * shape.axes[0].input + z) * shape.y().input + y;
      PadLine(shape.x(), padded.x(), shape.channels,
              from + source * shape.x().input * shape.channels, to + line * line_size);
    }
  });
}

// A copy with a border of zeros costs far less than the products, and spares them every test.
void ConvolvePadded(const ConvShape& shape, const ConvOperands& operands) {
  ConvShape padded = shape;
  int64_t image_size = shape.channels;
  for (ConvAxis& axis : padded.axes) {
    axis = PaddedAxis(axis);
    image_size = CheckedMul(image_size, axis.input);
  }
  const int64_t images = std::clamp<int64_t>(kPaddedFloats / image_size, 1, shape.batch);
  const Scratch copy(CheckedMul(images * sizeof(float), image_size));
  ConvOperands part = operands;
  part.input = copy.data<float>();
  for (int64_t image = 0; image < shape.batch; image += images) {
    padded.batch = std::min(images, shape.batch - image);
    PadImages(shape, padded, operands.input + image * shape.input_pixels() * shape.channels,
              copy.data<float>());
    const int64_t offset = image * shape.output_pixels() * shape.filters;
    part.output = operands.output + offset;
    part.epilogue = operands.epilogue.At(0, offset);
    ConvolveUnpadded(padded, part);
  }
}

}  // namespace

ConvMethod ChooseConvMethod(const ConvShape& shape, bool allow_winograd) {
  if (!shape.axes[0].is_trivial()) return ConvMethod::kGemm;
  // With one channel, a long filter fills the vectors of a dot product.
  const bool is_short_single = shape.filters == 1 && shape.x().size < 8;
  if (shape.groups == shape.channels && (shape.groups > 1 || is_short_single))
    return ConvMethod::kDepthwise;
  // The GEMM has a faster way for so few filters.
  if (shape.groups > 1 || shape.filters <= 3) return ConvMethod::kGemm;
  if (!allow_winograd || !IsWinogradEnabled()) return ConvMethod::kGemm;
  const ConvAxis &y = shape.y(), &x = shape.x();
  if (y.stride != 1 || x.stride != 1 || y.dilation != 1 || x.dilation != 1)
    return ConvMethod::kGemm;
  if (y.size == 3 && x.size == 3) return ChooseFor3x3(shape);
  const bool is_by_lines = y.size == 1 && y.pad == 0 && y.output == y.input;
  return is_by_lines ? ChooseForLines(shape) : ConvMethod::kGemm;
}

PackedFilter PackFilter(const ConvShape& shape, ConvMethod method, const float* filter,
                        const float* scale) {
  if (method == ConvMethod::kGemm) return {method, {ProductShape(shape), filter, scale}};
  if (method == ConvMethod::kWinogradLines)
    return {method, PackWinogradLines(shape, filter, scale)};
  return {method, PackWinograd(shape, WinogradTile(method), filter, scale)};
}

void Convolve(const ConvShape& shape, const ConvOperands& operands) {
  const ConvMethod method =
      operands.packed ? operands.packed->method : ChooseConvMethod(shape, false);
  if (method == ConvMethod::kDepthwise) return ConvolveDepthwise(shape, operands);
  if (method == ConvMethod::kWinogradLines) {
    if (ConvolveWinogradLines(shape, operands)) return;
    // Sequences often mark a gap with NaN, which must reach no more outputs than the filter does.
    ConvOperands plain = operands;
    plain.packed = nullptr;
    return Convolve(shape, plain);
  }
  if (method != ConvMethod::kGemm) return ConvolveWinograd(shape, WinogradTile(method), operands);
  const bool is_padded =
      shape.axes[0].is_padded() || shape.y().is_padded() || shape.x().is_padded();
  is_padded ? ConvolvePadded(shape, operands) : ConvolveUnpadded(shape, operands);
}

}  // namespace tailrace::simd
