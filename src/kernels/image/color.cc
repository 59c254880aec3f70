// Ops that change the colours of images.

#include <array>
#include <cmath>

#include "base/memory.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

template <class Real>
using Color = std::array<Real, 3>;

struct ToHsv {
  template <class Real>
  static Color<Real> Convert(Real red, Real green, Real blue) {
    const Real value = std::max(red, std::max(green, blue));
    const Real range = value - std::min(red, std::min(green, blue));
    const Real sixth = Real(1) / range * (Real(1) / 6);
    const Real hue = red == value     ? sixth * (green - blue)
                     : green == value ? sixth * (blue - red) + Real(2) / 6
                                      : sixth * (red - green) + Real(4) / 6;
    return {range > 0 ? hue + (hue < 0 ? 1 : 0) : 0, value > 0 ? range / value : 0, value};
  }
};

struct ToRgb {
  template <class Real>
  static Color<Real> Convert(Real hue, Real saturation, Real value) {
    const auto channel = [&](Real share) {
      return (1 - saturation + saturation * std::clamp<Real>(share, 0, 1)) * value;
    };
    const Real sector = hue * 6;
    return {channel(std::abs(sector - 3) - 1), channel(2 - std::abs(sector - 2)),
            channel(2 - std::abs(sector - 4))};
  }
};

void ColorShape(ShapeContext& c) {
  Shape shape = c.shape(0);
  RequireRankAtLeast(shape, 1, "images");
  TR_CHECK(shape[-1] == 3 || shape[-1] == kUnknownDim, kFailedPrecondition,
           "images must have 3 channels, but have shape {}", shape);
  c.set_shape(0, shape.Set(-1, 3));
}

template <class Conversion>
void ConvertColors(RunContext& c) {
  Dispatch<kFloatTypes>(c.dtype(0), [&]<class T>() {
    const T* in = c.input(0).data<T>();
    T* out = c.output(0).data<T>();
    ParallelFor(c.input(0).size() / 3, 20, [=](int64_t begin, int64_t end) {
      for (int64_t i = 3 * begin; i < 3 * end; i += 3) {
        const auto color = Conversion::template Convert<Wide<T>>(in[i], in[i + 1], in[i + 2]);
        out[i] = T(color[0]);
        out[i + 1] = T(color[1]);
        out[i + 2] = T(color[2]);
      }
    });
  });
}

void ContrastShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(0), 3, "images");
  RequireScalar(c.shape(1), "contrast_factor");
  SameShapeAsInput(c);
}

// Works on stripes of whole pixels, whose fixed-size blocks vectorise for any number of channels.
template <class T>
void AdjustImageContrast(const T* in, int64_t size, int64_t channels, float factor, T* out) {
  constexpr int64_t kBlock = 8;
  const int64_t stripe = kBlock * channels;
  const Scratch scratch(stripe * (sizeof(double) + sizeof(float)));
  double* sums = scratch.data<double>();
  float* means = reinterpret_cast<float*>(sums + stripe);
  const int64_t whole = size - size % stripe;

  std::fill_n(sums, stripe, 0.0);
  for (int64_t start = 0; start < whole; start += stripe) {
    for (int64_t i = 0; i < stripe; i += kBlock) {
      std::array<T, kBlock> block;
      std::memcpy(&block, in + start + i, sizeof(block));
      for (int64_t j = 0; j < kBlock; ++j) sums[i + j] += block[j];
    }
  }
  for (int64_t i = whole; i < size; ++i) sums[i - whole] += in[i];
  for (int64_t i = stripe - 1; i >= channels; --i) sums[i - channels] += sums[i];
  const int64_t pixels = size / channels;
  for (int64_t i = 0; i < stripe; ++i) {
    means[i] = i < channels ? static_cast<float>(sums[i] / pixels) : means[i - channels];
  }

  const auto adjust = [=](float value, float mean) { return T((value - mean) * factor + mean); };
  for (int64_t start = 0; start < whole; start += stripe) {
    for (int64_t i = 0; i < stripe; i += kBlock) {
      std::array<T, kBlock> block;
      for (int64_t j = 0; j < kBlock; ++j) block[j] = adjust(in[start + i + j], means[i + j]);
      std::memcpy(out + start + i, &block, sizeof(block));
    }
  }
  for (int64_t i = whole; i < size; ++i) out[i] = adjust(in[i], means[i - whole]);
}

void AdjustContrast(RunContext& c) {
  const Tensor& images = c.input(0);
  Tensor& output = c.output(0);
  if (output.size() == 0) return;
  const float factor = c.input(1).scalar<float>();
  const int64_t size = images.shape().Product(images.rank() - 3, images.rank());
  ParallelFor(images.size() / size, 2.0 * size, [&](int64_t begin, int64_t end) {
    Dispatch<DType::kFloat16 | DType::kFloat32>(images.dtype(), [&]<class T>() {
      for (int64_t i = begin; i < end; ++i) {
        AdjustImageContrast(images.data<T>() + i * size, size, images.dim(-1), factor,
                            output.data<T>() + i * size);
      }
    });
  });
}

}  // namespace

OpTable ColorOps() {
  static constexpr OpDef kOps[] = {
      {"AdjustContrastv2", "(images: T, contrast_factor: float32) -> (output: T)",
       "T: {float16, float32} = float32", MakeFrom<ContrastShape, AdjustContrast>, kInPlace},
      {"HSVToRGB", "(images: T) -> (output: T)", "T: floating = float32",
       MakeFrom<ColorShape, ConvertColors<ToRgb>>, kInPlace},
      {"RGBToHSV", "(images: T) -> (output: T)", "T: floating = float32",
       MakeFrom<ColorShape, ConvertColors<ToHsv>>, kInPlace},
  };
  return kOps;
}

}  // namespace tailrace
