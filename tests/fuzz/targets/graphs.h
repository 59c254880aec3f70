// What the graph targets and their mutators agree on.
#pragma once

#include <string>
#include <string_view>

#include "op/schema.h"

namespace tailrace::fuzz {

// A placeholder is fed the tensor in this attribute, so that one GraphDef is a whole test.
inline constexpr std::string_view kFedAttr = "_fed";

// An input that starts with a comment is a GraphDef in the text format.
std::string BinaryGraph(std::string_view input);

// Whether the op touches files, prints or ends the process.
bool LeavesTheProcess(const OpSchema& op);

}  // namespace tailrace::fuzz
