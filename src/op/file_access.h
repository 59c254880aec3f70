// Which files the ops of a loaded model may touch. SECURITY.md states the rules.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace tailrace {

class RunContext;

// Lifts the limits for the whole process, or restores them. It overrides
// TAILRACE_ALLOW_FILE_ACCESS.
void SetAllowFileAccess(bool allow);

// The planner gives this attribute to every op that touches files, whatever the graph said.
inline constexpr std::string_view kAddedByCallerAttr = "_added_by_caller";

enum class FileUse { kRead, kWrite };

// What one run may touch. Only one thread uses it at a time.
class FileAccess {
 public:
  // `model_folder` is absolute. Each string in `fed` counts as a path. Both must outlive this.
  FileAccess(const std::string& model_folder, std::span<const Tensor> fed)
      : model_folder_(model_folder), fed_(fed) {}

  const std::string& model_folder() const { return model_folder_; }
  bool Allows(FileUse use, std::string_view path) const;
  // Also allows the names that TensorFlow's savers make from a fed prefix.
  bool AllowsCheckpoint(FileUse use, std::string_view prefix) const;

 private:
  bool IsFed(std::string_view path) const;

  const std::string& model_folder_;
  std::span<const Tensor> fed_;
  // Sorted. Made when an op first asks, so that other runs pay nothing.
  mutable std::unique_ptr<std::vector<std::string>> fed_paths_;
};

// A kernel calls one of these before it touches a path. They fail with PERMISSION_DENIED.
void RequireFileAccess(const RunContext& c, FileUse use, std::string_view path);
void RequireCheckpointAccess(const RunContext& c, FileUse use, std::string_view prefix);
bool HasCheckpointAccess(const RunContext& c, FileUse use, std::string_view prefix);

}  // namespace tailrace
