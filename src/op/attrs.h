// A node's attributes, as kernels read them. The stored form is in attr_value.h.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

class Attrs;
struct Attr;
struct AttrValue;

// Names a function, with values for the function's own attributes (null when there are none).
struct FunctionAttr {
  std::string name;
  std::shared_ptr<const Attrs> attrs;

  bool operator==(const FunctionAttr& other) const;
};

// By the time a kernel sees them, defaults are filled in, and kinds, allowed values and minimums
// are checked against the op's definition. A getter fails if its attribute is missing.
class Attrs {
 public:
  Attrs();
  Attrs(const Attrs&);
  Attrs(Attrs&&) noexcept;
  Attrs& operator=(const Attrs&);
  Attrs& operator=(Attrs&&) noexcept;
  ~Attrs();

  bool Has(std::string_view name) const { return Find(name) != nullptr; }

  int64_t Int(std::string_view name) const;
  float Float(std::string_view name) const;
  bool Bool(std::string_view name) const;
  DType Type(std::string_view name) const;
  const std::string& String(std::string_view name) const;
  const Shape& GetShape(std::string_view name) const;
  const Tensor& GetTensor(std::string_view name) const;
  const FunctionAttr& Function(std::string_view name) const;

  const std::vector<int64_t>& Ints(std::string_view name) const;
  const std::vector<float>& Floats(std::string_view name) const;
  const std::vector<DType>& Types(std::string_view name) const;
  const std::vector<std::string>& Strings(std::string_view name) const;
  const std::vector<Shape>& Shapes(std::string_view name) const;
  const std::vector<FunctionAttr>& Functions(std::string_view name) const;

  const AttrValue* Find(std::string_view name) const;
  Attrs& Set(std::string_view name, AttrValue value);
  void Erase(std::string_view name);
  void Clear();
  const std::vector<Attr>& entries() const { return entries_; }

  // Both ignore the order of the entries.
  bool operator==(const Attrs& other) const;
  uint64_t Hash() const;

 private:
  template <class T>
  const T& Get(std::string_view name) const;

  std::vector<Attr> entries_;
};

}  // namespace tailrace
