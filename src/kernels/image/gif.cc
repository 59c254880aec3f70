#include <gif_lib.h>

#include <memory>
#include <vector>

#include "kernels/image/codecs.h"

namespace tailrace {
namespace {

struct Frame {
  int64_t left, top, width, height;
  int transparent_index;
  std::vector<GifColorType> palette;
  Tensor indices;
};

void Check(int result, int error) {
  if (result != GIF_ERROR) return;
  const char* reason = GifErrorString(error);
  Fail(Code::kInvalidArgument, "cannot decode the GIF image: {}", reason ? reason : "bad data");
}

int ReadBytes(GifFileType* gif, GifByteType* to, int size) {
  auto& rest = *static_cast<std::string_view*>(gif->UserData);
  const size_t count = rest.copy(reinterpret_cast<char*>(to), size);
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

class GifReader {
 public:
  explicit GifReader(std::string_view file) : rest_(file) {
    int error = 0;
    gif_.reset(DGifOpen(&rest_, ReadBytes, &error));
    Check(gif_ ? GIF_OK : GIF_ERROR, error);
  }

  std::vector<Frame> ReadFrames(bool first_only) {
    std::vector<Frame> frames;
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    // Many writers leave out the trailer, so the frames end with whatever is not a record.
    while (DGifGetRecordType(gif_.get(), &record) == GIF_OK && record != TERMINATE_RECORD_TYPE) {
      if (record == EXTENSION_RECORD_TYPE) {
        ReadExtension();
        continue;
      }
      frames.push_back(ReadFrame(std::ssize(frames) + 1));
      if (first_only) break;
    }
    TR_REQUIRE(!frames.empty(), "the GIF image has no frames");
    return frames;
  }

  // The largest of any frame that was read.
  int64_t height() const { return height_; }
  int64_t width() const { return width_; }

 private:
  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  void Require(int result) const { Check(result, gif_->Error); }

  void ReadExtension() {
    int code = 0;
    GifByteType* block = nullptr;
    Require(DGifGetExtension(gif_.get(), &code, &block));
    GraphicsControlBlock control = {};
    if (block && code == GRAPHICS_EXT_FUNC_CODE &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      transparent_index_ = control.TransparentColor;
    }
    while (block) Require(DGifGetExtensionNext(gif_.get(), &block));
  }

  // `number` counts from 1.
  Frame ReadFrame(int64_t number) {
    Require(DGifGetImageDesc(gif_.get()));
    const GifImageDesc& image = gif_->Image;
    const ColorMapObject* colors = image.ColorMap ? image.ColorMap : gif_->SColorMap;
    TR_REQUIRE(colors, "a frame of the GIF image has no palette");
    Frame frame = {image.Left,
                   image.Top,
                   image.Width,
                   image.Height,
                   std::exchange(transparent_index_, NO_TRANSPARENT_COLOR),
                   {colors->Colors, colors->Colors + colors->ColorCount}};
    const int64_t size = frame.width * frame.height;
    TR_REQUIRE(size > 0, "a GIF frame cannot have {} by {} pixels", frame.width, frame.height);
    height_ = std::max(height_, frame.height);
    width_ = std::max(width_, frame.width);
    TR_REQUIRE(number * height_ * width_ < kMaxImageSize,
               "a GIF image of {} frames of {} by {} pixels is too large: the limit is {} pixels",
               number, width_, height_, kMaxImageSize);
    frame.indices = Tensor(DType::kUInt8, {size});
    const auto read_rows = [&](int64_t first, int64_t step) {
      for (int64_t y = first; y < frame.height; y += step) {
        Require(
            DGifGetLine(gif_.get(), frame.indices.data<uint8_t>() + y * frame.width, image.Width));
      }
    };
    read_rows(0, image.Interlace ? 8 : 1);
    for (int step = 8; image.Interlace && step > 1; step /= 2) read_rows(step / 2, step);
    return frame;
  }

  std::string_view rest_;
  std::unique_ptr<GifFileType, Close> gif_;
  int transparent_index_ = NO_TRANSPARENT_COLOR;
  int64_t height_ = 0, width_ = 0;
};

void Paint(const Frame& frame, int64_t height, int64_t width, uint8_t* canvas) {
  const int64_t rows = std::min(frame.height, height - frame.top);
  const int64_t columns = std::min(frame.width, width - frame.left);
  for (int64_t y = 0; y < rows; ++y) {
    const uint8_t* indices = frame.indices.data<uint8_t>() + y * frame.width;
    const int64_t first = (frame.top + y) * width + frame.left;
    for (int64_t x = 0; x < columns; ++x) {
      if (indices[x] == frame.transparent_index) continue;
      TR_REQUIRE(indices[x] < frame.palette.size(),
                 "the GIF image uses colour {} of a palette of {}", indices[x],
                 frame.palette.size());
      std::memcpy(canvas + 3 * (first + x), &frame.palette[indices[x]], 3);
    }
  }
}

}  // namespace

// As in TensorFlow, the canvas is as large as the largest frame, starts black and is never cleared.
Tensor DecodeGif(std::string_view file, bool first_frame_only) {
  GifReader reader(file);
  const std::vector<Frame> frames = reader.ReadFrames(first_frame_only);
  const auto count = static_cast<int64_t>(frames.size());
  const int64_t height = reader.height(), width = reader.width();
  Tensor video(DType::kUInt8, {count, height, width, 3});
  const int64_t frame_bytes = height * width * 3;
  uint8_t* canvas = video.data<uint8_t>();
  std::memset(canvas, 0, frame_bytes);
  for (int64_t i = 0; i < count; ++i, canvas += frame_bytes) {
    if (i > 0) std::memcpy(canvas, canvas - frame_bytes, frame_bytes);
    Paint(frames[i], height, width, canvas);
  }
  return video;
}

}  // namespace tailrace
