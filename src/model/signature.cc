#include "model/signature.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "graph/node_def.h"
#include "graph/reach.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

const TensorSpec* FindSpec(std::span<const TensorSpec> specs, std::string_view name) {
  for (const TensorSpec& spec : specs) {
    if (spec.key == name) return &spec;
  }
  const TensorName wanted = ParseTensorName(name);
  for (const TensorSpec& spec : specs) {
    const TensorName actual = ParseTensorName(spec.tensor_name);
    if (actual.node == wanted.node && actual.index == wanted.index) return &spec;
  }
  return nullptr;
}

void SortByKey(std::vector<TensorSpec>& specs) {
  std::sort(specs.begin(), specs.end(),
            [](const TensorSpec& a, const TensorSpec& b) { return a.key < b.key; });
}

// A signature with a stale tensor spoils only the calls that use it.
void Resolve(TensorSpec& spec, const Graph& graph) {
  const TensorName name = ParseTensorName(spec.tensor_name);
  Node* node = graph.Find(name.node);
  if (!node || (node->schema && !InRange(name.index, node->output_types.size()))) return;
  spec.endpoint = {node, name.index};
  if (spec.dtype == DType::kInvalid) spec.dtype = WithoutRef(spec.endpoint.dtype());
}

void AddSparseSpecs(const TensorSpec& whole, std::string_view coo, std::vector<TensorSpec>& specs) {
  const int64_t rank = whole.shape.rank();
  const auto add = [&](std::string_view part, uint32_t field, DType dtype, const Shape& shape) {
    specs.push_back(
        {Format("{}.{}", whole.key, part), std::string(wire::FindBytes(coo, field)), dtype, shape});
  };
  add("values", 1, whole.dtype, {kUnknownDim});
  add("indices", 2, DType::kInt64, {kUnknownDim, rank});
  add("dense_shape", 3, DType::kInt64, {rank});
}

void AddSpecs(std::string_view key, std::string_view tensor_info, std::vector<TensorSpec>& specs,
              int depth = 0) {
  TR_REQUIRE(depth < wire::kMaxNesting, "composite tensors nest more than {} deep", depth);
  TensorSpec spec{.key = std::string(key)};
  std::string_view sparse;
  std::string_view composite;
  for (wire::Reader r(tensor_info); r.Next();) {
    if (r.field() == 1) spec.tensor_name = r.Bytes();
    if (r.field() == 2) spec.dtype = WithoutRef(static_cast<DType>(r.Int32()));
    if (r.field() == 3) spec.shape = DecodeShape(r.Bytes());
    if (r.field() == 4) sparse = r.Bytes();
    if (r.field() == 5) composite = r.Bytes();
  }
  if (!sparse.empty()) return AddSparseSpecs(spec, sparse, specs);
  if (composite.empty()) return specs.push_back(std::move(spec));
  int count = 0;
  for (wire::Reader r(composite); r.Next();) {
    if (r.field() == 2) AddSpecs(Format("{}.{}", key, count++), r.Bytes(), specs, depth + 1);
  }
}

Shape DeclaredShape(Endpoint endpoint) {
  const Node& node = *endpoint.node;
  const AttrValue* own = node.op.starts_with("Placeholder") ? node.attrs.Find("shape") : nullptr;
  if (const Shape* shape = own ? own->get_if<Shape>() : nullptr) return *shape;
  const AttrValue* noted = node.attrs.Find("_output_shapes");
  const auto* shapes = noted ? noted->get_if<std::vector<Shape>>() : nullptr;
  return shapes && InRange(endpoint.index, shapes->size()) ? (*shapes)[endpoint.index]
                                                           : Shape::Unknown();
}

TensorSpec GuessedSpec(Endpoint endpoint) {
  TensorSpec spec = SpecOf(endpoint);
  if (endpoint.index == 0) spec.key = endpoint.node->name;
  return spec;
}

