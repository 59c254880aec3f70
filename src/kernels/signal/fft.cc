// Fourier transforms over a tensor's innermost axes.

#include "kernels/kernel_support.h"
#include "kernels/signal/fourier.h"

namespace tailrace {
namespace {

// Transforms every line along one axis. `in` may be `out`.
template <class Real>
void TransformAxis(const std::complex<Real>* in, std::complex<Real>* out, const Shape& shape,
                   int axis, bool inverse) {
  const int64_t length = shape[axis], step = shape.Product(axis + 1, shape.rank());
  // The tensor is a series of blocks, in each of which the lines are evenly spaced.
  const int64_t outer = shape.Product(0, axis), blocks = step == 1 ? 1 : outer;
  const int64_t lines = step == 1 ? outer : step, stride = step == 1 ? length : 1;
  const int64_t width = Fourier<Real>::Width(length, lines), groups = CeilDiv(lines, width);
  ParallelFor(blocks * groups, width * Fourier<Real>::Cycles(length),
              [&](int64_t begin, int64_t end) {
                Fourier<Real> fourier(Fourier<Real>::kComplex, length, width);
                for (int64_t group = begin; group < end; ++group) {
                  const int64_t line = group % groups * width;
                  const int64_t first = group / groups * length * step + line * stride;
                  fourier.Transform(in + first, out + first, std::min(width, lines - line), stride,
                                    step, inverse);
                }
              });
}

// Transforms axes [begin, end) of `input` into `output`, which may be the same tensor.
void TransformAxes(const Tensor& input, Tensor& output, int begin, int end, bool inverse) {
  Dispatch<kComplexTypes>(input.dtype(), [&]<class T>() {
    const T* from = input.data<T>();
    for (int axis = end - 1; axis >= begin; --axis) {
      TransformAxis(from, output.data<T>(), input.shape(), axis, inverse);
      from = output.data<T>();
    }
  });
}

// The leading corner of a tensor.
Tensor Cropped(const Tensor& input, const Shape& shape) {
  if (input.shape() == shape) return input;
  Tensor output(input.dtype(), shape);
  const Dims strides = input.shape().Strides();
  const size_t element = SizeOf(input.dtype()), row_bytes = shape[-1] * element;
  for (int64_t row = 0; row < output.size() / shape[-1]; ++row) {
    int64_t offset = 0;
    for (int64_t axis = shape.rank() - 2, rest = row; axis >= 0; rest /= shape[axis--]) {
      offset += rest % shape[axis] * strides[axis];
    }
    std::memcpy(output.bytes() + row * row_bytes, input.bytes() + offset * element, row_bytes);
  }
  return output;
}

class ComplexFft final : public Kernel {
 public:
  ComplexFft(const Attrs&, int axes, bool inverse) : axes_(axes), inverse_(inverse) {}

  void InferShapes(ShapeContext& c) const override {
    RequireRankAtLeast(c.shape(0), axes_, "the input");
    SameShapeAsInput(c);
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    if (input.size() == 0) return;
    TransformAxes(input, c.output(0), input.rank() - axes_, input.rank(), inverse_);
  }

 private:
  int axes_;
  bool inverse_;
};

class RealFft final : public Kernel {
 public:
  RealFft(const Attrs& attrs, int axes, bool inverse) : axes_(axes), inverse_(inverse) {
    TR_REQUIRE(SizeOf(attrs.Type("Tcomplex")) == 2 * SizeOf(attrs.Type("Treal")),
               "{} and {} differ in precision", attrs.Type("Treal"), attrs.Type("Tcomplex"));
  }

  void InferShapes(ShapeContext& c) const override {
    const Shape& input = c.shape(0);
    RequireRankAtLeast(input, axes_, "the input");
    TR_REQUIRE(c.shape(1).IsCompatibleWith({axes_}), "fft_length must have shape [{}], not {}",
               axes_, c.shape(1));
    const Shape lengths = WithRank(c.ShapeValue(1), axes_, "fft_length");
    Shape output = input;
    for (int axis = -axes_; axis < 0; ++axis) {
      const int64_t length = lengths[axis];
      const int64_t terms = axis == -1 && length > 0 ? length / 2 + 1 : length;
      TR_REQUIRE(input[axis] <= 0 || input[axis] >= (inverse_ ? terms : length),
                 "an input of shape {} is too small for the fft_length {}", input, lengths);
      output.Set(axis, inverse_ ? length : terms);
    }
    c.set_shape(0, output);
  }

