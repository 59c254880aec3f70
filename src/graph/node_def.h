// The NodeDef message.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/shared_bytes.h"
#include "op/attr_value.h"

namespace tailrace {

// A node as stored. Its views point into the message.
struct NodeDef {
  std::string_view name;
  std::string_view op;
  std::string_view device;
  // "node", "node:1" or "^node"; inside a function, "argument" or "node:output:0".
  std::vector<std::string_view> inputs;
  Attrs attrs;
  // Fields that we do not interpret, as they were stored.
  std::string other_fields;
};

NodeDef DecodeNodeDef(const SharedBytes& proto);

struct TensorName {
  std::string_view node;
  int index = 0;
};

// Splits "node:1". Without a number, the index is 0.
TensorName ParseTensorName(std::string_view name);

}  // namespace tailrace
