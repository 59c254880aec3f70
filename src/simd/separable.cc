#include "simd/separable.h"

#include <numeric>

#include "base/parallel.h"
#include "simd/depthwise.h"

namespace tailrace::simd {
namespace {

// In floats, for a second-level cache of 512 KiB.
constexpr int64_t kCachedImage = 96 << 10;
constexpr int64_t kMostWeights = 16 << 10;
// A shorter line makes too few rows for a GEMM.
constexpr int64_t kFewestPixels = 24;
// Each band computes the lines above it again.
constexpr int64_t kFewestBandLines = 7;

int64_t InputLine(const ConvShape& shape) { return shape.x().input * shape.channels; }
int64_t OutputLine(const ConvShape& shape) { return shape.x().output * shape.filters; }

// One output line of one image, from the input lines under it.
void ConvolveLine(const ConvShape& whole, int64_t line, ConvOperands operands) {
  ConvShape shape = whole;
  shape.batch = 1;
  shape.axes[1].pad -= line * shape.y().stride;
  shape.axes[1].output = 1;
  if (shape.y().pad < 0) {
    const int64_t skipped = std::min(-shape.y().pad, shape.y().input);
    operands.input += skipped * InputLine(shape);
    shape.axes[1].input -= skipped;
    shape.axes[1].pad += skipped;
  }
  shape.axes[1].input =
      std::min(shape.y().input, std::max<int64_t>(0, shape.y().reach() - shape.y().pad));
  Convolve(shape, operands);
}

void ConvolveBand(const ConvLayer* before, const ConvLayer& depthwise, const ConvLayer* after,
                  int64_t image, int64_t top, int64_t bottom) {
  const ConvShape& shape = depthwise.shape;
  const ConvAxis& y = shape.y();
  const ConvLayer &first = before ? *before : depthwise, &last = after ? *after : depthwise;
  const float* input =
      first.operands.input + image * first.shape.y().input * InputLine(first.shape);
  // Input line i of the depthwise layer is in place i % ring.
  const int64_t ring = before ? y.size : y.input;
  const int64_t ring_size = before ? RoundUp(ring * InputLine(shape), 16) : 0;
  const Scratch scratch((ring_size + OutputLine(shape)) * sizeof(float));
  float* lines = scratch.data<float>();

  for (int64_t line = top, made = 0; line < bottom; ++line) {
    made = std::max(made, y.Source(line, 0));
    for (; before && made < std::min(y.input, y.Source(line, y.size)); ++made) {
      ConvOperands operands = before->operands;
      operands.input = input;
      operands.output = lines + made % ring * InputLine(shape);
      ConvolveLine(before->shape, made, operands);
    }
    const int64_t offset = (image * y.output + line) * OutputLine(last.shape);
    ConvOperands result = last.operands;
    result.output += offset;
    result.epilogue = result.epilogue.At(0, offset);

    ConvOperands operands = after ? depthwise.operands : result;
    operands.input = before ? lines : input;
    if (after) result.input = operands.output = lines + ring_size;
    ConvolveDepthwiseLine(shape, operands, line, ring);
    if (after) ConvolveLine(after->shape, 0, result);
  }
}

}  // namespace

bool GainsFromLines(const ConvShape* before, const ConvShape& depthwise, const ConvShape* after) {
  const auto suits = [&](const ConvShape* shape, int64_t pixels, int64_t width) {
    return !shape ||
           (ChooseConvMethod(*shape, true) == ConvMethod::kGemm && shape->groups == 1 &&
            shape->taps() * shape->channels * shape->filters <= kMostWeights &&
            width >= kFewestPixels && depthwise.batch * pixels * depthwise.channels > kCachedImage);
  };
  return depthwise.channels == depthwise.filters && depthwise.channels >= 16 &&
         depthwise.y().dilation == 1 &&
         suits(before, depthwise.input_pixels(), depthwise.x().input) &&
         suits(after, depthwise.output_pixels(), depthwise.x().output);
}

void ConvolveByLines(const ConvLayer* before, const ConvLayer& depthwise, const ConvLayer* after) {
  const int64_t images = depthwise.shape.batch, height = depthwise.shape.y().output;
  const int64_t threads = ThreadCount();
  const int64_t bands = std::clamp<int64_t>(threads / std::gcd(threads, images), 1,
                                            std::max<int64_t>(1, height / kFewestBandLines));
  ParallelTasks(images * bands, [&](int64_t task) {
    const ScopedThreadCount alone(1);
    const int64_t band = task % bands;
    ConvolveBand(before, depthwise, after, task / bands, height * band / bands,
                 height * (band + 1) / bands);
  });
}

}  // namespace tailrace::simd
