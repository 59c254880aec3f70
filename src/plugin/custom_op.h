// Ops and kernels that are registered while the program runs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "op/custom_op_def.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"

namespace tailrace::plugin {

struct CustomOp final : CustomOpDef {
  std::unique_ptr<Kernel> Make(const Attrs& values) const override;

  OpSchema schema;
  std::string doc;
  // The fields of its OpDef message that a schema lacks.
  std::string more_fields;
  void (*infer_shapes)(TF_ShapeInferenceContext*, TF_Status*) = nullptr;
};

struct KernelDef {
  bool operator==(const KernelDef&) const = default;

  std::string op;
  void* (*create)(TF_OpKernelConstruction*) = nullptr;
  void (*compute)(void*, TF_OpKernelContext*) = nullptr;
  void (*destroy)(void*) = nullptr;
  // Sorted.
  std::vector<std::pair<std::string, DType>> constraints;
  std::string label;
  int priority = 0;
};

// Collects what this thread registers during its life, so that all of it takes effect or none.
class Registration {
 public:
  Registration();
  ~Registration();
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  static Registration* Current();
  // Runs `add` on the current registration, which its failure spoils. With none, it commits at
  // once.
  static void Extend(FunctionRef<void(Registration&)> add);

  void Add(std::unique_ptr<CustomOp> op);
  void Add(KernelDef kernel);
  // Makes Commit fail.
  void Spoil(const Error& error);
  // From now on, an exact repeat is ignored.
  void AllowRepeats() { allows_repeats_ = true; }
  bool empty() const { return ops_.empty() && kernels_.empty() && !error_; }

  // The ops live for ever.
  std::vector<const CustomOp*> Commit();

 private:
  Registration* outer_;
  std::vector<std::unique_ptr<CustomOp>> ops_;
  std::vector<KernelDef> kernels_;
  std::optional<Error> error_;
  bool allows_repeats_ = false;
};

// The registered kernel that serves these attributes. Fails with NOT_FOUND.
KernelDef ChooseKernel(const std::string& op, const Attrs& attrs);

}  // namespace tailrace::plugin
