// Ops that scale whole images.

#include <cctype>
#include <cmath>
#include <numbers>

#include "base/memory.h"
#include "kernels/image/image_shapes.h"
#include "kernels/image/resample.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

void ResizedShape(ShapeContext& c) {
  const Shape images = NonEmptyImages(c);
  TR_REQUIRE(images[3] != 0, "images of shape {} have no channels", images);
  TR_REQUIRE(images[1] < INT32_MAX && images[2] < INT32_MAX, "images of shape {} are too large",
             images);
  c.set_shape(0, ImagesOfSize(c, images[0], 1, "size", images[3]));
}

// How output positions on one axis map to input positions. The arithmetic stays in float, as
// TensorFlow's does, because its rounding decides which pixels are read.
struct AxisMap {
  float Source(int64_t position) const {
    const auto x = static_cast<float>(position);
    return half_pixel_centers ? (x + 0.5f) * scale - 0.5f : x * scale;
  }
  int64_t Clamp(int64_t index) const { return std::clamp<int64_t>(index, 0, input - 1); }

  int64_t input;
  int64_t output;
  float scale;
  bool align_corners;
  bool half_pixel_centers;
};

int64_t NearestSource(const AxisMap& axis, int64_t position) {
  const float source = (position + (axis.half_pixel_centers ? 0.5f : 0.0f)) * axis.scale;
  return axis.Clamp(static_cast<int64_t>(axis.align_corners ? std::round(source) : source));
}

void ResizeNearest(const Tensor& images, const AxisMap& rows, const AxisMap& columns,
                   Tensor& output) {
  const size_t pixel_bytes = images.dim(3) * SizeOf(images.dtype());
  const size_t in_bytes = columns.input * pixel_bytes, out_bytes = columns.output * pixel_bytes;
  const Scratch scratch(columns.output * sizeof(size_t));
  const std::span<size_t> offsets(scratch.data<size_t>(), columns.output);
  for (int64_t x = 0; x < columns.output; ++x) offsets[x] = NearestSource(columns, x) * pixel_bytes;

  const auto gather = [offsets](const std::byte* from, std::byte* to, size_t size) {
    for (const size_t offset : offsets) {
      std::memcpy(to, from + offset, size);
      to += size;
    }
  };
  const double cycles = 2.0 * columns.output + out_bytes / 8.0;
  ParallelFor(output.dim(0) * rows.output, cycles, [&](int64_t begin, int64_t end) {
    const std::byte* previous = nullptr;
    for (int64_t y = begin; y < end; ++y) {
      const int64_t source = y / rows.output * rows.input + NearestSource(rows, y % rows.output);
      const std::byte* from = images.bytes() + source * in_bytes;
      std::byte* to = output.bytes() + y * out_bytes;
      // Constant sizes let the usual pixels be copied without a call.
      if (from == previous) {
        std::memcpy(to, to - out_bytes, out_bytes);
      } else if (pixel_bytes == 1) {
        gather(from, to, 1);
      } else if (pixel_bytes == 3) {
        gather(from, to, 3);
      } else if (pixel_bytes == 4) {
        gather(from, to, 4);
      } else if (pixel_bytes == 12) {
        gather(from, to, 12);
      } else {
        gather(from, to, pixel_bytes);
      }
      previous = from;
    }
  });
}

Between BilinearSource(const AxisMap& axis, int64_t position) {
  const float source = axis.Source(position);
  const float below = std::floor(source);
  return {axis.Clamp(static_cast<int64_t>(below)),
          axis.Clamp(static_cast<int64_t>(std::ceil(source))), source - below};
}

void ResizeBilinear(const Tensor& images, const AxisMap& rows, const AxisMap& columns,
                    Tensor& output) {
  if (rows.input == rows.output && columns.input == columns.output) {
    return Dispatch<kRealTypes>(images.dtype(), [&]<class T>() {
      std::copy_n(images.data<T>(), images.size(), output.data<float>());
    });
  }
  const Scratch table(columns.output * sizeof(Between));
  const std::span<Between> sources(table.data<Between>(), columns.output);
  for (int64_t x = 0; x < columns.output; ++x) sources[x] = BilinearSource(columns, x);

  const int64_t count = columns.output * images.dim(3);
  ParallelFor(output.dim(0) * rows.output, 2.0 * count, [&](int64_t begin, int64_t end) {
    const Scratch scratch(BilinearRows::ScratchFloats(images, columns.output) * sizeof(float));
    BilinearRows sampler(images, sources, scratch.data<float>());
    for (int64_t y = begin; y < end; ++y) {
      sampler.Sample(y / rows.output, BilinearSource(rows, y % rows.output),
                     output.data<float>() + y * count);
    }
  });
}

