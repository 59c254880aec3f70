// TensorFlow's grammar for the inputs, outputs and attributes of a custom op.
#pragma once

#include <string>
#include <vector>

#include "op/schema.h"

namespace tailrace::plugin {

struct OpSpec {
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> attrs;
};

// Fails with INVALID_ARGUMENT, quoting the part that is wrong.
OpSchema ParseOpSpec(const OpSpec& spec);

}  // namespace tailrace::plugin
