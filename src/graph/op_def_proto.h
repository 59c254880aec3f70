// The OpDef message.
#pragma once

#include "base/shared_bytes.h"
#include "op/schema.h"

namespace tailrace {

OpSchema DecodeOpDef(const SharedBytes& proto);

}  // namespace tailrace
