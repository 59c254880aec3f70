#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/random/philox.h"

namespace tailrace {

// Fisher and Yates's shuffle. Drawing a batch of places first lets their cache misses overlap.
template <class T>
void ShuffleInPlace(T* items, int64_t count, const Philox& stream) {
  constexpr int64_t kBatch = 64;
  for (int64_t first = 0; first + 1 < count; first += kBatch) {
    const int64_t size = std::min(kBatch, count - 1 - first);
    uint32_t places[kBatch];
    Philox::Block words = {};
    for (int64_t i = 0; i < size; ++i) {
      if (i % 4 == 0) words = stream.BlockAt((first + i) / 4);
      places[i] = first + i + words[i % 4] % static_cast<uint32_t>(count - first - i);
      __builtin_prefetch(items + places[i]);
    }
    for (int64_t i = 0; i < size; ++i) {
      if (places[i] != first + i) std::swap(items[first + i], items[places[i]]);
    }
  }
}

}  // namespace tailrace
