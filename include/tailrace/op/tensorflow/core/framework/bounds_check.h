#pragma once

#include <cstdint>

namespace tensorflow {

template <class Index, class Limit>
bool FastBoundsCheck(Index index, Limit limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

namespace internal {

// Reads the value once, so that what was checked is what is used.
template <class T>
T SubtleMustCopy(const T& value) {
  return *static_cast<const volatile T*>(&value);
}

}  // namespace internal
}  // namespace tensorflow