// Keys' cubic convolution kernel with parameter `a`.
double Cubic(double a, double x) {
  if (x >= 2) return 0;
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((x - 5) * x + 8) * x * a - 4 * a;
}

AxisFilter BicubicFilter(const AxisMap& axis) {
  // TensorFlow reads its weights from a table, which rounds the position to this many steps.
  constexpr float kSteps = 1024;
  AxisFilter filter;
  for (int64_t position = 0; position < axis.output; ++position) {
    const float source = axis.Source(position), below = std::floor(source);
    const float fraction = std::rint((source - below) * kSteps) / kSteps;
    for (int tap = -1; tap <= 2; ++tap) {
      const int64_t index = static_cast<int64_t>(below) + tap;
      const double weight = Cubic(axis.half_pixel_centers ? -0.5 : -0.75, std::abs(tap - fraction));
      const bool dropped = axis.half_pixel_centers && !InRange(index, axis.input);
      filter.Add(axis.Clamp(index), dropped ? 0.0f : static_cast<float>(weight));
    }
    if (axis.half_pixel_centers) filter.Normalize();
    filter.EndPosition();
  }
  return filter;
}

AxisFilter AreaFilter(const AxisMap& axis) {
  AxisFilter filter;
  for (int64_t position = 0; position < axis.output; ++position) {
    const float from = position * axis.scale, to = (position + 1) * axis.scale;
    const auto end = static_cast<int64_t>(std::ceil(to));
    for (auto index = static_cast<int64_t>(from); index < end; ++index) {
      const bool inside = index < from && index + 1 > to;
      const float covered =
          inside ? axis.scale : std::min<float>(index + 1, to) - std::max<float>(index, from);
      filter.Add(axis.Clamp(index), covered / axis.scale);
    }
    filter.EndPosition();
  }
  return filter;
}

template <AxisFilter (*kFilter)(const AxisMap&)>
void ResizeFiltered(const Tensor& images, const AxisMap& rows, const AxisMap& columns,
                    Tensor& output) {
  ApplyFilters(images, kFilter(rows), kFilter(columns), output);
}

class Resize final : public Kernel {
 public:
  using Method = void (*)(const Tensor&, const AxisMap&, const AxisMap&, Tensor&);

  Resize(const Attrs& attrs, Method method)
      : method_(method),
        align_corners_(attrs.Bool("align_corners")),
        half_pixel_centers_(attrs.Has("half_pixel_centers") && attrs.Bool("half_pixel_centers")) {
    TR_REQUIRE(!align_corners_ || !half_pixel_centers_,
               "align_corners and half_pixel_centers cannot both be true");
  }

  void InferShapes(ShapeContext& c) const override { ResizedShape(c); }

  void Run(RunContext& c) const override {
    const Tensor& images = c.input(0);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    method_(images, Map(images.dim(1), output.dim(1)), Map(images.dim(2), output.dim(2)), output);
  }

 private:
  AxisMap Map(int64_t input, int64_t output) const {
    const int trim = align_corners_ && input > 1 && output > 1 ? 1 : 0;
    const float scale = static_cast<float>(input - trim) / static_cast<float>(output - trim);
    return {input, output, scale, align_corners_, half_pixel_centers_};
  }

  Method method_;
  bool align_corners_;
  bool half_pixel_centers_;
};

