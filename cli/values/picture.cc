#include "cli/values/picture.h"

#include "cli/values/number.h"
#include "eager/eager_op.h"

namespace tailrace::cli {
namespace {

constexpr double kWhite = 255;

bool IsChannelCount(int64_t dim) { return dim == 1 || dim == 3 || dim == 4; }

// Where an input has its axes.
struct Layout {
  explicit Layout(const Shape& shape) {
    const int rank = shape.rank();
    TR_REQUIRE(rank < 0 || (rank >= 2 && rank <= 4),
               "it is a picture, but the input's shape {} is not a picture's", shape);
    if (rank == 4 && !IsChannelCount(shape[3]) && IsChannelCount(shape[1])) {
      channels_first = true;
    } else if (rank == 2 || (rank == 3 && shape[2] != kUnknownDim && !IsChannelCount(shape[2]))) {
      has_channels = false;
    }
    has_batch = rank < 0 || rank == (has_channels ? 4 : 3);
    channels = !has_channels ? 1 : shape[channels_first ? 1 : -1];
    TR_REQUIRE(channels == kUnknownDim || IsChannelCount(channels),
               "it is a picture, but the input's shape {} has no axis of 1, 3 or 4 channels",
               shape);
    const int height_axis = has_batch + channels_first;
    size = {shape[height_axis], shape[height_axis + 1]};
  }

  bool has_batch = true;
  bool has_channels = true;
  bool channels_first = false;
  int64_t channels = kUnknownDim;
  // Height, then width.
  Shape size;
};

Tensor Scaled(const Tensor& pixels, DType dtype, double black, double white) {
  Tensor scaled(dtype, pixels.shape());
  for (int64_t i = 0; i < pixels.size(); ++i) {
    StoreNumber(black + pixels.data<uint8_t>()[i] * (white - black) / kWhite, scaled, i);
  }
  return scaled;
}

}  // namespace

bool IsPictureFile(std::string_view bytes) {
  return bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff") ||
         bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a");
}

Tensor DecodePicture(std::string_view bytes, const TensorSpec& input,
                     std::span<const double> pixel_range, std::vector<std::string>& notes) {
  const Layout layout(input.shape);
  const Ref<EagerContext> context = MakeRef<EagerContext>();
  const Tensor contents = Tensor::OfString(bytes);
  Attrs attrs;
  attrs.Set("channels", std::max<int64_t>(layout.channels, 0)).Set("expand_animations", false);
  Tensor pixels = RunOp(*context, "DecodeImage", {&contents, 1}, attrs)[0];
  const auto side = [](int64_t dim) { return dim < 0 ? "any" : Format("{}", dim); };
  TR_REQUIRE(layout.size.IsCompatibleWith(pixels.shape().Slice(0, 2)),
             "the picture is {}x{} pixels, but the input's shape {} takes {}x{}: resize or crop it",
             pixels.dim(1), pixels.dim(0), input.shape, side(layout.size[1]), side(layout.size[0]));

  if (layout.channels_first) {
    const Tensor inputs[] = {pixels, Tensor::Of<int32_t>({3}, {2, 0, 1})};
    pixels = RunOp(*context, "Transpose", inputs)[0];
  }
  Shape shape = pixels.shape();
  if (!layout.has_channels) shape.Erase(2);
  if (layout.has_batch) shape.Insert(0, 1);
  pixels = pixels.Reshaped(shape);

  if (!pixel_range.empty()) return Scaled(pixels, input.dtype, pixel_range[0], pixel_range[1]);
  if (!kFloatTypes.contains(input.dtype)) return ConvertTensor(pixels, input.dtype);
  notes.push_back(
      "its pixels are fed as 0 to 255; if the model expects another range, give it, as "
      "in --pixel-range 0,1");
  return Scaled(pixels, input.dtype, 0, kWhite);
}

}  // namespace tailrace::cli
