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

// A scan of a few bytes can cost a pass over the whole image. Real files have about ten.
constexpr int kMaxScans = 500;

class JpegReader {
 public:
  explicit JpegReader(const JpegOptions& options) : options_(options) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { std::longjmp(Of(info).on_error_, 1); };
    errors_.emit_message = [](j_common_ptr, int) {};
    progress_.progress_monitor = [](j_common_ptr info) {
      if (Of(info).has_too_many_scans()) std::longjmp(Of(info).on_error_, 1);
    };
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.resync_to_restart = jpeg_resync_to_restart;
    source_.fill_input_buffer = [](j_decompress_ptr info) -> boolean {
      return Of(info).OnEndOfFile();
    };
    source_.skip_input_data = [](j_decompress_ptr info, long count) {
      const size_t skipped = std::clamp<long>(count, 0, info->src->bytes_in_buffer);
      info->src->next_input_byte += skipped;
      info->src->bytes_in_buffer -= skipped;
    };
  }
  ~JpegReader() { jpeg_destroy_decompress(&info_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  Tensor Read(std::string_view file, int channels) {
    bool has_scans = false;
    Guarded([&] {
      jpeg_create_decompress(&info_);
      source_.next_input_byte = reinterpret_cast<const uint8_t*>(file.data());
      source_.bytes_in_buffer = file.size();
      info_.src = &source_;
      info_.progress = &progress_;
      if (jpeg_read_header(&info_, TRUE) == JPEG_SUSPENDED) ERREXIT(&info_, JERR_INPUT_EOF);
      if (channels == 0) channels = info_.num_components == 1 ? 1 : 3;
      Configure(channels);
      has_scans = jpeg_has_multiple_scans(&info_);
    });
    const int64_t height = info_.output_height, width = info_.output_width;
    // A file of several scans is held at its full size, however much it is shrunk.
    const int64_t held =
        has_scans ? int64_t{info_.image_height} * info_.image_width : height * width;
    TR_REQUIRE(held * info_.num_components < kMaxImageSize,
               "a JPEG image of {} by {} pixels is too large: the limit is {} values",
               info_.image_width, info_.image_height, kMaxImageSize);

    Tensor image(DType::kUInt8, {height, width, channels});
    const bool is_cmyk = info_.out_color_space == JCS_CMYK;
    const Scratch inks(is_cmyk ? 4 * width : 1);
    int64_t rows = 0;
    Guarded([&] {
      if (!jpeg_start_decompress(&info_)) ERREXIT(&info_, JERR_INPUT_EOF);
      for (; rows < height; ++rows) {
        uint8_t* row = image.data<uint8_t>() + rows * width * channels;
        uint8_t* target = is_cmyk ? inks.data<uint8_t>() : row;
        if (jpeg_read_scanlines(&info_, &target, 1) == 0) return;
        if (is_cmyk) InksToRgb(target, width, row);
      }
      jpeg_finish_decompress(&info_);
    });
    TR_REQUIRE(static_cast<float>(rows) / height >= std::min(options_.acceptable_fraction, 1.0f),
               "the JPEG file ends after {} of its {} rows", rows, height);
    std::fill(image.data<uint8_t>() + rows * width * channels, image.data<uint8_t>() + image.size(),
              0);
    return image;
  }

 private:
  template <class Info>
  static JpegReader& Of(Info* info) {
    return *static_cast<JpegReader*>(info->client_data);
  }

  bool has_too_many_scans() const { return info_.input_scan_number > kMaxScans; }

  // Returns whether to go on. To recover, TensorFlow rereads the bytes of the unfinished block, and
  // closes the image only if there are none. No block needs as many rereadings as the limit.
  bool OnEndOfFile() {
    constexpr int kMaxRereadings = 4096;
    static constexpr uint8_t kEndOfImage[] = {0xff, JPEG_EOI};
    if (!options_.recover_truncated) {
      if (source_.bytes_in_buffer == 0) ERREXIT(&info_, JERR_INPUT_EOF);
      return false;
    }
    rereadings_ = source_.next_input_byte == reread_from_ ? rereadings_ + 1 : 0;
    reread_from_ = source_.next_input_byte;
    if (source_.bytes_in_buffer == 0 || rereadings_ > kMaxRereadings) {
      source_.next_input_byte = kEndOfImage;
      source_.bytes_in_buffer = sizeof(kEndOfImage);
    }
    return true;
  }

  // libjpeg reports errors by jumping out of `calls`, which must own nothing with a destructor.
  void Guarded(FunctionRef<void()> calls) {
    if (setjmp(on_error_) == 0) return calls();
    TR_REQUIRE(!has_too_many_scans(), "the JPEG image has over {} scans", kMaxScans);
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
  jpeg_source_mgr source_ = {};
  jpeg_progress_mgr progress_ = {};
  const uint8_t* reread_from_ = nullptr;
  int rereadings_ = 0;
  std::jmp_buf on_error_ = {};
};

}  // namespace

Tensor DecodeJpeg(std::string_view file, int channels, const JpegOptions& options) {
  TR_REQUIRE(channels != 4, "channels must be 0, 1 or 3 for a JPEG image, not 4");
  return JpegReader(options).Read(file, channels);
}

}  // namespace tailrace
