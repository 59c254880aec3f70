// What a recorded tensor, or its summary, says about the values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "analysis/dumps/events.h"
#include "tensor/tensor.h"

namespace tailrace::dumps {

// From best to worst. CURT_HEALTH does not tell an Inf from a NaN.
enum class State : uint8_t { kUnknown, kFinite, kInf, kInfOrNan, kNan };
constexpr bool IsBad(State state) { return state > State::kFinite; }

// Each mode knows only some of this.
struct Health {
  using Count = std::optional<int64_t>;

  State state = State::kUnknown;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  Count rank, size;
  Count negative_inf, positive_inf, nan;
  Count negative, zero, positive;
  // Of the finite values.
  std::optional<double> least, most;
};

Health ReadHealth(Mode mode, const Bytes& tensor_proto);

// "float32[2,3]: 1 NaN, 5 positive".
std::string ToString(const Health& health);

// A TensorProto's elements, left where they lie whenever its form allows.
class StoredTensor {
 public:
  explicit StoredTensor(const Bytes& proto);

  // An output that the mode does not cover is stored as an empty proto.
  bool exists() const { return dtype() != DType::kInvalid; }
  DType dtype() const { return header_.dtype(); }
  const Shape& shape() const { return header_.shape(); }
  int64_t size() const { return size_; }

  // Empty unless the dtype is plain.
  const Bytes& elements() const { return elements_; }
  bool is_real() const { return (kRealTypes | DType::kBool).contains(dtype()); }
  // Real elements, from number `begin` on.
  void Widen(int64_t begin, std::span<double> values) const;

 private:
  Tensor header_;
  int64_t size_ = 0;
  Bytes elements_;
};

}  // namespace tailrace::dumps
