// Where the program is in its own code, and that code's text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "op/watched_graph.h"

namespace tailrace::debug {

// Set by a language binding.
void SetStackProvider(std::function<void(Stack&)> provider);

// Empty without a provider. Never call it while holding a lock: the provider may wait for its own.
Stack CaptureHostStack(const WatchedPlace& place);

// Empty if there is no such file, as for a notebook's cell. A model's stack could name any file,
// so from it only Python source is read.
std::vector<std::string> ReadSourceLines(const std::string& path, bool is_named_by_model);

}  // namespace tailrace::debug