  void Run(RunContext& c) const override {
    const Tensor& input = c.input(0);
    Tensor& output = c.output(0);
    if (input.size() == 0 || output.size() == 0) {
      return ZeroElements(output.dtype(), output.bytes(), output.size());
    }
    const int64_t length = c.input(1).data<int32_t>()[axes_ - 1];
    const int last = input.rank() - 1, first = last + 1 - axes_;
    // The last axis needs no cropping: its surplus is skipped.
    Tensor source = Cropped(input, Shape(output.shape()).Set(last, input.dim(last)));
    if (inverse_ && axes_ > 1) {
      Tensor partial(source.dtype(), source.shape());
      TransformAxes(source, partial, first, last, true);
      source = std::move(partial);
    }
    Dispatch<kComplexTypes>((inverse_ ? input : output).dtype(),
                            [&]<class T>() { TransformRows<T>(source, length, output); });
    if (!inverse_) TransformAxes(output, output, first, last, false);
  }

 private:
  template <class Complex, class Real = typename Complex::value_type>
  void TransformRows(const Tensor& input, int64_t length, Tensor& output) const {
    const int64_t stride = input.dim(-1), rows = input.size() / stride;
    const int64_t width = Fourier<Real>::Width(length, rows);
    const double cycles = width * Fourier<Real>::Cycles(length / 2 + 1);
    ParallelFor(CeilDiv(rows, width), cycles, [&](int64_t begin, int64_t end) {
      Fourier<Real> fourier(Fourier<Real>::kReal, length, width);
      for (int64_t row = begin * width; row < end * width; row += width) {
        const int64_t lines = std::min(width, rows - row), first = row * output.dim(-1);
        if (inverse_) {
          fourier.ToSignal(input.data<Complex>() + row * stride, lines, stride,
                           output.data<Real>() + first);
        } else {
          fourier.ToSpectrum(input.data<Real>() + row * stride, lines, stride,
                             output.data<Complex>() + first);
        }
      }
    });
  }

  int axes_;
  bool inverse_;
};

constexpr std::string_view kComplex = "(input: Tcomplex) -> (output: Tcomplex)";
constexpr std::string_view kComplexAttrs = "Tcomplex: complex = complex64";
constexpr std::string_view kFromReal = "(input: Treal, fft_length: int32) -> (output: Tcomplex)";
constexpr std::string_view kToReal = "(input: Tcomplex, fft_length: int32) -> (output: Treal)";
constexpr std::string_view kRealAttrs =
    "Treal: {float32, float64} = float32, Tcomplex: complex = complex64";

}  // namespace

OpTable FftOps() {
  static constexpr OpDef kOps[] = {
      {"FFT", kComplex, kComplexAttrs, Make<ComplexFft, 1, false>, kInPlace},
      {"FFT2D", kComplex, kComplexAttrs, Make<ComplexFft, 2, false>, kInPlace},
      {"FFT3D", kComplex, kComplexAttrs, Make<ComplexFft, 3, false>, kInPlace},
      {"IFFT", kComplex, kComplexAttrs, Make<ComplexFft, 1, true>, kInPlace},
      {"IFFT2D", kComplex, kComplexAttrs, Make<ComplexFft, 2, true>, kInPlace},
      {"IFFT3D", kComplex, kComplexAttrs, Make<ComplexFft, 3, true>, kInPlace},
      {"RFFT", kFromReal, kRealAttrs, Make<RealFft, 1, false>},
      {"RFFT2D", kFromReal, kRealAttrs, Make<RealFft, 2, false>},
      {"RFFT3D", kFromReal, kRealAttrs, Make<RealFft, 3, false>},
      {"IRFFT", kToReal, kRealAttrs, Make<RealFft, 1, true>},
      {"IRFFT2D", kToReal, kRealAttrs, Make<RealFft, 2, true>},
      {"IRFFT3D", kToReal, kRealAttrs, Make<RealFft, 3, true>},
  };
  return kOps;
}

}  // namespace tailrace
