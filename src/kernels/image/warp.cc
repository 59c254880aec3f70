// Ops that sample images at places given by boxes or by a projective map.

#include <cmath>
#include <optional>

#include "base/memory.h"
#include "kernels/image/image_shapes.h"
#include "kernels/image/resample.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

// Used where TensorFlow's build fuses the two steps: the last bit decides which pixel is read, and
// how an integer pixel is truncated.
float MultiplyAdd(float a, float b, float c) { return static_cast<float>(double{a} * b + c); }

// One axis of a crop. The box's edges are fractions of the image's size.
struct CropAxis {
  // Empty outside the image.
  std::optional<Between> Source(int64_t position) const {
    const auto last = static_cast<float>(input - 1);
    const float source =
        output > 1 ? MultiplyAdd(from, last, position * ((to - from) * last / (output - 1)))
                   : 0.5f * (from + to) * last;
    if (!(source >= 0 && source <= last)) return std::nullopt;
    const auto index = [&](float x) { return std::min(static_cast<int64_t>(x), input - 1); };
    if (nearest) return Between{index(std::round(source)), index(std::round(source)), 0};
    return Between{index(source), index(std::ceil(source)), source - std::floor(source)};
  }

  float from;
  float to;
  int64_t input;
  int64_t output;
  bool nearest;
};

class CropAndResize final : public Kernel {
 public:
  explicit CropAndResize(const Attrs& attrs)
      : nearest_(attrs.String("method") == "nearest"), fill_(attrs.Float("extrapolation_value")) {}

  void InferShapes(ShapeContext& c) const override {
    const Shape images = NonEmptyImages(c);
    const Shape boxes = WithRank(c.shape(1), 2, "boxes");
    TR_REQUIRE(boxes[0] == 0 || boxes.IsCompatibleWith({kUnknownDim, 4}),
               "boxes must have 4 columns, but has shape {}", boxes);
    const int64_t count =
        MergeDims(boxes[0], WithRank(c.shape(2), 1, "box_ind")[0], "the rows of boxes and box_ind");
    c.set_shape(0, ImagesOfSize(c, count, 3, "crop_size", images[3]));
  }

  void Run(RunContext& c) const override {
    const Tensor& images = c.input(0);
    for (const int32_t index : c.input(2).span<int32_t>()) {
      TR_CHECK(InRange(index, images.dim(0)), kOutOfRange, "box_ind {} is not in [0, {})", index,
               images.dim(0));
    }
    for (const float edge : c.input(1).span<float>()) {
      TR_REQUIRE(std::isfinite(edge), "boxes must be finite, but one has the edge {}", edge);
    }
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const int64_t crop_size = output.size() / output.dim(0);
    ParallelFor(output.dim(0), 2.0 * crop_size, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const float* box = c.input(1).data<float>() + 4 * i;
        Crop(images, c.input(2).data<int32_t>()[i],
             {box[0], box[2], images.dim(1), output.dim(1), nearest_},
             {box[1], box[3], images.dim(2), output.dim(2), nearest_},
             output.data<float>() + i * crop_size);
      }
    });
  }

 private:
  void Crop(const Tensor& images, int64_t image, const CropAxis& rows, const CropAxis& columns,
            float* out) const {
    // Positions are monotonic, so the columns inside the image form one run.
    const Scratch table(columns.output * sizeof(Between));
    int64_t inside = 0, before = 0;
    for (int64_t x = 0; x < columns.output; ++x) {
      if (const auto source = columns.Source(x)) {
        table.data<Between>()[inside++] = *source;
      } else if (inside == 0) {
        ++before;
      }
    }
    const std::span<const Between> sources(table.data<Between>(), inside);
    const Scratch scratch(BilinearRows::ScratchFloats(images, inside) * sizeof(float));
    BilinearRows sampler(images, sources, scratch.data<float>());
    const int64_t channels = images.dim(3), count = columns.output * channels;
    for (int64_t y = 0; y < rows.output; ++y, out += count) {
      const auto row = rows.Source(y);
      if (!row || inside < columns.output) std::fill_n(out, count, fill_);
      if (row && nearest_) {
        CopyPixels(images, image * images.dim(1) + row->low, sources, out + before * channels);
      } else if (row) {
        sampler.Sample(image, *row, out + before * channels);
      }
    }
  }

  static void CopyPixels(const Tensor& images, int64_t row, std::span<const Between> columns,
                         float* out) {
    const int64_t channels = images.dim(3);
    Dispatch<kRealTypes>(images.dtype(), [&]<class T>() {
      const T* pixels = images.data<T>() + row * images.dim(2) * channels;
      for (const Between& column : columns) {
        out = std::copy_n(pixels + column.low * channels, channels, out);
      }
    });
  }

  bool nearest_;
  float fill_;
};

