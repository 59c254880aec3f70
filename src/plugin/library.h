// Loads libraries of custom ops.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "op/schema.h"

namespace tailrace {

struct OpLibrary {
  struct Op {
    const OpSchema* schema;
    std::string_view doc;
  };

  // With links resolved.
  std::string path;
  std::vector<Op> ops;
  // The OpList message.
  std::string op_list;
};

// Registers all of a library's ops and kernels, or fails and registers none. A library stays for
// ever, and every path to the same file gives the same object.
const OpLibrary& LoadOpLibrary(const std::string& path);

// Loads each of a colon-separated list.
void LoadOpLibraries(std::string_view paths);

// Loads TAILRACE_OP_LIBRARIES, unless that was tried. The first look-up of an op does it too, but
// can only warn of a failure.
void LoadOpLibrariesOfEnvironment();

}  // namespace tailrace
