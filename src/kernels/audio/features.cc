// The features that speech models read: spectrograms and mel-frequency cepstral coefficients.

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/memory.h"
#include "kernels/kernel_support.h"
#include "kernels/signal/fourier.h"

namespace tailrace {
namespace {

class AudioSpectrogram final : public Kernel {
 public:
  explicit AudioSpectrogram(const Attrs& attrs)
      : window_(attrs.Int("window_size")),
        stride_(attrs.Int("stride")),
        squared_(attrs.Bool("magnitude_squared")) {
    TR_REQUIRE(window_ >= 2 && window_ <= INT32_MAX, "window_size must be in [2, 2^31), not {}",
               window_);
    TR_REQUIRE(stride_ >= 1, "stride must be positive, but is {}", stride_);
    fft_length_ = std::bit_ceil<uint64_t>(window_);
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape input = WithRank(c.shape(0), 2, "the input");
    const int64_t frames = input[0] < window_ ? 0 : (input[0] - window_) / stride_ + 1;
    c.set_shape(0, {input[1], input[0] < 0 ? kUnknownDim : frames, fft_length_ / 2 + 1});
  }

  void Run(RunContext& c) const override {
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const int64_t channels = output.dim(0), frames = output.dim(1), bins = output.dim(2);
    const Scratch table(window_ * sizeof(double));
    double* hann = table.data<double>();
    for (int64_t i = 0; i <= window_ / 2; ++i) {
      hann[i] = hann[(window_ - i) % window_] =
          0.5 - 0.5 * std::cos(2 * std::numbers::pi * i / window_);
    }

    const int64_t rows = channels * frames, width = Transform::Width(fft_length_, rows);
    ParallelFor(
        CeilDiv(rows, width), width * Transform::Cycles(bins), [&](int64_t begin, int64_t end) {
          Transform fourier(Transform::kReal, fft_length_, width);
          const Scratch scratch(width * (bins * sizeof(Complex128) + fft_length_ * sizeof(double)));
          Complex128* spectra = scratch.data<Complex128>();
          double* signals = reinterpret_cast<double*>(spectra + width * bins);
          std::fill_n(signals, width * fft_length_, 0.0);
          for (int64_t first = begin * width; first < end * width; first += width) {
            const int64_t lines = std::min(width, rows - first);
            for (int64_t row = first; row < first + lines; ++row) {
              const float* in =
                  c.input(0).data<float>() + row % frames * stride_ * channels + row / frames;
              double* signal = signals + (row - first) * fft_length_;
              for (int64_t i = 0; i < window_; ++i) signal[i] = in[i * channels] * hann[i];
            }
            fourier.ToSpectrum(signals, lines, fft_length_, spectra);
            float* out = output.data<float>() + first * bins;
            for (int64_t i = 0; i < lines * bins; ++i) {
              const auto power = static_cast<float>(std::norm(spectra[i]));
              out[i] = squared_ ? power : std::sqrt(power);
            }
          }
        });
  }

 private:
  // Quiet bins beside loud ones need the precision.
  using Transform = Fourier<double>;

  int64_t window_;
  int64_t stride_;
  bool squared_;
  int64_t fft_length_;
};

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

class Mfcc final : public Kernel {
 public:
  explicit Mfcc(const Attrs& attrs)
      : lowest_(attrs.Float("lower_frequency_limit")),
        highest_(attrs.Float("upper_frequency_limit")),
        bands_(attrs.Int("filterbank_channel_count")),
        coefficients_(attrs.Int("dct_coefficient_count")) {
    TR_REQUIRE(lowest_ >= 0 && highest_ > lowest_, "[{}, {}] is not a range of frequencies",
               lowest_, highest_);
    TR_REQUIRE(coefficients_ >= 1 && coefficients_ <= bands_ && bands_ < INT32_MAX,
               "dct_coefficient_count {} must be between 1 and filterbank_channel_count {}",
               coefficients_, bands_);
    cosines_ = Tensor(DType::kFloat64, {coefficients_, bands_});
    double* cosine = cosines_.data<double>();
    for (int64_t i = 0; i < coefficients_; ++i) {
      for (int64_t j = 0; j < bands_; ++j) {
        *cosine++ = std::sqrt(2.0 / bands_) * std::cos(std::numbers::pi / bands_ * i * (j + 0.5));
      }
    }
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape input = WithRank(c.shape(0), 3, "spectrogram");
    TR_REQUIRE(input[2] < 0 || input[2] >= 2, "a spectrogram needs 2 bins, but has shape {}",
               input);
    RequireScalar(c.shape(1), "sample_rate");
    c.set_shape(0, {input[0], input[1], coefficients_});
  }

