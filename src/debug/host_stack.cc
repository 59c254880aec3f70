#include "debug/host_stack.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/file.h"
#include "base/mutex.h"

namespace tailrace::debug {
namespace {

// Much deeper calls go on in a thread of our own, which the host does not know.
constexpr int kDeepestHostCall = 16;
constexpr size_t kLargestSourceFile = 4 << 20;

struct ProviderSlot {
  Mutex mutex;
  std::function<void(Stack&)> provider;
};

ProviderSlot& Slot() {
  static ProviderSlot& slot = *new ProviderSlot;
  return slot;
}

}  // namespace

void SetStackProvider(std::function<void(Stack&)> provider) {
  const Lock lock(Slot().mutex);
  Slot().provider = std::move(provider);
}

Stack CaptureHostStack(const WatchedPlace& place) {
  std::function<void(Stack&)> provider;
  if (place.call_depth <= kDeepestHostCall) {
    const Lock lock(Slot().mutex);
    provider = Slot().provider;
  }
  Stack stack;
  if (provider) provider(stack);
  return stack;
}

std::vector<std::string> ReadSourceLines(const std::string& path, bool is_named_by_model) {
  struct stat status;
  if ((is_named_by_model && !path.ends_with(".py")) || stat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode)) {
    return {};
  }
  std::string text;
  try {
    text = ReadFile(path, kLargestSourceFile);
  } catch (const Error&) {
    return {};
  }
  std::vector<std::string> lines;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    std::string& line = lines.emplace_back(text, begin, end - begin);
    if (line.ends_with('\r')) line.pop_back();
    begin = end + 1;
  }
  return lines;
}

}  // namespace tailrace::debug
