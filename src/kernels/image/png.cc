#include <png.h>

#include <csetjmp>
#include <cstdio>

#include "base/function_ref.h"
#include "kernels/image/codecs.h"

namespace tailrace {
namespace {

// Owns libpng's state for reading or writing one image, and turns its errors into ours.
class PngStream {
 public:
  explicit PngStream(bool writing) : writing_(writing) {
    const auto create = writing ? png_create_write_struct : png_create_read_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, OnError, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
  }
  ~PngStream() {
    if (writing_) {
      png_destroy_write_struct(&png, &info);
    } else {
      png_destroy_read_struct(&png, &info, nullptr);
    }
  }
  PngStream(const PngStream&) = delete;
  PngStream& operator=(const PngStream&) = delete;

  // libpng reports errors by jumping out of `calls`, which must own nothing with a destructor.
  void Guarded(FunctionRef<void()> calls) {
    TR_CHECK(info, kResourceExhausted, "no memory is left for a PNG image");
    if (setjmp(png_jmpbuf(png)) == 0) return calls();
    Fail(Code::kInvalidArgument, "cannot {} the PNG image: {}", writing_ ? "encode" : "decode",
         std::string_view(message_));
  }

  png_structp png;
  png_infop info;

 private:
  static void OnError(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngStream*>(png_get_error_ptr(png));
    std::snprintf(self.message_, sizeof(self.message_), "%s", message);
    png_longjmp(png, 1);
  }

  bool writing_;
  char message_[200] = {};
};

void ReadBytes(png_structp png, png_bytep to, size_t size) {
  auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (size > rest.size()) png_error(png, "the file ends early");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(to), size));
}

void WriteBytes(png_structp png, png_bytep from, size_t size) {
  bool stored = true;
  try {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), size);
  } catch (const std::bad_alloc&) {
    stored = false;
  }
  if (!stored) png_error(png, "out of memory");
}

// Asks libpng for the conversions that lead to `channels`, and returns their number.
int RequestChannels(png_structp png, png_infop info, int channels) {
  const int type = png_get_color_type(png, info), depth = png_get_bit_depth(png, info);
  const bool has_palette = type == PNG_COLOR_TYPE_PALETTE;
  const bool has_color = type & PNG_COLOR_MASK_COLOR, has_alpha = type & PNG_COLOR_MASK_ALPHA;
  const bool has_key = png_get_valid(png, info, PNG_INFO_tRNS);
  if (channels == 0) channels = !has_palette ? png_get_channels(png, info) : has_key ? 4 : 3;

  if (channels % 2 == 1) {
    if (has_alpha || has_key) png_set_strip_alpha(png);
  } else if (has_key) {
    png_set_tRNS_to_alpha(png);
  } else if (!has_alpha) {
    // As in TensorFlow, the added alpha is the largest value of the file's own depth.
    png_set_add_alpha(png, (1 << depth) - 1, PNG_FILLER_AFTER);
  }
  png_set_packing(png);
  if (has_palette) png_set_palette_to_rgb(png);
  if (!has_color && depth < 8) png_set_expand_gray_1_2_4_to_8(png);
  if (has_color && channels < 3) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  if (!has_color && channels >= 3) png_set_gray_to_rgb(png);
  return channels;
}

Tensor WidenTo16Bits(const Tensor& bytes) {
  Tensor wide(DType::kUInt16, bytes.shape());
  const uint8_t* from = bytes.data<uint8_t>();
  for (uint16_t& value : wide.span<uint16_t>()) value = *from++ * 0x101;
  return wide;
}

}  // namespace

Tensor DecodePng(std::string_view file, int channels, DType dtype) {
  PngStream stream(false);
  png_structp png = stream.png;
  png_infop info = stream.info;
  stream.Guarded([&] {
    png_set_read_fn(png, &file, ReadBytes);
    // Nothing reads text, and each compressed piece of it could take megabytes.
    static constexpr png_byte kTextChunks[] = "tEXt\0zTXt\0iTXt";
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, kTextChunks, 3);
    png_read_info(png, info);
  });
  const int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
  TR_REQUIRE(height * width < kMaxImageSize,
             "a PNG image of {} by {} pixels is too large: the limit is {}", width, height,
             kMaxImageSize);

  const DType stored = png_get_bit_depth(png, info) == 16 ? dtype : DType::kUInt8;
  int passes = 0;
  stream.Guarded([&] {
    channels = RequestChannels(png, info, channels);
    if (stored == DType::kUInt16) {
      png_set_swap(png);
    } else {
      png_set_strip_16(png);
    }
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  const size_t row_bytes = width * channels * SizeOf(stored);
  TR_REQUIRE(png_get_rowbytes(png, info) == row_bytes,
             "the PNG image cannot be converted to {} channels", channels);

  Tensor image(stored, {height, width, channels});
  stream.Guarded([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < height; ++y) {
        png_read_row(png, reinterpret_cast<png_bytep>(image.bytes() + y * row_bytes), nullptr);
      }
    }
    png_read_end(png, info);
  });
  return stored == dtype ? image : WidenTo16Bits(image);
}

std::string EncodePng(const Tensor& image, int compression) {
  constexpr int kColorTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  const int64_t height = image.dim(0), width = image.dim(1);
  TR_REQUIRE(height <= INT32_MAX && width <= INT32_MAX, "{} is too large for a PNG image", image);
  std::string file;
  PngStream stream(true);
  stream.Guarded([&, png = stream.png, info = stream.info] {
    png_set_write_fn(png, &file, WriteBytes, [](png_structp) {});
    png_set_compression_level(png, compression);
    // TensorFlow's setting, so that the files have the same bytes.
    png_set_compression_mem_level(png, 9);
    png_set_IHDR(png, info, width, height, 8 * SizeOf(image.dtype()), kColorTypes[image.dim(2) - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    const size_t row_bytes = image.byte_size() / height;
    for (int64_t y = 0; y < height; ++y) {
      png_write_row(png, reinterpret_cast<png_const_bytep>(image.bytes() + y * row_bytes));
    }
    png_write_end(png, nullptr);
  });
  return file;
}

}  // namespace tailrace