enum class FillMode { kConstant, kNearest, kReflect, kWrap };

FillMode ParseFillMode(std::string_view name) {
  if (name == "CONSTANT") return FillMode::kConstant;
  if (name == "NEAREST") return FillMode::kNearest;
  if (name == "REFLECT") return FillMode::kReflect;
  TR_REQUIRE(name == "WRAP", "fill_mode is {}, not CONSTANT, NEAREST, REFLECT or WRAP",
             Quote(name));
  return FillMode::kWrap;
}

// Brings a coordinate into an axis of `size` pixels. WRAP counts periods of size - 1 but moves by
// periods of size, as TensorFlow does.
float FoldCoordinate(float x, float size, FillMode mode) {
  if (mode == FillMode::kConstant || (x >= 0 && x <= size - 1)) return x;
  if (size <= 1) return 0;
  if (mode == FillMode::kReflect) {
    const float period = 2 * size;
    x -= period * std::trunc(x / period);
    if (x < 0) {
      x = x < -size ? x + period : -x - 1;
    } else if (x >= size) {
      x = period - x - 1;
    }
  } else if (mode == FillMode::kWrap) {
    x -= size * (std::trunc(x / (size - 1)) - (x < 0 ? 1.0f : 0.0f));
  }
  return std::clamp(x, 0.0f, size - 1);
}

// The pixels that one output pixel blends, as offsets into its image; -1 stands for the fill value.
struct Footprint {
  bool is_blend = false;
  int64_t offsets[2][2] = {{-1, -1}, {-1, -1}};
  float row_weights[2] = {};
  float column_weights[2] = {};
};

template <class T>
void BlendRow(const T* image, std::span<const Footprint> footprints, int64_t channels,
              float fill_value, T* out) {
  const T fill = T(fill_value);
  for (const Footprint& at : footprints) {
    for (int64_t i = 0; i < channels; ++i) {
      const auto read = [&](int64_t offset) { return offset < 0 ? fill : image[offset + i]; };
      const auto across = [&](const int64_t* offsets) {
        return MultiplyAdd(at.column_weights[1], read(offsets[1]),
                           at.column_weights[0] * static_cast<float>(read(offsets[0])));
      };
      *out++ = at.is_blend ? T(MultiplyAdd(at.row_weights[0], across(at.offsets[0]),
                                           at.row_weights[1] * across(at.offsets[1])))
                           : read(at.offsets[0][0]);
    }
  }
}

class ProjectiveTransform final : public Kernel {
 public:
  explicit ProjectiveTransform(const Attrs& attrs)
      : bilinear_(attrs.String("interpolation") == "BILINEAR"),
        fill_mode_(ParseFillMode(attrs.String("fill_mode"))) {
    TR_REQUIRE(bilinear_ || attrs.String("interpolation") == "NEAREST",
               "interpolation is {}, not NEAREST or BILINEAR",
               Quote(attrs.String("interpolation")));
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape images = WithRank(c.shape(0), 4, "images");
    TR_REQUIRE(c.shape(1).IsCompatibleWith({1, 8}) || c.shape(1).IsCompatibleWith({images[0], 8}),
               "transforms must have shape [1,8] or [batch,8], not {} for images of shape {}",
               c.shape(1), images);
    if (c.num_inputs() > 3) RequireScalar(c.shape(3), "fill_value");
    c.set_shape(0, ImagesOfSize(c, images[0], 2, "output_shape", images[3]));
  }

