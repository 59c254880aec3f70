// The AttrValue message.
#pragma once

#include <string>

#include "base/shared_bytes.h"
#include "op/attr_value.h"

namespace tailrace {

AttrValue DecodeAttrValue(const SharedBytes& proto);
std::string EncodeAttrValue(const AttrValue& value);

// Appends the entries of a map<string, AttrValue> field to a message.
void AppendAttrMap(const Attrs& attrs, uint32_t field, std::string& message);

}  // namespace tailrace
