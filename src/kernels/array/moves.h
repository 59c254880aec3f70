// Copies of one short run of elements, specialised by its length so that loops can inline them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tensor/tensor.h"

namespace tailrace {

template <int kBytes>
struct ExactMove {
  void operator()(const std::byte* from, std::byte* to) const { std::memcpy(to, from, kBytes); }
};

// Between kBytes and twice as many, as two copies that overlap.
template <int kBytes>
struct OverlappingMove {
  void operator()(const std::byte* from, std::byte* to) const {
    std::memcpy(to, from, kBytes);
    std::memcpy(to + bytes - kBytes, from + bytes - kBytes, kBytes);
  }
  int64_t bytes;
};

struct GeneralMove {
  void operator()(const std::byte* from, std::byte* to) const {
    CopyElements(dtype, from, to, count);
  }
  DType dtype;
  int64_t count;
};

// Calls visit(move), where move(from, to) copies `bytes` bytes' worth of elements.
template <class Visitor>
void DispatchMove(DType dtype, int64_t bytes, const Visitor& visit) {
  if (!IsPlain(dtype) || bytes > 64 || bytes == 0) {
    return visit(GeneralMove{dtype, bytes / static_cast<int64_t>(SizeOf(dtype))});
  }
  if (bytes == 4) return visit(ExactMove<4>());
  if (bytes == 8) return visit(ExactMove<8>());
  if (bytes == 1) return visit(ExactMove<1>());
  if (bytes == 2) return visit(ExactMove<2>());
  if (bytes == 16) return visit(ExactMove<16>());
  if (bytes > 32) return visit(OverlappingMove<32>{bytes});
  if (bytes > 16) return visit(OverlappingMove<16>{bytes});
  if (bytes > 8) return visit(OverlappingMove<8>{bytes});
  if (bytes > 4) return visit(OverlappingMove<4>{bytes});
  visit(OverlappingMove<2>{bytes});
}

// Roughly what copying that many adjacent bytes costs, for ParallelFor.
inline double MoveCycles(DType dtype, int64_t bytes) {
  return static_cast<double>(bytes) * (IsPlain(dtype) ? 1.0 / 16 : 1.0);
}

}  // namespace tailrace