  void Run(RunContext& c) const override {
    const Tensor& images = c.input(0);
    const Tensor& transforms = c.input(1);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const float fill = c.num_inputs() > 3 ? c.input(3).scalar<float>() : 0.0f;
    const int64_t height = output.dim(1), width = output.dim(2), channels = output.dim(3);
    const int64_t image_size = images.size() / images.dim(0);
    const double cycles = width * (40.0 + 8.0 * channels);
    ParallelFor(output.dim(0) * height, cycles, [&](int64_t begin, int64_t end) {
      const Scratch scratch(width * sizeof(Footprint));
      const std::span<Footprint> footprints(scratch.data<Footprint>(), width);
      for (int64_t row = begin; row < end; ++row) {
        const int64_t image = row / height;
        const float* transform = transforms.data<float>() + (transforms.dim(0) > 1 ? image * 8 : 0);
        Project(transform, static_cast<float>(row % height), images.shape(), footprints);
        Dispatch<kFloatTypes | kIndexTypes | DType::kUInt8>(images.dtype(), [&]<class T>() {
          BlendRow(images.data<T>() + image * image_size, footprints, channels, fill,
                   output.data<T>() + row * width * channels);
        });
      }
    });
  }

 private:
  void Project(const float* m, float y, const Shape& images, std::span<Footprint> row) const {
    const int64_t height = images[1], width = images[2], channels = images[3];
    const auto index = [](float x) { return x >= 0 && x < 0x1p62f ? static_cast<int64_t>(x) : -1; };
    const auto offset = [&](int64_t top, int64_t left) {
      return InRange(top, height) && InRange(left, width) ? (top * width + left) * channels : -1;
    };
    for (int64_t column = 0; column < row.size(); ++column) {
      const auto x = static_cast<float>(column);
      Footprint& at = row[column] = {};
      const auto linear = [&](int i) { return MultiplyAdd(m[i], x, m[i + 1] * y); };
      const float depth = linear(6) + 1;
      if (depth == 0) continue;
      const float u = FoldCoordinate((linear(0) + m[2]) / depth, width, fill_mode_);
      const float v = FoldCoordinate((linear(3) + m[5]) / depth, height, fill_mode_);
      if (!bilinear_) {
        at.offsets[0][0] = offset(index(std::round(v)), index(std::round(u)));
        continue;
      }
      const float left = std::floor(u), top = std::floor(v);
      const int64_t x0 = index(left), x1 = index(left + 1), y0 = index(top), y1 = index(top + 1);
      at = {true,
            {{offset(y0, x0), offset(y0, x1)}, {offset(y1, x0), offset(y1, x1)}},
            {top + 1 - v, v - top},
            {left + 1 - u, u - left}};
    }
  }

  bool bilinear_;
  FillMode fill_mode_;
};

constexpr std::string_view kTransformAttrs =
    "dtype: {floating, index, uint8}, interpolation: string, fill_mode = 'CONSTANT'";

}  // namespace

OpTable WarpOps() {
  static constexpr OpDef kOps[] = {
      {"CropAndResize",
       "(image: T, boxes: float32, box_ind: int32, crop_size: int32) -> (crops: float32)",
       "T: {index, float16, float32, float64, int16, int8, uint16, uint8}, "
       "method: {'bilinear', 'nearest'} = 'bilinear', extrapolation_value = 0.0",
       Make<CropAndResize>},
      {"ImageProjectiveTransformV2",
       "(images: dtype, transforms: float32, output_shape: int32) -> (transformed_images: dtype)",
       kTransformAttrs, Make<ProjectiveTransform>},
      {"ImageProjectiveTransformV3",
       "(images: dtype, transforms: float32, output_shape: int32, fill_value: float32) -> "
       "(transformed_images: dtype)",
       kTransformAttrs, Make<ProjectiveTransform>},
  };
  return kOps;
}

}  // namespace tailrace
