// Reads WAV files of 16-bit samples.

#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

template <class T>
T FieldAt(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(value));
  return value;
}

// The body of the first chunk with this name.
std::string_view FindChunk(std::string_view chunks, std::string_view name) {
  while (chunks.size() >= 8) {
    const std::string_view found = chunks.substr(0, 4);
    const uint32_t size = FieldAt<uint32_t>(chunks, 4);
    chunks.remove_prefix(8);
    TR_REQUIRE(size <= chunks.size(), "the WAV chunk {} should have {} bytes, but only {} are left",
               Quote(found), size, chunks.size());
    if (found == name) return chunks.substr(0, size);
    chunks.remove_prefix(size);
    // Not every writer pads a chunk to an even size.
    if (size % 2 == 1 && chunks.starts_with('\0')) chunks.remove_prefix(1);
  }
  Fail(Code::kInvalidArgument, "the WAV file has no {} chunk", Quote(name));
}

struct Wav {
  explicit Wav(std::string_view file) {
    TR_REQUIRE(file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WAVE",
               "the data is not a WAV file: it starts with {}", Quote(file.substr(0, 12)));
    const std::string_view format = FindChunk(file.substr(12), "fmt ");
    TR_REQUIRE(format.size() >= 16, "a WAV format needs 16 bytes, not {}", format.size());
    const uint16_t encoding = FieldAt<uint16_t>(format, 0), bits = FieldAt<uint16_t>(format, 14);
    TR_REQUIRE(encoding == 1 && bits == 16,
               "a WAV file must hold 16-bit PCM (encoding 1), not {} bits in encoding {}", bits,
               encoding);
    channels = FieldAt<uint16_t>(format, 2);
    rate = FieldAt<uint32_t>(format, 4);
    const int64_t second_bytes = FieldAt<uint32_t>(format, 8);
    const int64_t frame_bytes = FieldAt<uint16_t>(format, 12);
    TR_REQUIRE(channels > 0 && frame_bytes == 2 * channels && second_bytes == frame_bytes * rate,
               "the WAV header is inconsistent: {} channels at {} Hz, with {} bytes a frame and {} "
               "a second",
               channels, rate, frame_bytes, second_bytes);
    samples = FindChunk(file.substr(12), "data");
    frames = samples.size() / frame_bytes;
  }

  int64_t channels;
  int64_t rate;
  int64_t frames;
  std::string_view samples;
};

class DecodeWav final : public Kernel {
 public:
  explicit DecodeWav(const Attrs& attrs)
      : frames_(attrs.Int("desired_samples")), channels_(attrs.Int("desired_channels")) {
    TR_REQUIRE(frames_ >= -1 && channels_ >= -1,
               "desired_samples and desired_channels must be at least -1, not {} and {}", frames_,
               channels_);
  }

  void InferShapes(ShapeContext& c) const override {
    RequireScalar(c.shape(0), "contents");
    c.set_shape(0, {frames_, channels_});
    c.set_shape(1, {});
  }

  void Run(RunContext& c) const override {
    const Wav wav(c.input(0).scalar<TString>());
    const int64_t frames = frames_ < 0 ? wav.frames : frames_;
    const int64_t channels = channels_ < 0 ? wav.channels : channels_;
    const std::span<float> audio = c.AllocateOutput(0, {frames, channels}).span<float>();
    auto out = audio.begin();
    // Missing channels repeat the last one, and missing frames are silent.
    for (int64_t frame = 0; frame < std::min(frames, wav.frames); ++frame) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const int64_t index = frame * wav.channels + std::min(channel, wav.channels - 1);
        *out++ = FieldAt<int16_t>(wav.samples, 2 * index) * 0x1p-15f;
      }
    }
    std::fill(out, audio.end(), 0.0f);
    *c.output(1).data<int32_t>() = static_cast<int32_t>(wav.rate);
  }

 private:
  int64_t frames_;
  int64_t channels_;
};

}  // namespace

OpTable WavOps() {
  static constexpr OpDef kOps[] = {
      {"DecodeWav", "(contents: string) -> (audio: float32, sample_rate: int32)",
       "desired_channels = -1, desired_samples = -1", Make<DecodeWav>, 0,
       "Skips unknown chunks wherever they are; TensorFlow rejects some of those files."},
  };
  return kOps;
}

}  // namespace tailrace