std::vector<Endpoint> UnusedValues(Graph& graph) {
  std::vector<bool> is_used(graph.size());
  for (int id = 0; id < graph.size(); ++id) {
    for (Endpoint input : graph.node(id)->inputs) is_used[input.node->id] = true;
    for (const Node* control : graph.node(id)->control_inputs) is_used[control->id] = true;
  }
  std::vector<Endpoint> values;
  for (int id = 0; id < graph.size(); ++id) {
    Node* node = graph.node(id);
    if (is_used[id] || node->inputs.empty()) continue;
    const int count = node->schema ? static_cast<int>(node->output_types.size()) : 1;
    for (Endpoint value{node}; value.index < count; ++value.index) {
      if (!IsRef(value.dtype()) && !kObjectTypes.contains(value.dtype())) values.push_back(value);
    }
  }
  return values;
}

}  // namespace

Endpoint TensorSpec::GetEndpoint() const {
  TR_CHECK(endpoint.node, kNotFound,
           "the signature's {} is the tensor {}, which is not in the graph", Quote(key),
           Quote(tensor_name));
  return endpoint;
}

const TensorSpec* Signature::FindInput(std::string_view name) const {
  return FindSpec(inputs, name);
}

const TensorSpec* Signature::FindOutput(std::string_view name) const {
  return FindSpec(outputs, name);
}

const TensorSpec& Signature::GetInput(std::string_view name) const {
  const TensorSpec* spec = FindInput(name);
  TR_REQUIRE(spec, "signature {} has no input {}; its inputs are: {}", Quote(key), Quote(name),
             DescribeSpecs(inputs));
  return *spec;
}

const TensorSpec& Signature::GetOutput(std::string_view name) const {
  const TensorSpec* spec = FindOutput(name);
  TR_REQUIRE(spec, "signature {} has no output {}; its outputs are: {}", Quote(key), Quote(name),
             DescribeSpecs(outputs));
  return *spec;
}

Signature DecodeSignature(std::string_view key, std::string_view proto, const Graph& graph) {
  Signature signature{.key = std::string(key)};
  std::vector<wire::MapEntry> defaults;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1 || r.field() == 2) {
      const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
      AddSpecs(entry.key, entry.value, r.field() == 1 ? signature.inputs : signature.outputs);
    }
    if (r.field() == 3) signature.method_name = r.Bytes();
    if (r.field() == 4) defaults.push_back(wire::ReadMapEntry(r.Bytes()));
  }
  for (std::vector<TensorSpec>* specs : {&signature.inputs, &signature.outputs}) {
    SortByKey(*specs);
    for (TensorSpec& spec : *specs) Resolve(spec, graph);
  }
  for (const wire::MapEntry& entry : defaults) {
    for (TensorSpec& input : signature.inputs) {
      if (input.key == entry.key) input.default_value = DecodeTensor(entry.value);
    }
  }
  return signature;
}

Signature GuessSignature(Graph& graph) {
  Signature signature{.key = std::string(Signature::kDefaultKey)};
  const std::vector<Endpoint> outputs = UnusedValues(graph);
  for (Endpoint output : outputs) signature.outputs.push_back(GuessedSpec(output));
  for (const Node* node : ReachedNodes(graph, {.fetches = outputs})) {
    if (node->op.starts_with("Placeholder")) {
      signature.inputs.push_back(GuessedSpec({graph.node(node->id)}));
    }
  }
  SortByKey(signature.inputs);
  SortByKey(signature.outputs);
  return signature;
}

TensorSpec SpecOf(Endpoint endpoint) {
  const std::string name = ToString(endpoint);
  return {name, name, WithoutRef(endpoint.dtype()), DeclaredShape(endpoint), endpoint};
}

std::string DescribeSpecs(std::span<const TensorSpec> specs) {
  std::vector<std::string> parts;
  for (const TensorSpec& spec : specs) {
    parts.push_back(Format("{} {}{}", Quote(spec.key), spec.dtype, spec.shape));
  }
  return specs.empty() ? "none" : Join(parts);
}

void CheckInput(const TensorSpec& input, const Tensor& value) {
  TR_REQUIRE(value.dtype() == input.dtype, "input {} must be {}, but the value is {}",
             Quote(input.key), input.dtype, value.dtype());
  TR_REQUIRE(input.shape.IsCompatibleWith(value.shape()),
             "input {} must have shape {}, but the value has shape {}", Quote(input.key),
             input.shape, value.shape());
}

}  // namespace tailrace
