#include <cstdlib>

#include "base/arithmetic.h"
#include "kernels/image/codecs.h"

namespace tailrace {
namespace {

template <class T>
int64_t FieldAt(std::string_view file, size_t offset) {
  T value;
  std::memcpy(&value, file.data() + offset, sizeof(value));
  return value;
}

}  // namespace

// As in TensorFlow, only uncompressed files are read, and 8-bit pixels are taken as grey.
Tensor DecodeBmp(std::string_view file, int channels) {
  TR_REQUIRE(channels != 1, "channels must be 0, 3 or 4 for a BMP image, not 1");
  TR_REQUIRE(file.size() >= 32, "{} bytes are too few for the header of a BMP image", file.size());
  const int64_t start = FieldAt<uint32_t>(file, 10);
  const int64_t width = FieldAt<int32_t>(file, 18);
  const int64_t signed_height = FieldAt<int32_t>(file, 22), height = std::abs(signed_height);
  const int64_t bits = FieldAt<uint16_t>(file, 28), stored = bits / 8;
  TR_REQUIRE(bits == 8 || bits == 24 || bits == 32,
             "a BMP image must have 8, 24 or 32 bits in a pixel, not {}", bits);
  TR_REQUIRE(width > 0 && height > 0 && width * height < kMaxImageSize,
             "a BMP image cannot have {} by {} pixels", width, height);
  const int64_t row_bytes = RoundUp(width * stored, 4);
  TR_REQUIRE(file.size() == start + height * row_bytes,
             "the BMP image has {} bytes, but its header calls for {}", file.size(),
             start + height * row_bytes);

  if (channels == 0) channels = static_cast<int>(stored);
  Tensor image(DType::kUInt8, {height, width, channels});
  uint8_t* out = image.data<uint8_t>();
  const int step = stored == 1 ? 0 : 1;
  for (int64_t y = 0; y < height; ++y) {
    // Rows run upwards unless the height is negative.
    const int64_t row = signed_height < 0 ? y : height - 1 - y;
    const char* bgr = file.data() + start + row * row_bytes;
    for (int64_t x = 0; x < width; ++x, bgr += stored, out += channels) {
      out[0] = bgr[2 * step];
      if (channels == 1) continue;
      out[1] = bgr[step];
      out[2] = bgr[0];
      if (channels == 4) out[3] = stored == 4 ? bgr[3] : 255;
    }
  }
  return image;
}

}  // namespace tailrace
