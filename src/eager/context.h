#pragma once

#include "base/ref.h"
#include "op/resource_table.h"

namespace tailrace {

// The state that eager ops share. Many threads may use one context at once.
class EagerContext final : public RefCounted {
 public:
  // 0 threads means the process's default.
  explicit EagerContext(int threads = 0) : threads_(threads) {}

  int threads() const { return threads_; }
  ResourceTable& resources() { return resources_; }

 private:
  int threads_;
  ResourceTable resources_;
};

}  // namespace tailrace