  void Run(RunContext& c) const override {
    const int32_t rate = c.input(1).scalar<int32_t>();
    TR_REQUIRE(rate > 0, "sample_rate must be positive, but is {}", rate);
    Tensor& output = c.output(0);
    if (output.size() == 0) return;
    const int64_t bins = c.shape(0)[2];
    const double bin_width = 0.5 * rate / (bins - 1);
    // TensorFlow gives zeros when the filters reach past the spectrum.
    if (highest_ / bin_width >= bins) {
      return ZeroElements(output.dtype(), output.bytes(), output.size());
    }
    const std::vector<Share> shares = Filterbank(bin_width);
    const double cycles = 10.0 * shares.size() + bands_ * (30.0 + 2.0 * coefficients_);
    ParallelFor(output.size() / coefficients_, cycles, [&](int64_t begin, int64_t end) {
      const Scratch scratch((bands_ + 2) * sizeof(double));
      for (int64_t row = begin; row < end; ++row) {
        Cepstrum(c.input(0).data<float>() + row * bins, shares, scratch.data<double>(),
                 output.data<float>() + row * coefficients_);
      }
    });
  }

 private:
  // The filters are triangles that peak at marks 1 to bands_, evenly spaced in mels between the
  // limits, which are marks 0 and bands_ + 1. A bin is shared between the two marks around it.
  struct Share {
    int64_t bin;
    int64_t mark_below;
    double weight_below;
  };

  std::vector<Share> Filterbank(double bin_width) const {
    const double origin = Mel(lowest_), spacing = (Mel(highest_) - origin) / (bands_ + 1);
    const auto last = static_cast<int64_t>(highest_ / bin_width);
    std::vector<Share> shares;
    int64_t mark = 0;
    for (auto bin = static_cast<int64_t>(1.5 + lowest_ / bin_width); bin <= last; ++bin) {
      const double position = (Mel(bin * bin_width) - origin) / spacing;
      while (mark < bands_ && mark + 1 < position) ++mark;
      shares.push_back({bin, mark, mark + 1 - position});
    }
    return shares;
  }

  void Cepstrum(const float* powers, std::span<const Share> shares, double* marks,
                float* out) const {
    std::fill_n(marks, bands_ + 2, 0.0);
    for (const Share& share : shares) {
      const double magnitude = std::sqrt(double{powers[share.bin]});
      marks[share.mark_below] += magnitude * share.weight_below;
      marks[share.mark_below + 1] += magnitude - magnitude * share.weight_below;
    }
    const std::span<double> energies(marks + 1, bands_);
    for (double& energy : energies) energy = std::log(std::max(energy, 1e-12));
    const double* cosine = cosines_.data<double>();
    for (int64_t i = 0; i < coefficients_; ++i) {
      double sum = 0;
      for (const double energy : energies) sum += *cosine++ * energy;
      out[i] = static_cast<float>(sum);
    }
  }

  double lowest_;
  double highest_;
  int64_t bands_;
  int64_t coefficients_;
  Tensor cosines_;
};

}  // namespace

OpTable AudioFeatureOps() {
  static constexpr OpDef kOps[] = {
      {"AudioSpectrogram", "(input: float32) -> (spectrogram: float32)",
       "window_size: int, stride: int, magnitude_squared = false", Make<AudioSpectrogram>},
      {"Mfcc", "(spectrogram: float32, sample_rate: int32) -> (output: float32)",
       "upper_frequency_limit = 4000.0, lower_frequency_limit = 20.0, "
       "filterbank_channel_count = 40, dct_coefficient_count = 13",
       Make<Mfcc>},
  };
  return kOps;
}

}  // namespace tailrace
