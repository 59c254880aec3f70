#include "cli/call.h"

#include <algorithm>

#include "cli/values/number.h"
#include "cli/values/read_value.h"
#include "graph/node_def.h"

namespace tailrace::cli {
namespace {

const Signature* ChooseSignature(const Model& model, const CallFlags& flags) {
  const std::vector<Signature>& all = model.signatures();
  const bool has_default = all.size() == 1 || std::any_of(all.begin(), all.end(), [](auto& one) {
                             return one.key == Signature::kDefaultKey;
                           });
  if (flags.signature.empty() && !flags.fetches.empty() && !has_default) return nullptr;
  return &model.GetSignature(flags.signature);
}

// Unknown dimensions are 1. Integers are 0, which every table has a row for.
Tensor InventValue(const TensorSpec& input) {
  TR_REQUIRE(input.shape.has_rank(),
             "the model does not say what shape input {} has: give it with --input",
             Quote(input.key));
  Shape shape;
  for (int64_t dim : input.shape.dims()) shape.Append(dim < 0 ? 1 : dim);
  Tensor value = Tensor::Zeros(input.dtype, shape);
  if (!kFloatTypes.contains(input.dtype)) return value;
  // Steps of the golden ratio spread evenly over [0, 1).
  constexpr uint32_t kGoldenStep = 0x9e3779b9;
  for (int64_t i = 0; i < value.size(); ++i) {
    StoreNumber(static_cast<uint32_t>((i + 1) * kGoldenStep) * 0x1p-32, value, i);
  }
  return value;
}

}  // namespace

LoadOptions LoadOptionsOf(const ModelFlags& flags) {
  LoadOptions options{.session = {.threads = flags.threads}};
  if (!flags.tags.empty()) options.tags = flags.tags;
  return options;
}

Call::Call(const Model& model, const CallFlags& flags, Missing missing)
    : model_(model), signature_(ChooseSignature(model, flags)) {
  if (flags.fetches.empty()) outputs_ = signature_->outputs;
  for (const std::string& name : flags.fetches) {
    const auto has_name = [&](const TensorSpec& output) { return output.key == name; };
    if (std::any_of(outputs_.begin(), outputs_.end(), has_name)) continue;
    outputs_.push_back(Lookup(name, Role::kOutput));
    outputs_.back().key = name;
  }
  for (const TensorSpec& output : outputs_) fetches_.push_back(output.GetEndpoint());

  for (std::string_view flag : flags.inputs) {
    const size_t equals = flag.find('=');
    const TensorSpec input = Lookup(flag.substr(0, equals), Role::kInput);
    AddInput(input, ReadValue(std::string(flag.substr(equals + 1)), input, flags.pixel_range));
  }
  given_count_ = values_.size();
  std::vector<TensorSpec> refused;
  for (const TensorSpec& input : MissingInputs()) {
    if (input.default_value.is_allocated()) {
      AddInput(input, input.default_value);
    } else if (missing == Missing::kInvent) {
      AddInput(input, InventValue(input));
      has_invented_inputs_ = true;
    } else {
      refused.push_back(input);
    }
  }
  TR_REQUIRE(refused.empty(), "missing {} {}: give {} with --input KEY=VALUE",
             refused.size() == 1 ? "input" : "inputs", DescribeSpecs(refused),
             refused.size() == 1 ? "it" : "each");
}

std::vector<Tensor> Call::Run() const {
  std::vector<Tensor> results(fetches_.size());
  model_.session()->Run({.feeds = feeds_, .fetches = fetches_}, values_, results,
                        {.callers_values = std::span(values_).first(given_count_)});
  return results;
}

TensorSpec Call::Lookup(std::string_view name, Role role) const {
  const bool is_input = role == Role::kInput;
  const Graph& graph = model_.graph();
  if (signature_) {
    const TensorSpec* spec = is_input ? signature_->FindInput(name) : signature_->FindOutput(name);
    if (spec) return *spec;
    // This fails, and lists the keys.
    if (!graph.Find(ParseTensorName(name).node)) {
      return is_input ? signature_->GetInput(name) : signature_->GetOutput(name);
    }
  }
  return SpecOf(graph.GetTensor(name));
}

void Call::AddInput(const TensorSpec& input, Tensor value) {
  TR_REQUIRE(std::find(feeds_.begin(), feeds_.end(), input.GetEndpoint()) == feeds_.end(),
             "input {} is given twice", Quote(input.key));
  CheckInput(input, value);
  inputs_.push_back(input);
  feeds_.push_back(input.endpoint);
  values_.push_back(std::move(value));
}

std::vector<TensorSpec> Call::MissingInputs() const {
  Graph& graph = model_.graph();
  // A signature's input need not be a placeholder, and the search must stop at it all the same.
  std::vector<TensorSpec> candidates;
  std::vector<Endpoint> stops = feeds_;
  for (const TensorSpec& input : signature_ ? signature_->inputs : std::vector<TensorSpec>()) {
    const bool has_own_default = input.is_optional() && !input.default_value.is_allocated();
    if (has_own_default || std::count(stops.begin(), stops.end(), input.GetEndpoint())) continue;
    candidates.push_back(input);
    stops.push_back(input.endpoint);
  }

  std::vector<TensorSpec> missing;
  std::vector<Endpoint> used = fetches_;
  for (const Node* node : ReachedNodes(graph, {.feeds = stops, .fetches = fetches_})) {
    used.insert(used.end(), node->inputs.begin(), node->inputs.end());
    for (Node* control : node->control_inputs) used.push_back({control});
    if (node->op == "Placeholder" || node->op == "PlaceholderV2") {
      missing.push_back(SpecOf({graph.node(node->id)}));
    }
  }
  std::erase_if(candidates, [&](const TensorSpec& input) {
    return std::find(used.begin(), used.end(), input.endpoint) == used.end();
  });
  missing.insert(missing.begin(), candidates.begin(), candidates.end());
  return missing;
}

}  // namespace tailrace::cli
