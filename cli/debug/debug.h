// `tailrace debug`.
#pragma once

#include <string>

namespace tailrace::cli {

struct DebugFlags {
  std::string root;
  // Each may be empty.
  std::string other_root;
  std::string page;
  bool json = false;
};

void Debug(const DebugFlags& flags);

}  // namespace tailrace::cli
