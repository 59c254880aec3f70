// From a run-time dtype to a C++ type.
#pragma once

#include <type_traits>

#include "tensor/dtype.h"

namespace tailrace {

template <class T>
inline constexpr bool kIsHalf = kHalfTypes.contains(kDTypeOf<T>);
template <class T>
inline constexpr bool kIsFloat = kFloatTypes.contains(kDTypeOf<T>);
template <class T>
inline constexpr bool kIsComplex = kComplexTypes.contains(kDTypeOf<T>);
template <class T>
inline constexpr bool kIsInteger = kIntegerTypes.contains(kDTypeOf<T>);

// The type that arithmetic on T is done in.
template <class T>
using Wide = std::conditional_t<kIsHalf<T>, float, T>;

// NOT_FOUND, which is TensorFlow's code for a missing kernel.
[[noreturn]] void FailUnsupportedDType(DType dtype, DTypeSet supported);

// Calls visit.operator()<T>() for the dtype's C++ type, and returns its result. Only the types in
// kTypes are instantiated:  Dispatch<kFloatTypes>(dtype, [&]<class T>() { ... });
template <DTypeSet kTypes, class Visitor>
decltype(auto) Dispatch(DType dtype, Visitor&& visit) {
  switch (dtype) {
#define TR_DISPATCH_CASE(T, name)                                                      \
  case DType::name:                                                                    \
    if constexpr (kTypes.contains(DType::name)) return visit.template operator()<T>(); \
    break;
    TR_FOR_EACH_ELEMENT_TYPE(TR_DISPATCH_CASE)
#undef TR_DISPATCH_CASE
    default:
      break;
  }
  FailUnsupportedDType(dtype, kTypes);
}

// For ops that only move elements: T is some type of the right size, TString or ObjectRef.
template <class Visitor>
decltype(auto) DispatchBySize(DType dtype, Visitor&& visit) {
  if (dtype == DType::kString) return visit.template operator()<TString>();
  if (kObjectTypes.contains(dtype)) return visit.template operator()<ObjectRef>();
  switch (SizeOf(dtype)) {
    case 1:
      return visit.template operator()<uint8_t>();
    case 2:
      return visit.template operator()<uint16_t>();
    case 4:
      return visit.template operator()<uint32_t>();
    case 8:
      return visit.template operator()<uint64_t>();
    case 16:
      return visit.template operator()<Complex128>();
    default:
      FailUnsupportedDType(dtype, kNumberTypes | DType::kBool | DType::kString);
  }
}

}  // namespace tailrace
