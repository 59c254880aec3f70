#include "kernels/math/cast.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/math/elementwise.h"
#include "simd/halves.h"

namespace tailrace {
namespace {

constexpr DTypeSet kCastTypes = kNumberTypes | kQuantizedTypes | DType::kBool;
constexpr DTypeSet kDirectTypes = (kNumberTypes | DType::kBool) - kHalfTypes;

// Rounds towards zero. NaN and numbers out of range give what they do on x86-64, where AArch64's
// own instructions would saturate.
template <class Int, class Float>
Int Truncate(Float value) {
#if !defined(__x86_64__)
  constexpr Int kTopBit = Int{1} << (8 * sizeof(Int) - 1);
  constexpr Float kLimit = std::make_unsigned_t<Int>(kTopBit);
  if constexpr (std::is_unsigned_v<Int>) {
    return value >= kLimit ? Truncate<int64_t>(value - kLimit) ^ kTopBit : Truncate<int64_t>(value);
  }
  if (!(value >= -kLimit && value < kLimit)) return kTopBit;
#endif
  return static_cast<Int>(value);
}

template <class To, class From>
To Convert(From value) {
  if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return To(value);
  } else if constexpr (kIsComplex<From>) {
    return Convert<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(value));
  } else if constexpr (kIsFloat<From> && kIsInteger<To> && sizeof(To) < 8) {
    // Through a type that holds negative values, so that those out of range wrap around.
    using Through = std::conditional_t<std::is_same_v<To, uint32_t>, int64_t, int32_t>;
    return static_cast<To>(Truncate<Through>(value));
  } else if constexpr (kIsFloat<From> && kIsInteger<To>) {
    return Truncate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class From, class To>
void ConvertLoop(const void* in, void* out, int64_t count) {
  const auto* from = static_cast<const From*>(in);
  auto* to = static_cast<To*>(out);
  if constexpr (kIsComplex<From> || kIsComplex<To>) {
    for (int64_t i = 0; i < count; ++i) to[i] = Convert<To>(from[i]);
  } else {
    VectorizedFor(count, [=](int64_t i) { to[i] = Convert<To>(from[i]); });
  }
}

void CopyFloats(const void* in, void* out, int64_t count) {
  std::memcpy(out, in, count * sizeof(float));
}

simd::UnaryLoop FindConversion(DType from, DType to) {
  if (from == DType::kFloat32 && to == from) return CopyFloats;
  if (from == DType::kBool) from = DType::kUInt8;
  return Dispatch<kDirectTypes - DType::kBool>(from, [&]<class From>() {
    // An integer's bits are the same whether or not its new type is signed.
    constexpr bool kIsWhole = std::is_integral_v<From>;
    constexpr DTypeSet kTargets = kIsWhole ? kDirectTypes - kUnsignedTypes : kDirectTypes;
    return Dispatch<kTargets>(kIsWhole ? SignedType(to) : to,
                              []<class To>() -> simd::UnaryLoop { return ConvertLoop<From, To>; });
  });
}

UnaryFunction Conversion(DType from, DType to) {
  TR_CHECK(kCastTypes.contains(from) && kCastTypes.contains(to), kUnimplemented,
           "cannot cast {} to {}", from, to);
  return {FindConversion(WideType(StorageType(from)), WideType(StorageType(to))), 0.5};
}

// Stored bits of the significand, or 0 if the dtype has none.
int FractionBits(DType dtype) {
  switch (dtype) {
    case DType::kBFloat16:
      return 7;
    case DType::kFloat16:
      return 10;
    case DType::kFloat32:
    case DType::kComplex64:
      return 23;
    case DType::kFloat64:
    case DType::kComplex128:
      return 52;
    default:
      return 0;
  }
}

template <class T, class Bits>
void ClearLowBits(Tensor& tensor, int count) {
  for (T& value : std::span(reinterpret_cast<T*>(tensor.bytes()), tensor.byte_size() / sizeof(T))) {
    if (!std::isnan(value)) value = std::bit_cast<T>(std::bit_cast<Bits>(value) >> count << count);
  }
}

class Cast final : public Kernel {
 public:
  explicit Cast(const Attrs& attrs)
      : conversion_(Conversion(attrs.Type("SrcT"), attrs.Type("DstT"))) {
    const int from = FractionBits(attrs.Type("SrcT")), to = FractionBits(attrs.Type("DstT"));
    if (attrs.Bool("Truncate") && to > 0 && from > std::max(to, 10)) dropped_bits_ = from - to;
  }

  void InferShapes(ShapeContext& c) const override { SameShapeAsInput(c); }

  void Run(RunContext& c) const override {
    if (dropped_bits_ == 0) return Apply(conversion_, c.input(0), c.output(0));
    Tensor truncated = c.input(0).Clone();
    if (FractionBits(c.dtype(0)) == 23) {
      ClearLowBits<float, uint32_t>(truncated, dropped_bits_);
    } else {
      ClearLowBits<double, uint64_t>(truncated, dropped_bits_);
    }
    Apply(conversion_, truncated, c.output(0));
  }

 private:
  UnaryFunction conversion_;
  int dropped_bits_ = 0;
};

std::unique_ptr<Kernel> MakeCast(const Attrs& attrs) {
  if (attrs.Type("SrcT") != attrs.Type("DstT")) return Make<Cast>(attrs);
  return MakeKernel(SameShapeAsInput, [](RunContext& c) { c.set_output(0, c.input(0)); });
}

}  // namespace

DType StorageType(DType dtype) {
  switch (dtype) {
    case DType::kQInt8:
      return DType::kInt8;
    case DType::kQUInt8:
      return DType::kUInt8;
    case DType::kQInt16:
      return DType::kInt16;
    case DType::kQUInt16:
      return DType::kUInt16;
    case DType::kQInt32:
      return DType::kInt32;
    default:
      return dtype;
  }
}

void HalvesToFloats(DType dtype, const void* from, float* to, int64_t count) {
  const auto widen = dtype == DType::kFloat16 ? simd::WidenFloat16 : simd::WidenBFloat16;
  int64_t i = widen(static_cast<const uint16_t*>(from), to, count);
  Dispatch<kHalfTypes>(dtype, [&]<class T>() {
    for (; i < count; ++i) to[i] = static_cast<const T*>(from)[i];
  });
}

void FloatsToHalves(DType dtype, const float* from, void* to, int64_t count) {
  const auto narrow = dtype == DType::kFloat16 ? simd::NarrowToFloat16 : simd::NarrowToBFloat16;
  int64_t i = narrow(from, static_cast<uint16_t*>(to), count);
  Dispatch<kHalfTypes>(dtype, [&]<class T>() {
    for (; i < count; ++i) static_cast<T*>(to)[i] = T(from[i]);
  });
}

void CastInto(const Tensor& from, Tensor& to) {
  if (from.dtype() == to.dtype())
    return CopyElements(to.dtype(), from.bytes(), to.bytes(), to.size());
  Apply(Conversion(from.dtype(), to.dtype()), from, to);
}

Tensor CastTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const UnaryFunction conversion = Conversion(tensor.dtype(), dtype);
  Tensor result(dtype, tensor.shape());
  Apply(conversion, tensor, result);
  return result;
}

OpTable CastOps() {
  static constexpr OpDef kOps[] = {
      {"Cast", "(x: SrcT) -> (y: DstT)", "SrcT: type, DstT: type, Truncate = false", MakeCast},
  };
  return kOps;
}

}  // namespace tailrace
