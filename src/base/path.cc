#include "base/path.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace tailrace {
namespace {

void AppendParts(std::string_view path, std::string& result) {
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(path.size(), part.size() + 1));
    if (!part.empty() && part != ".") result.append("/").append(part);
  }
}

}  // namespace

std::string WorkingFolder() {
  char folder[PATH_MAX];
  // The link also works for a folder that was deleted, or whose name is too long.
  return getcwd(folder, sizeof(folder)) ? folder : "/proc/self/cwd";
}

std::string AbsolutePath(std::string_view path, std::string_view here) {
  std::string result;
  if (!path.starts_with('/')) {
    AppendParts(here.empty() ? WorkingFolder() : std::string(here), result);
  }
  AppendParts(path, result);
  return result.empty() ? "/" : result;
}

std::string FolderOf(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

}  // namespace tailrace
