// Image file formats. Bad data fails with INVALID_ARGUMENT, and nothing is printed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace tailrace {

// Decoders give [height, width, channels]. Asking for 0 channels keeps the file's own number.

struct JpegOptions {
  int ratio = 1;  // Shrinks the image by 1, 2, 4 or 8.
  bool accurate_dct = false;
  bool fancy_upsampling = true;
  bool recover_truncated = false;
  // A file that ends early must still hold this share of the rows. The rest are black.
  float acceptable_fraction = 1;
};
Tensor DecodeJpeg(std::string_view file, int channels, const JpegOptions& options);

// `dtype` is uint8 or uint16.
Tensor DecodePng(std::string_view file, int channels, DType dtype);
// `image` is uint8 or uint16, with 1 to 4 channels. `compression` is zlib's level.
std::string EncodePng(const Tensor& image, int compression);

// Gives [frames, height, width, 3].
Tensor DecodeGif(std::string_view file, bool first_frame_only);

Tensor DecodeBmp(std::string_view file, int channels);

// TensorFlow's limit, which keeps a few bytes of header from claiming all memory.
inline constexpr int64_t kMaxImageSize = int64_t{1} << 29;

}  // namespace tailrace
