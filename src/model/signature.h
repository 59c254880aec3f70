// A model's named entry points.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace tailrace {

// One input or output. A sparse tensor "x" appears as "x.indices", "x.values" and "x.dense_shape",
// and any other composite tensor as "x.0", "x.1" and so on.
struct TensorSpec {
  std::string key;
  // "node:0".
  std::string tensor_name;
  DType dtype = DType::kInvalid;
  Shape shape = Shape::Unknown();
  // Its node is null if the graph lacks the tensor.
  Endpoint endpoint;
  // Allocated when the model gives a value for an input that the caller leaves out.
  Tensor default_value;

  // Fails with NOT_FOUND if the graph lacks the tensor.
  Endpoint GetEndpoint() const;
  // Whether a caller may leave this input out.
  bool is_optional() const {
    return default_value.is_allocated() ||
           (endpoint.node && endpoint.node->op == "PlaceholderWithDefault");
  }
};

struct Signature {
  static constexpr std::string_view kDefaultKey = "serving_default";

  std::string key;
  std::string method_name;
  // Both are sorted by key.
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;

  // By key, or else by tensor name. Null if there is none.
  const TensorSpec* FindInput(std::string_view name) const;
  const TensorSpec* FindOutput(std::string_view name) const;
  // These fail with INVALID_ARGUMENT, listing the keys.
  const TensorSpec& GetInput(std::string_view name) const;
  const TensorSpec& GetOutput(std::string_view name) const;
};

// Reads a SignatureDef, and finds its tensors in the graph.
Signature DecodeSignature(std::string_view key, std::string_view proto, const Graph& graph);

// For a graph that declares none: its placeholders, and the values that nothing else uses.
Signature GuessSignature(Graph& graph);

// Describes a tensor by what its node declares. The key is the tensor's name.
TensorSpec SpecOf(Endpoint endpoint);

// "'image' float32[?,8,8,1], 'scale' float32[]".
std::string DescribeSpecs(std::span<const TensorSpec> specs);

// Fails with INVALID_ARGUMENT, naming both sides, unless the value has the input's dtype and shape.
void CheckInput(const TensorSpec& input, const Tensor& value);

}  // namespace tailrace
