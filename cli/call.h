// From flags to a loaded model and a call of it.
#pragma once

#include <vector>

#include "cli/commands.h"
#include "model/model.h"

namespace tailrace::cli {

LoadOptions LoadOptionsOf(const ModelFlags& flags);

class Call {
 public:
  // What to do about an input that the run needs and the flags do not give.
  enum class Missing { kRefuse, kInvent };

  // Reads and checks the inputs. The model must outlive the call.
  Call(const Model& model, const CallFlags& flags, Missing missing);

  // Null when tensors are named directly and the model has no default signature.
  const Signature* signature() const { return signature_; }
  const std::vector<TensorSpec>& inputs() const { return inputs_; }
  const std::vector<Tensor>& input_values() const { return values_; }
  const std::vector<TensorSpec>& outputs() const { return outputs_; }
  bool has_invented_inputs() const { return has_invented_inputs_; }

  // Gives a tensor for each output.
  std::vector<Tensor> Run() const;

 private:
  enum class Role { kInput, kOutput };

  TensorSpec Lookup(std::string_view name, Role role) const;
  void AddInput(const TensorSpec& input, Tensor value);
  std::vector<TensorSpec> MissingInputs() const;

  const Model& model_;
  const Signature* signature_ = nullptr;
  std::vector<TensorSpec> inputs_;
  // Those that the flags gave come first.
  std::vector<Tensor> values_;
  size_t given_count_ = 0;
  std::vector<TensorSpec> outputs_;
  std::vector<Endpoint> feeds_;
  std::vector<Endpoint> fetches_;
  bool has_invented_inputs_ = false;
};

}  // namespace tailrace::cli
