#include "analysis/dumps/health.h"

#include <cmath>
#include <cstring>
#include <vector>

#include "base/arithmetic.h"
#include "tensor/dispatch.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"

namespace tailrace::dumps {
namespace {

constexpr uint32_t kTensorContentField = 4;
constexpr int kLongestSummary = 11;
constexpr int kSummarisedDims = 6;

int64_t ToCount(double value) {
  TR_REQUIRE(std::abs(value) < 0x1p62, "a tensor's summary holds the count {}", value);
  return static_cast<int64_t>(value);
}

void SetBadCounts(Health& health, int64_t negative_inf, int64_t positive_inf, int64_t nan) {
  health.negative_inf = negative_inf;
  health.positive_inf = positive_inf;
  health.nan = nan;
  health.state = nan ? State::kNan : negative_inf || positive_inf ? State::kInf : State::kFinite;
}

// tfdbg::Mode lists each summary's fields.
void ReadSummary(Mode mode, const StoredTensor& summary, Health& health) {
  if (!summary.is_real() || summary.size() > kLongestSummary) return;
  double values[kLongestSummary] = {};
  summary.Widen(0, std::span(values, summary.size()));
  const auto at = [&](int i) { return ToCount(values[i]); };
  const auto read_header = [&](int first) {
    health.dtype = static_cast<DType>(at(first));
    health.rank = at(first + 1);
    health.size = at(first + 2);
  };
  if (mode == Mode::kCurtHealth && summary.size() == 2) {
    health.state = values[1] != 0 ? State::kInfOrNan : State::kFinite;
  } else if (mode == Mode::kConciseHealth && summary.size() == 5) {
    health.size = at(1);
    SetBadCounts(health, at(2), at(3), at(4));
  } else if (mode == Mode::kFullHealth && summary.size() == 11) {
    read_header(2);
    SetBadCounts(health, at(5), at(6), at(7));
    health.negative = at(8);
    health.zero = at(9);
    health.positive = at(10);
  } else if (mode == Mode::kShape && summary.size() == 10) {
    read_header(1);
    if (at(2) < 0 || at(2) > kSummarisedDims) return;
    Shape& shape = health.shape.emplace();
    for (int axis = 0; axis < at(2); ++axis) shape.Append(at(4 + axis));
  }
}

void Measure(const StoredTensor& tensor, Health& health) {
  health.dtype = tensor.dtype();
  health.shape = tensor.shape();
  health.rank = tensor.shape().rank();
  health.size = tensor.size();
  if (!kFloatTypes.contains(tensor.dtype())) return;

  const size_t element_size = SizeOf(tensor.dtype());
  int64_t negative_inf = 0, positive_inf = 0, nan = 0, negative = 0, positive = 0;
  double least = INFINITY, most = -INFINITY;
  std::vector<double> values;
  for (int64_t begin = 0; begin < tensor.size(); begin += values.size()) {
    values.resize(std::min<int64_t>(tensor.size() - begin, kStretchSize / sizeof(double)));
    tensor.Widen(begin, values);
    tensor.elements().Release(begin * element_size, values.size() * element_size);
    for (const double value : values) {
      if (!std::isfinite(value)) {
        ++(std::isnan(value) ? nan : value < 0 ? negative_inf : positive_inf);
        continue;
      }
      negative += value < 0;
      positive += value > 0;
      least = value < least ? value : least;
      most = value > most ? value : most;
    }
  }
  SetBadCounts(health, negative_inf, positive_inf, nan);
  health.negative = negative;
  health.positive = positive;
  health.zero = tensor.size() - negative_inf - positive_inf - nan - negative - positive;
  if (least > most) return;
  health.least = least;
  health.most = most;
}

}  // namespace

StoredTensor::StoredTensor(const Bytes& proto)
    : header_(DecodeTensorHeader(proto.view)), size_(header_.shape().num_elements()) {
  if (SizeOf(dtype()) == 0 || !IsPlain(dtype())) return;
  elements_ = proto.Part(wire::FindBytes(proto.view, kTensorContentField));
  if (elements_.view.size() == CheckedMul(size_, SizeOf(dtype()))) return;
  header_ = DecodeTensor(proto.view);
  elements_ = {{reinterpret_cast<const char*>(header_.bytes()), header_.byte_size()}};
}

void StoredTensor::Widen(int64_t begin, std::span<double> values) const {
  Dispatch<kRealTypes>(dtype() == DType::kBool ? DType::kUInt8 : dtype(), [&]<class T>() {
    const char* from = elements_.view.data() + begin * sizeof(T);
    for (double& value : values) {
      T element;
      std::memcpy(&element, from, sizeof(T));
      from += sizeof(T);
      value = static_cast<double>(static_cast<Wide<T>>(element));
    }
  });
}

Health ReadHealth(Mode mode, const Bytes& tensor_proto) {
  Health health;
  if (mode == Mode::kNoTensor) return health;
  const StoredTensor tensor(tensor_proto);
  if (!tensor.exists()) return health;
  if (mode == Mode::kFullTensor) {
    Measure(tensor, health);
  } else {
    ReadSummary(mode, tensor, health);
  }
  return health;
}

std::string ToString(const Health& health) {
  std::string kind = health.dtype ? ToString(*health.dtype) : "";
  if (health.shape) {
    kind += ToString(*health.shape);
  } else if (health.rank == 0) {
    kind += "[]";
  } else if (health.rank == 1 && health.size) {
    kind += Format("[{}]", *health.size);
  } else if (health.size) {
    kind +=
        Format("{}{} value{}", kind.empty() ? "" : ", ", *health.size, health.size == 1 ? "" : "s");
  }
  std::vector<std::string> facts;
  const auto add = [&](const Health::Count& count, const char* name) {
    if (count && *count != 0) facts.push_back(Format("{} {}", *count, name));
  };
  add(health.nan, "NaN");
  add(health.negative_inf, "-Inf");
  add(health.positive_inf, "+Inf");
  add(health.negative, "negative");
  add(health.zero, "zero");
  add(health.positive, "positive");
  if (health.least && health.most) {
    facts.push_back(Format("from {:.6g} to {:.6g}", *health.least, *health.most));
  }
  if (health.state == State::kInfOrNan) facts.emplace_back("Inf or NaN");
  if (facts.empty() && health.state == State::kFinite) facts.emplace_back("finite");
  if (facts.empty()) return kind.empty() ? "values not recorded" : kind;
  return kind.empty() ? Join(facts) : kind + ": " + Join(facts);
}

}  // namespace tailrace::dumps
