#include "op/attr_value.h"

#include <atomic>
#include <bit>
#include <iterator>

#include "base/arithmetic.h"
#include "base/mutex.h"
#include "tensor/tensor_proto.h"

namespace tailrace {
namespace {

template <class T>
inline constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> = true;

uint64_t HashOf(int64_t value) { return value; }
uint64_t HashOf(float value) { return std::bit_cast<uint32_t>(value); }
uint64_t HashOf(bool value) { return value; }
uint64_t HashOf(DType value) { return static_cast<uint64_t>(value); }
uint64_t HashOf(const std::string& value) { return std::hash<std::string>()(value); }
uint64_t HashOf(const FunctionAttr& value) { return HashOf(value.name); }
uint64_t HashOf(const AttrPlaceholder& value) { return HashOf(value.name); }
uint64_t HashOf(std::monostate) { return 0; }
uint64_t HashOf(EmptyList) { return 0; }
uint64_t HashOf(const Shape& value) {
  uint64_t hash = value.rank();
  for (int64_t dim : value.dims()) hash = HashCombine(hash, dim);
  return hash;
}
uint64_t HashOf(const TensorAttr& value) { return HashOf(value.header().shape()); }
template <class T>
uint64_t HashOf(const std::vector<T>& values) {
  uint64_t hash = 0;
  for (const auto& value : values) hash = HashCombine(hash + 1, HashOf(value));
  return hash;
}

template <class T>
bool Same(const T& a, const T& b) {
  return a == b;
}
bool Same(float a, float b) { return HashOf(a) == HashOf(b); }
bool Same(const std::vector<float>& a, const std::vector<float>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](float x, float y) { return Same(x, y); });
}

template <class T>
std::string TextOf(const T& value) {
  return Format("{}", value);
}
std::string TextOf(const std::string& value) { return Quote(value); }
std::string TextOf(const TensorAttr& value) { return ToString(value.header()); }
std::string TextOf(const FunctionAttr& value) { return EscapeForTerminal(value.name); }
std::string TextOf(const AttrPlaceholder& value) { return "$" + EscapeForTerminal(value.name); }
std::string TextOf(std::monostate) { return "nothing"; }
std::string TextOf(EmptyList) { return "[]"; }
template <class T>
std::string TextOf(const std::vector<T>& values) {
  std::string text;
  for (const auto& value : values) text += (text.empty() ? "" : ", ") + TextOf(value);
  return "[" + text + "]";
}

}  // namespace

struct TensorAttr::State {
  Tensor header;
  SharedBytes proto;
  Mutex mutex;
  std::atomic<bool> decoded{false};
  Tensor tensor;
};

TensorAttr::TensorAttr(Tensor tensor) : state_(std::make_shared<State>()) {
  state_->header = Tensor::Unallocated(tensor.dtype(), tensor.shape());
  state_->tensor = std::move(tensor);
  state_->decoded = true;
}

TensorAttr::TensorAttr(SharedBytes proto) : state_(std::make_shared<State>()) {
  state_->header = DecodeTensorHeader(proto.view());
  state_->proto = std::move(proto);
}

const Tensor& TensorAttr::header() const { return state_->header; }

const Tensor& TensorAttr::get() const {
  if (!state_->decoded.load(std::memory_order_acquire)) {
    const Lock lock(state_->mutex);
    if (!state_->decoded) state_->tensor = DecodeTensor(state_->proto);
    state_->decoded = true;
  }
  return state_->tensor;
}

std::string TensorAttr::Encode() const {
  return state_->proto.size() > 0 ? std::string(state_->proto.view()) : EncodeTensor(get());
}

bool TensorAttr::operator==(const TensorAttr& other) const {
  return state_ == other.state_ || Identical(get(), other.get());
}

std::string_view ToString(AttrKind kind) {
  constexpr std::string_view kNames[] = {
      "nothing",      "int",        "float",      "bool",         "type",
      "string",       "shape",      "tensor",     "func",         "list(int)",
      "list(float)",  "list(bool)", "list(type)", "list(string)", "list(shape)",
      "list(tensor)", "list(func)", "list",       "placeholder"};
  static_assert(std::size(kNames) == std::variant_size_v<AttrValue::Variant>);
  return kNames[static_cast<int>(kind)];
}

AttrValue::AttrValue() = default;
AttrValue::AttrValue(const AttrValue&) = default;
AttrValue::AttrValue(AttrValue&&) noexcept = default;
AttrValue& AttrValue::operator=(const AttrValue&) = default;
AttrValue& AttrValue::operator=(AttrValue&&) noexcept = default;
AttrValue::~AttrValue() = default;

AttrValue::AttrValue(int64_t value) : variant(value) {}
AttrValue::AttrValue(int value) : variant(int64_t{value}) {}
AttrValue::AttrValue(float value) : variant(value) {}
AttrValue::AttrValue(bool value) : variant(value) {}
AttrValue::AttrValue(DType value) : variant(value) {}
AttrValue::AttrValue(std::string value) : variant(std::move(value)) {}
AttrValue::AttrValue(const char* value) : variant(std::string(value)) {}
AttrValue::AttrValue(Shape value) : variant(std::move(value)) {}
AttrValue::AttrValue(Tensor value) : variant(TensorAttr(std::move(value))) {}
AttrValue::AttrValue(TensorAttr value) : variant(std::move(value)) {}
AttrValue::AttrValue(FunctionAttr value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<int64_t> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<float> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<bool> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<DType> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<std::string> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<Shape> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<TensorAttr> value) : variant(std::move(value)) {}
AttrValue::AttrValue(std::vector<FunctionAttr> value) : variant(std::move(value)) {}
AttrValue::AttrValue(EmptyList value) : variant(value) {}
AttrValue::AttrValue(AttrPlaceholder value) : variant(std::move(value)) {}

AttrValue AttrValue::EmptyListOf(AttrKind kind) {
  switch (kind) {
    case AttrKind::kInts:
      return std::vector<int64_t>();
    case AttrKind::kFloats:
      return std::vector<float>();
    case AttrKind::kBools:
      return std::vector<bool>();
    case AttrKind::kTypes:
      return std::vector<DType>();
    case AttrKind::kStrings:
      return std::vector<std::string>();
    case AttrKind::kShapes:
      return std::vector<Shape>();
    case AttrKind::kTensors:
      return std::vector<TensorAttr>();
    case AttrKind::kFunctions:
      return std::vector<FunctionAttr>();
    default:
      return EmptyList();
  }
}

int64_t AttrValue::list_size() const {
  return std::visit(
      []<class T>(const T& value) -> int64_t {
        if constexpr (kIsVector<T>) return value.size();
        return std::is_same_v<T, EmptyList> ? 0 : -1;
      },
      variant);
}

bool AttrValue::operator==(const AttrValue& other) const {
  if (kind() != other.kind()) return list_size() == 0 && other.list_size() == 0;
  return std::visit([&]<class T>(const T& value) { return Same(value, *other.get_if<T>()); },
                    variant);
}

uint64_t AttrValue::Hash() const {
  return std::visit([](const auto& value) { return HashOf(value); }, variant);
}

std::string ToString(const AttrValue& value) {
  return std::visit([](const auto& held) { return TextOf(held); }, value.variant);
}

}  // namespace tailrace
