#pragma once

#include <memory>
#include <string_view>

#include "base/mutex.h"
#include "base/ref.h"
#include "eager/light_ref_counted.h"
#include "graph/function_library.h"
#include "op/environment.h"
#include "op/resource_table.h"

namespace tailrace {

// The state that eager ops share. Many threads may use one context at once.
class EagerContext final : public LightRefCounted<EagerContext> {
 public:
  // 0 threads means the process's default.
  explicit EagerContext(int threads = 0) : threads_(threads) {}

  int threads() const { return threads_; }
  ResourceTable& resources() { return resources_; }

  // Functions that ops may name, or that may be called as ops.
  const std::shared_ptr<FunctionLibrary>& library() const { return library_; }
  // Fails with NOT_FOUND. Calls in progress finish with the old function.
  void RemoveFunction(std::string_view name);
  // Hold on to it for the length of a call.
  std::shared_ptr<FunctionSource> routines();

 private:
  const int threads_;
  ResourceTable resources_;
  const std::shared_ptr<FunctionLibrary> library_ = std::make_shared<FunctionLibrary>();
  Mutex mutex_;
  std::shared_ptr<FunctionSource> routines_;
};

}  // namespace tailrace
