// Changes a protobuf message without knowing its type, and keeps its lengths right.
#pragma once

#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "fuzz/mutators/random.h"

namespace tailrace::fuzz {

// libFuzzer's own mutations.
std::string MutateBytes(std::string_view bytes);

// Changes, drops or repeats one field, at any depth. Fails if the message is malformed.
std::string MutateMessage(std::string_view message, Random& random);

// Replaces one occurrence of a string or message field. Fails if there is none.
std::string MutateField(std::string_view message, uint32_t field, Random& random,
                        FunctionRef<std::string(std::string_view)> change);

}  // namespace tailrace::fuzz
