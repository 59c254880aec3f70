// Ops that decode and encode image files.

#include "kernels/image/codecs.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

enum class FileFormat { kAny, kJpeg, kPng, kGif, kBmp };

FileFormat DetectFormat(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return FileFormat::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return FileFormat::kPng;
  if (file.starts_with("GIF8")) return FileFormat::kGif;
  if (file.starts_with("BM")) return FileFormat::kBmp;
  TR_REQUIRE(!file.empty(), "the image file is empty");
  Fail(Code::kInvalidArgument, "the data is not a JPEG, PNG, GIF or BMP image: it starts with {}",
       Quote(file.substr(0, 12)));
}

JpegOptions ReadJpegOptions(const Attrs& attrs) {
  const int64_t ratio = attrs.Int("ratio");
  TR_REQUIRE(ratio == 1 || ratio == 2 || ratio == 4 || ratio == 8,
             "ratio must be 1, 2, 4 or 8, not {}", ratio);
  const std::string& method = attrs.String("dct_method");
  TR_REQUIRE(method.empty() || method == "INTEGER_FAST" || method == "INTEGER_ACCURATE",
             "dct_method is {}, not '', INTEGER_FAST or INTEGER_ACCURATE", Quote(method));
  return {.ratio = static_cast<int>(ratio),
          .accurate_dct = method == "INTEGER_ACCURATE",
          .fancy_upsampling = attrs.Bool("fancy_upscaling"),
          .recover_truncated = attrs.Bool("try_recover_truncated"),
          .acceptable_fraction = attrs.Float("acceptable_fraction")};
}

template <class From, class To>
Tensor Scaled(const Tensor& image, To factor) {
  Tensor result(kDTypeOf<To>, image.shape());
  const From* from = image.data<From>();
  for (To& value : result.span<To>()) value = *from++ * factor;
  return result;
}

Tensor ConvertPixels(Tensor image, DType dtype) {
  if (image.dtype() == dtype) return image;
  if (dtype == DType::kUInt16) return Scaled<uint8_t, uint16_t>(image, 256);
  return image.dtype() == DType::kUInt8 ? Scaled<uint8_t, float>(image, 1.0 / 255)
                                        : Scaled<uint16_t, float>(image, 1.0 / 65535);
}

// The ops named after JPEG, PNG and GIF each read all three: the name only fixes the rank.
class Decode final : public Kernel {
 public:
  Decode(const Attrs& attrs, FileFormat named_format)
      : named_format_(named_format),
        keeps_frames_(named_format == FileFormat::kAny ? attrs.Bool("expand_animations")
                                                       : named_format == FileFormat::kGif) {
    const int64_t channels = named_format == FileFormat::kGif ? 3 : attrs.Int("channels");
    TR_REQUIRE(InRange(channels, 5) && channels != 2, "channels must be 0, 1, 3 or 4, not {}",
               channels);
    channels_ = static_cast<int>(channels);
    if (named_format == FileFormat::kJpeg) jpeg_ = ReadJpegOptions(attrs);
  }

  void InferShapes(ShapeContext& c) const override {
    RequireScalar(c.shape(0), "contents");
    Shape shape = {kUnknownDim, kUnknownDim, channels_ == 0 ? kUnknownDim : channels_};
    if (named_format_ == FileFormat::kGif) shape.Insert(0, kUnknownDim);
    if (named_format_ == FileFormat::kAny && keeps_frames_) shape = Shape::Unknown();
    c.set_shape(0, shape);
  }

  void Run(RunContext& c) const override {
    const DType dtype = c.output_dtype(0);
    Tensor image = DecodeFile(c.input(0).scalar<TString>(), dtype);
    if (image.rank() == 4 && !keeps_frames_) {
      TR_REQUIRE(image.dim(0) == 1, "the GIF image has {} frames: use DecodeGif or DecodeImage",
                 image.dim(0));
      image = image.Row(0);
    } else if (image.rank() == 3 && named_format_ == FileFormat::kGif) {
      image = image.Reshaped(Shape{1}.Append(image.shape()));
    }
    c.set_output(0, ConvertPixels(std::move(image), dtype));
  }

