// An op definition's parsed form, and the checks that it implies.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "op/attr_value.h"
#include "op/op_def.h"

namespace tailrace {

// An input or output. Exactly one of dtype, type_attr and type_list_attr is set.
struct ArgSchema {
  std::string name;
  DType dtype = DType::kInvalid;
  std::string type_attr;
  std::string type_list_attr;
  // Set for a list of one dtype: the attribute that holds its length.
  std::string number_attr;
  bool is_ref = false;

  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }
  // How many tensors it stands for.
  int64_t Length(const Attrs& attrs) const;
};

struct AttrSchema {
  std::string name;
  AttrKind kind = AttrKind::kNone;
  // Of kind kNone when there is no default.
  AttrValue default_value;
  // Empty when anything is allowed.
  DTypeSet allowed_types;
  std::vector<std::string> allowed_strings;
  // Of an int's value or a list's length.
  std::optional<int64_t> minimum;
};

// The longest input or output list.
inline constexpr int64_t kMaxListLength = 1 << 20;

struct OpSchema {
  std::string name;
  std::vector<ArgSchema> inputs;
  std::vector<ArgSchema> outputs;
  std::vector<AttrSchema> attrs;
  uint32_t flags = 0;
  // Null for a function's signature.
  const OpDef* def = nullptr;

  bool has(OpFlag flag) const { return (flags & flag) != 0; }
  const AttrSchema* FindAttr(std::string_view attr_name) const;

  // Sets the type and length attributes that the inputs imply, where they are not set.
  // `list_lengths` has one entry for each declared input; if it is empty, lengths come from the
  // attributes, or from the input count when only one list is open.
  void InferAttrs(std::span<const DType> input_types, std::span<const int> list_lengths,
                  Attrs& values) const;

  // Fills in defaults, and checks kinds, allowed values and minimums. Other attributes stay.
  void CompleteAttrs(Attrs& values) const;

  // These need complete attributes. A reference has its _ref dtype.
  std::vector<DType> InputTypes(const Attrs& values) const;
  std::vector<DType> OutputTypes(const Attrs& values) const;
  // Fails unless the count and dtypes fit. A reference may feed a plain input.
  void CheckInputTypes(const Attrs& values, std::span<const DType> actual) const;
};

// Parses the notation of OpDef::signature and OpDef::attrs.
OpSchema ParseSchema(const OpDef& def);

}  // namespace tailrace
