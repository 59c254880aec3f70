// `tailrace profile`.
#pragma once

#include <string>

namespace tailrace::cli {

struct ProfileFlags {
  std::string path;
  // Each may be empty.
  std::string other_path;
  std::string trace;
  std::string page;
  bool json = false;
};

void Profile(const ProfileFlags& flags);

}  // namespace tailrace::cli