template <int kRadius>
float Lanczos(float x) {
  if (x > kRadius) return 0;
  if (x <= 1e-3f) return 1;
  const float angle = std::numbers::pi_v<float> * x;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

// Mitchell and Netravali's cubic with B = C = 1/3.
float Mitchell(float x) {
  if (x >= 2) return 0;
  return x < 1 ? ((21 * x - 36) * x * x + 16) / 18 : (((36 - 7 * x) * x - 60) * x + 32) / 18;
}

struct SamplingKernel {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

constexpr SamplingKernel kSamplingKernels[] = {
    {"lanczos1", 1, Lanczos<1>},
    {"lanczos3", 3, Lanczos<3>},
    {"lanczos5", 5, Lanczos<5>},
    {"gaussian", 1.5f, [](float x) { return x < 1.5f ? std::exp(-2 * x * x) : 0.0f; }},
    {"box", 1, [](float x) { return x == 0.5f ? 0.5f : static_cast<float>(x < 0.5f); }},
    {"triangle", 1, [](float x) { return std::max(1 - x, 0.0f); }},
    {"keyscubic", 2, [](float x) { return static_cast<float>(Cubic(-0.5, x)); }},
    {"mitchellcubic", 2, Mitchell},
};

const SamplingKernel& FindSamplingKernel(std::string name) {
  for (char& letter : name) letter = std::tolower(static_cast<unsigned char>(letter));
  for (const SamplingKernel& kernel : kSamplingKernels) {
    if (kernel.name == name) return kernel;
  }
  Fail(Code::kInvalidArgument, "{} is not a known kernel_type", Quote(name));
}

class ScaleAndTranslate final : public Kernel {
 public:
  explicit ScaleAndTranslate(const Attrs& attrs)
      : kernel_(FindSamplingKernel(attrs.String("kernel_type"))),
        antialias_(attrs.Bool("antialias")) {}

  void InferShapes(ShapeContext& c) const override {
    ResizedShape(c);
    TR_REQUIRE(c.shape(2).IsCompatibleWith({2}) && c.shape(3).IsCompatibleWith({2}),
               "scale and translation must have shape [2], not {} and {}", c.shape(2), c.shape(3));
  }

  void Run(RunContext& c) const override {
    const float* scale = c.input(2).data<float>();
    const float* translation = c.input(3).data<float>();
    TR_REQUIRE(scale[0] > 0 && scale[1] > 0, "scale must be positive, but is [{},{}]", scale[0],
               scale[1]);
    const Tensor& images = c.input(0);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    ApplyFilters(images, Filter(images.dim(1), output.dim(1), scale[0], translation[0]),
                 Filter(images.dim(2), output.dim(2), scale[1], translation[1]), output);
  }

 private:
  AxisFilter Filter(int64_t input, int64_t output, float scale, float translation) const {
    const float step = 1 / scale, origin = -step * translation;
    const float stretch = antialias_ ? std::max(step, 1.0f) : 1.0f;
    const float reach = kernel_.radius * stretch, shrink = 1 / stretch;
    const auto index_at = [&](double x) {
      return static_cast<int64_t>(std::clamp<double>(x, 0, input - 1));
    };
    AxisFilter filter;
    for (int64_t position = 0; position < output; ++position) {
      const float center = (position + 0.5f) * step + origin;
      if (center >= 0 && center <= input) {
        const int64_t last = index_at(std::floor(center + reach - 0.5f));
        for (int64_t i = index_at(std::ceil(center - reach - 0.5f)); i <= last; ++i) {
          filter.Add(i, kernel_.weight(std::abs((i + 0.5f - center) * shrink)));
        }
        filter.Normalize();
      }
      filter.EndPosition();
    }
    return filter;
  }

  const SamplingKernel& kernel_;
  bool antialias_;
};

constexpr std::string_view kToFloat = "(images: T, size: int32) -> (resized_images: float32)";
constexpr std::string_view kResizeAttrs =
    "T: {floating, index, int16, int8, uint16, uint8}, align_corners = false, "
    "half_pixel_centers = false";

}  // namespace

OpTable ResizeOps() {
  static constexpr OpDef kOps[] = {
      {"ResizeArea", kToFloat,
       "T: {floating, index, int16, int8, uint16, uint8}, align_corners = false",
       Make<Resize, ResizeFiltered<AreaFilter>>},
      {"ResizeBicubic", kToFloat, kResizeAttrs, Make<Resize, ResizeFiltered<BicubicFilter>>},
      {"ResizeBilinear", kToFloat, kResizeAttrs, Make<Resize, ResizeBilinear>},
      {"ResizeNearestNeighbor", "(images: T, size: int32) -> (resized_images: T)", kResizeAttrs,
       Make<Resize, ResizeNearest>},
      {"ScaleAndTranslate",
       "(images: T, size: int32, scale: float32, translation: float32) -> "
       "(resized_images: float32)",
       "T: {floating, index, int16, int8, uint16, uint8}, kernel_type = 'lanczos3', "
       "antialias = true",
       Make<ScaleAndTranslate>},
  };
  return kOps;
}

}  // namespace tailrace
