#include <csetjmp>
#include <cstdio>  // jpeglib.h needs FILE.

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/function_ref.h"
#include "base/memory.h"
#include "kernels/image/codecs.h"

namespace tailrace {
namespace {

class JpegReader {
 public:
  explicit JpegReader(const JpegOptions& options) : options_(options) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { std::longjmp(Of(info).on_error_, 1); };
    errors_.emit_message = [](j_common_ptr info, int) {
      // libjpeg only warns of a file that ends early, and goes on with grey blocks.
      const bool truncated = info->err->msg_code == JWRN_JPEG_EOF;
      if (truncated && !Of(info).options_.recover_truncated) info->err->error_exit(info);
    };
  }
  ~JpegReader() { jpeg_destroy_decompress(&info_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  Tensor Read(std::string_view file, int channels) {
    Guarded([&] {
      jpeg_create_decompress(&info_);
      jpeg_mem_src(&info_, reinterpret_cast<const uint8_t*>(file.data()), file.size());
      jpeg_read_header(&info_, TRUE);
      if (channels == 0) channels = info_.num_components == 1 ? 1 : 3;
      Configure(channels);
    });
    const int64_t height = info_.output_height, width = info_.output_width;
    TR_REQUIRE(height * width * info_.num_components < kMaxImageSize,
               "a JPEG image of {} by {} pixels is too large", width, height);

    Tensor image(DType::kUInt8, {height, width, channels});
    const bool is_cmyk = info_.out_color_space == JCS_CMYK;
    const Scratch inks(is_cmyk ? 4 * width : 1);
    Guarded([&] {
      jpeg_start_decompress(&info_);
      for (int64_t y = 0; y < height; ++y) {
        uint8_t* row = image.data<uint8_t>() + y * width * channels;
        uint8_t* target = is_cmyk ? inks.data<uint8_t>() : row;
        jpeg_read_scanlines(&info_, &target, 1);
        if (is_cmyk) InksToRgb(target, width, row);
      }
      jpeg_finish_decompress(&info_);
    });
    return image;
  }

 private:
  static JpegReader& Of(j_common_ptr info) { return *static_cast<JpegReader*>(info->client_data); }

  // libjpeg reports errors by jumping out of `calls`, which must own nothing with a destructor.
  void Guarded(FunctionRef<void()> calls) {
    if (setjmp(on_error_) == 0) return calls();
    char message[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
    Fail(Code::kInvalidArgument, "cannot decode the JPEG image: {}", std::string_view(message));
  }

  void Configure(int channels) {
    const bool has_inks = info_.jpeg_color_space == JCS_CMYK || info_.jpeg_color_space == JCS_YCCK;
    info_.out_color_space = channels == 1 ? JCS_GRAYSCALE : has_inks ? JCS_CMYK : JCS_RGB;
    info_.dct_method = options_.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
    info_.do_fancy_upsampling = options_.fancy_upsampling;
    info_.scale_num = 1;
    info_.scale_denom = options_.ratio;
    jpeg_calc_output_dimensions(&info_);
  }

  void InksToRgb(const uint8_t* inks, int64_t width, uint8_t* rgb) const {
    // Adobe's files hold the light that each ink leaves, and others the ink itself.
    const int flip = info_.saw_Adobe_marker ? 0 : 255;
    for (int64_t x = 0; x < width; ++x, inks += 4) {
      for (int i = 0; i < 3; ++i) *rgb++ = (inks[i] ^ flip) * (inks[3] ^ flip) / 255;
    }
  }

  JpegOptions options_;
  jpeg_decompress_struct info_ = {};
  jpeg_error_mgr errors_ = {};
  std::jmp_buf on_error_ = {};
};

}  // namespace

Tensor DecodeJpeg(std::string_view file, int channels, const JpegOptions& options) {
  TR_REQUIRE(channels != 4, "channels must be 0, 1 or 3 for a JPEG image, not 4");
  return JpegReader(options).Read(file, channels);
}

}  // namespace tailrace
