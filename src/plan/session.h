#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "graph/reach.h"
#include "op/environment.h"
#include "op/resource_table.h"

namespace tailrace {

struct SessionOptions {
  // 0 means the process's default.
  int threads = 0;
  // 0 means none.
  int64_t timeout_ms = 0;
};

struct RunOptions {
  // Overrides the session's, unless it is 0.
  int64_t timeout_ms = 0;
  // For work that happens once, such as restoring variables: the plan is neither optimised nor
  // kept.
  bool is_one_off = false;
  // It restores a model. Debuggers skip it, and so blame a bad weight only when a run uses it.
  bool is_loading = false;
  // Watches this run alone, beside the process's observers.
  Observer* observer = nullptr;
  // The values that the caller gave, if the model supplies others, such as defaults. Only the
  // caller's strings give a model access to files.
  std::optional<std::span<const Tensor>> callers_values = {};
};

// Runs parts of a graph, and holds its variables and tables. Many threads may run at once, and the
// graph may grow between runs.
class Session final : public RefCounted {
 public:
  explicit Session(Ref<Graph> graph, SessionOptions options = {});
  ~Session() override;

  // `values` has a tensor for each feed, and `results` a place for each fetch. Checks the request
  // and the feeds' dtypes, but not their shapes. A result may share its elements with a feed, a
  // constant or a variable: clone it before writing unless it is_exclusive().
  void Run(const Request& request, std::span<const Tensor> values, std::span<Tensor> results,
           const RunOptions& options = {});

  // A function of the graph's library, which takes the allocated tensors in `bound` as constants.
  // It lasts until the session is closed.
  const Callable& FindFunction(const std::string& name, std::vector<Tensor> bound);
  // Runs such a function with this session's state. It may move from the arguments.
  // `callers_values` is as in RunOptions.
  std::vector<Tensor> Call(const Callable& function, std::span<Tensor> arguments,
                           std::span<const Tensor> callers_values);

  // Cancels the runs in progress, waits for them, and frees the session's state. Later runs fail.
  void Close();

  Graph& graph() const { return *graph_; }
  ResourceTable& resources();

 private:
  struct State;

  Ref<Graph> graph_;
  std::unique_ptr<State> state_;
};

}  // namespace tailrace
