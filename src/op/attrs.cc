#include "op/attrs.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "op/attr_value.h"

namespace tailrace {

bool FunctionAttr::operator==(const FunctionAttr& other) const {
  const Attrs none;
  return name == other.name && (attrs ? *attrs : none) == (other.attrs ? *other.attrs : none);
}

Attrs::Attrs() = default;
Attrs::Attrs(const Attrs&) = default;
Attrs::Attrs(Attrs&&) noexcept = default;
Attrs& Attrs::operator=(const Attrs&) = default;
Attrs& Attrs::operator=(Attrs&&) noexcept = default;
Attrs::~Attrs() = default;

const AttrValue* Attrs::Find(std::string_view name) const {
  for (const Attr& entry : entries_) {
    if (entry.name == name) return &entry.value;
  }
  return nullptr;
}

Attrs& Attrs::Set(std::string_view name, AttrValue value) {
  if (const AttrValue* existing = Find(name)) {
    const_cast<AttrValue&>(*existing) = std::move(value);
  } else {
    // Each is found by a linear search.
    constexpr size_t kMostAttrs = 4096;
    TR_REQUIRE(entries_.size() < kMostAttrs, "there are over {} attributes", kMostAttrs);
    entries_.push_back({std::string(name), std::move(value)});
  }
  return *this;
}

void Attrs::Erase(std::string_view name) {
  std::erase_if(entries_, [&](const Attr& entry) { return entry.name == name; });
}

void Attrs::Clear() { entries_.clear(); }

bool Attrs::operator==(const Attrs& other) const {
  return entries_.size() == other.entries_.size() &&
         std::all_of(entries_.begin(), entries_.end(), [&](const Attr& entry) {
           const AttrValue* theirs = other.Find(entry.name);
           return theirs && *theirs == entry.value;
         });
}

uint64_t Attrs::Hash() const {
  uint64_t hash = 0;
  for (const Attr& entry : entries_) {
    hash += HashCombine(std::hash<std::string>()(entry.name), entry.value.Hash());
  }
  return hash;
}

template <class T>
const T& Attrs::Get(std::string_view name) const {
  const AttrValue* value = Find(name);
  TR_REQUIRE(value, "the attribute '{}' is missing", name);
  const T* typed = value->get_if<T>();
  TR_REQUIRE(typed, "the attribute '{}' has the unexpected type {}", name, value->kind());
  return *typed;
}

int64_t Attrs::Int(std::string_view name) const { return Get<int64_t>(name); }
float Attrs::Float(std::string_view name) const { return Get<float>(name); }
bool Attrs::Bool(std::string_view name) const { return Get<bool>(name); }
DType Attrs::Type(std::string_view name) const { return Get<DType>(name); }
const std::string& Attrs::String(std::string_view name) const { return Get<std::string>(name); }
const Shape& Attrs::GetShape(std::string_view name) const { return Get<Shape>(name); }
const Tensor& Attrs::GetTensor(std::string_view name) const { return Get<TensorAttr>(name).get(); }
const FunctionAttr& Attrs::Function(std::string_view name) const { return Get<FunctionAttr>(name); }
const std::vector<int64_t>& Attrs::Ints(std::string_view name) const {
  return Get<std::vector<int64_t>>(name);
}
const std::vector<float>& Attrs::Floats(std::string_view name) const {
  return Get<std::vector<float>>(name);
}
const std::vector<DType>& Attrs::Types(std::string_view name) const {
  return Get<std::vector<DType>>(name);
}
const std::vector<std::string>& Attrs::Strings(std::string_view name) const {
  return Get<std::vector<std::string>>(name);
}
const std::vector<Shape>& Attrs::Shapes(std::string_view name) const {
  return Get<std::vector<Shape>>(name);
}
const std::vector<FunctionAttr>& Attrs::Functions(std::string_view name) const {
  return Get<std::vector<FunctionAttr>>(name);
}

}  // namespace tailrace
