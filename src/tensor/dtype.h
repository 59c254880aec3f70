// Element types, and sets of them.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/ref.h"
#include "tensor/half.h"
#include "tensor/object.h"
#include "tensor/tstring.h"

namespace tailrace {

// The values of TF_DataType.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  // Named by op definitions; no tensor holds them.
  kFloat8E5M2 = 24,
  kFloat8E4M3 = 25,
  kFloat8E4M3Fnuz = 26,
  kFloat8E4M3B11Fnuz = 27,
  kFloat8E5M2Fnuz = 28,
  kInt4 = 29,
  kUInt4 = 30,
};

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

// The element of a resource or variant tensor. It may be null.
using ObjectRef = Ref<Object>;

// "float32".
std::string ToString(DType dtype);
std::optional<DType> DTypeFromName(std::string_view name);

// Bytes in one element, or 0 when no tensor can have this dtype.
constexpr size_t SizeOf(DType dtype) {
  constexpr uint8_t kSizes[] = {0, 4, 8, 4, 1, 2, 1,  24, 8, 8, 1, 1,
                                1, 4, 2, 2, 2, 2, 16, 2,  8, 8, 4, 8};
  const auto code = static_cast<uint32_t>(dtype);
  return code < sizeof(kSizes) ? kSizes[code] : 0;
}

// A TF1 reference edge has its value's code plus this. Only graphs see such dtypes.
inline constexpr int kRefOffset = 100;
constexpr bool IsRef(DType dtype) { return static_cast<int>(dtype) > kRefOffset; }
constexpr DType WithoutRef(DType dtype) {
  return IsRef(dtype) ? static_cast<DType>(static_cast<int>(dtype) - kRefOffset) : dtype;
}
constexpr DType WithRef(DType dtype) {
  return static_cast<DType>(static_cast<int>(WithoutRef(dtype)) + kRefOffset);
}

struct DTypeSet {
  constexpr DTypeSet() = default;
  constexpr DTypeSet(DType dtype)
      : bits(static_cast<uint32_t>(dtype) < 64 ? uint64_t{1} << static_cast<int>(dtype) : 0) {}

  constexpr bool contains(DType dtype) const { return (bits & DTypeSet(dtype).bits) != 0; }
  constexpr bool empty() const { return bits == 0; }
  bool operator==(const DTypeSet&) const = default;

  uint64_t bits = 0;
};
constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) { return a.bits |= b.bits, a; }
constexpr DTypeSet operator|(DType a, DType b) { return DTypeSet(a) | DTypeSet(b); }
constexpr DTypeSet operator&(DTypeSet a, DTypeSet b) { return a.bits &= b.bits, a; }
constexpr DTypeSet operator-(DTypeSet a, DTypeSet b) { return a.bits &= ~b.bits, a; }
// "float32, int32".
std::string ToString(DTypeSet dtypes);

inline constexpr DTypeSet kHalfTypes = DType::kFloat16 | DType::kBFloat16;
inline constexpr DTypeSet kFloatTypes = kHalfTypes | DType::kFloat32 | DType::kFloat64;
inline constexpr DTypeSet kComplexTypes = DType::kComplex64 | DType::kComplex128;
inline constexpr DTypeSet kIndexTypes = DType::kInt32 | DType::kInt64;
inline constexpr DTypeSet kSignedTypes = kIndexTypes | DType::kInt8 | DType::kInt16;
inline constexpr DTypeSet kUnsignedTypes =
    DType::kUInt8 | DType::kUInt16 | DType::kUInt32 | DType::kUInt64;
inline constexpr DTypeSet kIntegerTypes = kSignedTypes | kUnsignedTypes;
inline constexpr DTypeSet kRealTypes = kFloatTypes | kIntegerTypes;
inline constexpr DTypeSet kNumberTypes = kRealTypes | kComplexTypes;
inline constexpr DTypeSet kQuantizedTypes =
    DType::kQInt8 | DType::kQUInt8 | DType::kQInt16 | DType::kQUInt16 | DType::kQInt32;
inline constexpr DTypeSet kObjectTypes = DType::kResource | DType::kVariant;

// Whether elements are plain bytes that memcpy may move.
constexpr bool IsPlain(DType dtype) { return !(kObjectTypes | DType::kString).contains(dtype); }

// Expands X(C++ type, DType enumerator) for each dtype that has a C++ type of its own.
#define TR_FOR_EACH_ELEMENT_TYPE(X) \
  X(float, kFloat32)                \
  X(double, kFloat64)               \
  X(Half, kFloat16)                 \
  X(BFloat16, kBFloat16)            \
  X(int8_t, kInt8)                  \
  X(int16_t, kInt16)                \
  X(int32_t, kInt32)                \
  X(int64_t, kInt64)                \
  X(uint8_t, kUInt8)                \
  X(uint16_t, kUInt16)              \
  X(uint32_t, kUInt32)              \
  X(uint64_t, kUInt64)              \
  X(Complex64, kComplex64)          \
  X(Complex128, kComplex128)        \
  X(bool, kBool)                    \
  X(TString, kString)

template <class T>
inline constexpr DType kDTypeOf = DType::kInvalid;
#define TR_DEFINE_DTYPE_OF(T, name) \
  template <>                       \
  inline constexpr DType kDTypeOf<T> = DType::name;
TR_FOR_EACH_ELEMENT_TYPE(TR_DEFINE_DTYPE_OF)
#undef TR_DEFINE_DTYPE_OF

}  // namespace tailrace
