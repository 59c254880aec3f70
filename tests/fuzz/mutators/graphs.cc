#include "fuzz/mutators/graphs.h"

#include "fuzz/mutators/calls.h"
#include "fuzz/mutators/messages.h"
#include "fuzz/mutators/values.h"
#include "fuzz/targets/graphs.h"
#include "graph/export.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "kernels/registry.h"
#include "wire/reader.h"

namespace tailrace::fuzz {
namespace {

// Field numbers.
constexpr uint32_t kGraphNode = 1, kGraphLibrary = 2, kLibraryFunction = 1, kFunctionNode = 3;
constexpr uint32_t kNodeName = 1, kNodeInput = 3;

Ref<Graph> Import(std::string_view graph_def) {
  auto graph = MakeRef<Graph>();
  ImportGraphDef(*graph, SharedBytes(std::string(graph_def)));
  return graph;
}

std::string WithAnotherCall(std::string_view graph_def, Random& random) {
  const Ref<Graph> graph = Import(graph_def);
  AddCall(*graph, random);
  return EncodeGraphDef(*graph);
}

// Changes a dimension in every tensor that has it, so that shapes which agreed still do.
std::string WithAnotherDim(std::string_view graph_def, Random& random) {
  const Ref<Graph> graph = Import(graph_def);
  const int64_t from = 1 + random.Below(4);
  const int64_t to = random.Pick<int64_t>({0, 0, 0, 1, 5, 9, 17});
  // An empty tensor may have any other dimension.
  const int64_t other = to == 0 && random.OneIn(2) ? 1 + random.Below(4) : -1;
  const int64_t huge = random.HostileInteger() & INT64_MAX;
  for (int id = 0; id < graph->size(); ++id) {
    Attrs& attrs = graph->node(id)->attrs;
    const std::string_view name = attrs.Has(kFedAttr) ? kFedAttr : "value";
    if (!attrs.Has(name)) continue;
    const Tensor tensor = attrs.GetTensor(name);
    Shape shape;
    for (int64_t dim : tensor.shape().dims()) {
      shape.Append(dim == from ? to : dim == other ? huge : dim);
    }
    attrs.Set(name, Resized(tensor, shape));
  }
  return EncodeGraphDef(*graph);
}

void MutateAttrs(Node& node, Random& random) {
  const bool is_fed = node.attrs.Has(kFedAttr);
  if (is_fed || node.op == "Const") {
    const std::string_view name = is_fed ? kFedAttr : "value";
    const Tensor tensor = node.attrs.GetTensor(name);
    if (!random.OneIn(8)) return void(node.attrs.Set(name, MutateTensor(tensor, random)));
    // What graph construction knows of the input.
    node.op = random.OneIn(3) ? "Const" : "Placeholder";
    node.attrs.Clear();
    node.attrs.Set("dtype", tensor.dtype()).Set(node.op == "Const" ? "value" : kFedAttr, tensor);
    Shape shape = tensor.shape();
    for (int i = 0; i < shape.rank(); ++i) {
      if (random.OneIn(3)) shape.Set(i, random.OneIn(4) ? random.HostileInteger() : kUnknownDim);
    }
    if (node.op != "Const") node.attrs.Set("shape", shape);
    return;
  }
  const OpSchema& op = GetOp(node.op);
  TR_REQUIRE(!op.attrs.empty(), "it has no attributes");
  const AttrSchema* attr = &op.attrs[random.Below(op.attrs.size())];
  // The inputs decide most types.
  for (int i = 0; i < 3 && attr->kind == AttrKind::kType; ++i) {
    attr = &op.attrs[random.Below(op.attrs.size())];
  }
  const AttrValue* old = node.attrs.Find(attr->name);
  const bool is_ordinary = !attr->allowed_strings.empty() || random.OneIn(5);
  node.attrs.Set(attr->name, is_ordinary ? OrdinaryAttr(*attr, random)
                                         : MutateAttr(old ? *old : attr->default_value, random));
}

// An op with as many inputs, and most often with a name that starts alike.
void ReplaceOp(Node& node, Random& random) {
  const size_t input_count = GetOp(node.op).inputs.size();
  const std::string start = node.op.substr(0, random.Below(8));
  const OpSchema* op = &PickOp(random);
  for (int i = 0; i < 500 && (op->inputs.size() != input_count || !op->name.starts_with(start));) {
    op = &PickOp(random), ++i;
  }
  node.op = op->name;
  for (const AttrSchema& attr : op->attrs) {
    if (!node.attrs.Has(attr.name) && attr.kind != AttrKind::kType && random.OneIn(2)) {
      node.attrs.Set(attr.name, OrdinaryAttr(attr, random));
    }
  }
}

// Changes one node of a graph or a function.
std::string MutateNode(std::string_view owner, uint32_t field, Random& random,
                       FunctionRef<void(Node& node, std::vector<std::string>& inputs)> change) {
  return MutateField(owner, field, random, [&](std::string_view proto) {
    const SharedBytes bytes(proto, nullptr);
    NodeDef def = DecodeNodeDef(bytes);
    Node node = {.op = std::string(def.op), .attrs = std::move(def.attrs)};
    std::vector<std::string> inputs(def.inputs.begin(), def.inputs.end());
    change(node, inputs);
    return EncodeNodeDef(node, def.name, inputs);
  });
}

std::string MutateBody(std::string_view owner, uint32_t field, Random& random) {
  return MutateNode(owner, field, random, [&](Node& node, std::vector<std::string>& inputs) {
    if (inputs.empty() || random.OneIn(3)) return MutateAttrs(node, random);
    if (random.OneIn(3)) return ReplaceOp(node, random);
    std::vector<std::string_view> names;
    for (wire::Reader r(owner); r.Next();) {
      if (r.field() != field) continue;
      names.push_back(wire::FindBytes(r.Bytes(), random.OneIn(2) ? kNodeName : kNodeInput));
    }
    const std::string source(random.Pick(names));
    if (random.OneIn(5)) return inputs.push_back("^" + source.substr(0, source.find(':')));
    inputs[random.Below(inputs.size())] = source;
  });
}

}  // namespace

std::string MutateCalls(std::string_view graph_def, Random& random) {
  if (graph_def.empty() || random.OneIn(24)) return WithAnotherCall("", random);
  if (random.OneIn(8)) return WithAnotherDim(graph_def, random);
  return MutateNode(graph_def, kGraphNode, random,
                    [&](Node& node, std::vector<std::string>&) { MutateAttrs(node, random); });
}

std::string MutateGraph(std::string_view graph_def, Random& random) {
  if (random.OneIn(6)) return MutateMessage(graph_def, random);
  if (random.OneIn(8)) return WithAnotherCall(graph_def, random);
  if (random.OneIn(12)) return WithAnotherDim(graph_def, random);
  if (wire::FindBytes(graph_def, kGraphLibrary).empty() || random.OneIn(2)) {
    return MutateBody(graph_def, kGraphNode, random);
  }
  return MutateField(graph_def, kGraphLibrary, random, [&](std::string_view library) {
    return MutateField(library, kLibraryFunction, random, [&](std::string_view function) {
      return MutateBody(function, kFunctionNode, random);
    });
  });
}

}  // namespace tailrace::fuzz
