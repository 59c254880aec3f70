// The OpDef message.
#pragma once

#include "base/shared_bytes.h"
#include "op/schema.h"

namespace tailrace {

OpSchema DecodeOpDef(const SharedBytes& proto);
std::string EncodeOpDef(const OpSchema& schema);

}  // namespace tailrace
