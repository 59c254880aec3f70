// The value of one attribute.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "base/shared_bytes.h"
#include "op/attrs.h"

namespace tailrace {

// A tensor that is decoded on first use, so that constants nobody reaches cost nothing.
class TensorAttr {
 public:
  explicit TensorAttr(Tensor tensor);
  explicit TensorAttr(SharedBytes proto);

  // The dtype and shape; its elements may be absent.
  const Tensor& header() const;
  const Tensor& get() const;
  std::string Encode() const;

  bool operator==(const TensorAttr& other) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// The wire format does not say what kind of list an empty one is.
struct EmptyList {
  bool operator==(const EmptyList&) const = default;
};

// In a function's body: stands for the function's attribute of this name.
struct AttrPlaceholder {
  std::string name;
  bool operator==(const AttrPlaceholder&) const = default;
};

// In the order of AttrValue's alternatives.
enum class AttrKind {
  kNone,
  kInt,
  kFloat,
  kBool,
  kType,
  kString,
  kShape,
  kTensor,
  kFunction,
  kInts,
  kFloats,
  kBools,
  kTypes,
  kStrings,
  kShapes,
  kTensors,
  kFunctions,
  kEmptyList,
  kPlaceholder,
};

// TensorFlow's spelling, such as "list(int)".
std::string_view ToString(AttrKind kind);
constexpr bool IsList(AttrKind kind) {
  return kind >= AttrKind::kInts && kind <= AttrKind::kEmptyList;
}

struct AttrValue {
  using Variant =
      std::variant<std::monostate, int64_t, float, bool, DType, std::string, Shape, TensorAttr,
                   FunctionAttr, std::vector<int64_t>, std::vector<float>, std::vector<bool>,
                   std::vector<DType>, std::vector<std::string>, std::vector<Shape>,
                   std::vector<TensorAttr>, std::vector<FunctionAttr>, EmptyList, AttrPlaceholder>;

  // Out of line, as a variant of this size is slow to compile.
  AttrValue();
  AttrValue(const AttrValue&);
  AttrValue(AttrValue&&) noexcept;
  AttrValue& operator=(const AttrValue&);
  AttrValue& operator=(AttrValue&&) noexcept;
  ~AttrValue();

  AttrValue(int64_t value);
  AttrValue(int value);
  AttrValue(float value);
  AttrValue(bool value);
  AttrValue(DType value);
  AttrValue(std::string value);
  AttrValue(const char* value);
  AttrValue(Shape value);
  AttrValue(Tensor value);
  AttrValue(TensorAttr value);
  AttrValue(FunctionAttr value);
  AttrValue(std::vector<int64_t> value);
  AttrValue(std::vector<float> value);
  AttrValue(std::vector<bool> value);
  AttrValue(std::vector<DType> value);
  AttrValue(std::vector<std::string> value);
  AttrValue(std::vector<Shape> value);
  AttrValue(std::vector<TensorAttr> value);
  AttrValue(std::vector<FunctionAttr> value);
  AttrValue(EmptyList value);
  AttrValue(AttrPlaceholder value);

  // An empty list of a list kind.
  static AttrValue EmptyListOf(AttrKind kind);

  AttrKind kind() const { return static_cast<AttrKind>(variant.index()); }
  // -1 unless it is a list.
  int64_t list_size() const;
  // Null unless it holds a T.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&variant);
  }

  // Floats compare by their bits, and all empty lists are equal.
  bool operator==(const AttrValue& other) const;
  uint64_t Hash() const;

  Variant variant;
};

std::string ToString(const AttrValue& value);

struct Attr {
  std::string name;
  AttrValue value;
};

}  // namespace tailrace
