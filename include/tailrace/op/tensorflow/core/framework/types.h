// Dtypes, and the C++ types of their elements.
#pragma once

#include <vector>

#include "tensorflow/core/framework/tensor_types.h"
#include "tensorflow/core/platform/logging.h"

#define TR_FOR_EACH_DTYPE(X)                     \
  X(float, DT_FLOAT, 1, "float")                 \
  X(double, DT_DOUBLE, 2, "double")              \
  X(int32, DT_INT32, 3, "int32")                 \
  X(uint8, DT_UINT8, 4, "uint8")                 \
  X(int16, DT_INT16, 5, "int16")                 \
  X(int8, DT_INT8, 6, "int8")                    \
  X(tstring, DT_STRING, 7, "string")             \
  X(complex64, DT_COMPLEX64, 8, "complex64")     \
  X(int64, DT_INT64, 9, "int64")                 \
  X(bool, DT_BOOL, 10, "bool")                   \
  X(bfloat16, DT_BFLOAT16, 14, "bfloat16")       \
  X(uint16, DT_UINT16, 17, "uint16")             \
  X(complex128, DT_COMPLEX128, 18, "complex128") \
  X(Eigen::half, DT_HALF, 19, "half")            \
  X(uint32, DT_UINT32, 22, "uint32")             \
  X(uint64, DT_UINT64, 23, "uint64")

namespace tensorflow {

#define TR_DEFINE_DTYPE(T, name, code, text) name = code,
enum DataType : int {
  DT_INVALID = 0,
  DT_RESOURCE = 20,
  DT_VARIANT = 21,
  TR_FOR_EACH_DTYPE(TR_DEFINE_DTYPE)
};
#undef TR_DEFINE_DTYPE

using DataTypeVector = std::vector<DataType>;

inline constexpr char DEVICE_CPU[] = "CPU";
inline constexpr char DEVICE_GPU[] = "GPU";
inline constexpr char DEVICE_DEFAULT[] = "DEFAULT";

template <class T>
struct DataTypeToEnum;
template <DataType kType>
struct EnumToDataType;

#define TR_DEFINE_TRAITS(T, name, code, text)      \
  template <>                                      \
  struct DataTypeToEnum<T> {                       \
    static constexpr DataType value = name;        \
    static constexpr DataType v() { return name; } \
  };                                               \
  template <>                                      \
  struct EnumToDataType<name> {                    \
    using Type = T;                                \
  };
TR_FOR_EACH_DTYPE(TR_DEFINE_TRAITS)
#undef TR_DEFINE_TRAITS

// Older sources have it for int64.
template <>
struct DataTypeToEnum<long long> : DataTypeToEnum<int64> {};

TR_OP_COLD inline std::string DataTypeString(DataType dtype) {
#define TR_DTYPE_NAME(T, name, code, text) dtype == name ? text:
  return TR_FOR_EACH_DTYPE(TR_DTYPE_NAME) "an unsupported dtype";
#undef TR_DTYPE_NAME
}

// 0 for strings, and for dtypes that have no C++ type here.
inline int DataTypeSize(DataType dtype) {
  static constexpr uint8 kSizes[] = {0, 4, 8, 4, 1, 2, 1,  0, 8, 8, 1, 0,
                                     0, 0, 2, 0, 0, 2, 16, 2, 0, 0, 4, 8};
  return static_cast<size_t>(dtype) < sizeof(kSizes) ? kSizes[dtype] : 0;
}

}  // namespace tensorflow
