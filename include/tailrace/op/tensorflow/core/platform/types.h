#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "tailrace/op/implied_headers.h"
#include "tensorflow/core/platform/macros.h"
#include "tensorflow/core/platform/tstring.h"
#include "unsupported/Eigen/CXX11/Tensor"

namespace tensorflow {

using std::string;
using StringPiece = std::string_view;

using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;
using bfloat16 = Eigen::bfloat16;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

inline constexpr uint8 kuint8max = UINT8_MAX;
inline constexpr uint16 kuint16max = UINT16_MAX;
inline constexpr uint32 kuint32max = UINT32_MAX;
inline constexpr uint64 kuint64max = UINT64_MAX;
inline constexpr int32 kint32min = INT32_MIN;
inline constexpr int32 kint32max = INT32_MAX;
inline constexpr int64 kint64min = INT64_MIN;
inline constexpr int64 kint64max = INT64_MAX;

}  // namespace tensorflow