 private:
  Tensor DecodeFile(std::string_view file, DType dtype) const {
    const FileFormat format = DetectFormat(file);
    TR_REQUIRE(named_format_ == FileFormat::kAny ||
                   (format == FileFormat::kBmp) == (named_format_ == FileFormat::kBmp),
               "the file is {}a BMP image: use DecodeImage",
               format == FileFormat::kBmp ? "" : "not ");
    if (format == FileFormat::kJpeg) return DecodeJpeg(file, channels_, jpeg_);
    if (format == FileFormat::kBmp) return DecodeBmp(file, channels_);
    if (format == FileFormat::kPng) {
      return DecodePng(file, channels_, dtype == DType::kUInt8 ? dtype : DType::kUInt16);
    }
    TR_REQUIRE(channels_ == 0 || channels_ == 3, "channels must be 0 or 3 for a GIF image, not {}",
               channels_);
    return DecodeGif(file, named_format_ == FileFormat::kAny && !keeps_frames_);
  }

  FileFormat named_format_;
  bool keeps_frames_;
  int channels_;
  JpegOptions jpeg_;
};

class Encode final : public Kernel {
 public:
  explicit Encode(const Attrs& attrs) : compression_(attrs.Int("compression")) {
    TR_REQUIRE(compression_ >= -1 && compression_ <= 9, "compression must be in [-1, 9], not {}",
               compression_);
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape& images = c.shape(0);
    RequireRankAtLeast(images, 3, "image");
    TR_REQUIRE(images[-1] != 0 && images[-1] <= 4,
               "an image has 1 to 4 channels, but its shape is {}", images);
    c.set_shape(0, images.Slice(0, images.rank() - 3));
  }

  void Run(RunContext& c) const override {
    const std::span<TString> files = c.output(0).span<TString>();
    const auto count = static_cast<int64_t>(files.size());
    if (count == 0) return;
    const Shape& shape = c.shape(0);
    TR_CHECK(c.input(0).size() > 0, kInternal, "an image of shape {} has no pixels", shape);
    const Tensor images = c.input(0).Reshaped({count, shape[-3], shape[-2], shape[-1]});
    ParallelFor(count, 100.0 * images.size() / count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) files[i] = EncodePng(images.Row(i), compression_);
    });
  }

 private:
  int64_t compression_;
};

constexpr std::string_view kToBytes = "(contents: string) -> (image: uint8)";
constexpr std::string_view kToDType = "(contents: string) -> (image: dtype)";
constexpr std::string_view kGifNote = "A GIF file that ends inside a frame is an error.";

}  // namespace

OpTable ImageFileOps() {
  static constexpr OpDef kOps[] = {
      {"DecodeImage", kToDType,
       "channels = 0, dtype: {float32, uint16, uint8} = uint8, expand_animations = true",
       Make<Decode, FileFormat::kAny>, 0, kGifNote},
      {"DecodeJpeg", kToBytes,
       "channels = 0, ratio = 1, fancy_upscaling = true, try_recover_truncated = false, "
       "acceptable_fraction = 1.0, dct_method = ''",
       Make<Decode, FileFormat::kJpeg>},
      {"DecodePng", kToDType, "channels = 0, dtype: {uint16, uint8} = uint8",
       Make<Decode, FileFormat::kPng>},
      {"DecodeGif", kToBytes, "", Make<Decode, FileFormat::kGif>, 0, kGifNote},
      {"DecodeBmp", kToBytes, "channels = 0", Make<Decode, FileFormat::kBmp>},
      {"EncodePng", "(image: T) -> (contents: string)",
       "compression = -1, T: {uint16, uint8} = uint8", Make<Encode>},
  };
  return kOps;
}

}  // namespace tailrace
