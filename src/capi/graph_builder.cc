// Adding operations and loops to a graph.
#include <algorithm>

#include "capi/attr_args.h"
#include "capi/buffer.h"
#include "capi/graph.h"
#include "capi/ownership.h"
#include "capi/tensor.h"
#include "graph/while_loop.h"
#include "kernels/registry.h"
#include "tensor/tensor_proto.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TF_OperationDescription {
  Ref<TF_Graph> graph;
  Node node;
  std::vector<int> list_lengths;
  DeferredError mistake;
};

namespace {

void Change(TF_OperationDescription* description, FunctionRef<void(Node&)> change) {
  if (description) description->mistake.Guard([&] { change(description->node); });
}

void SetAttr(TF_OperationDescription* description, const char* name, AttrValue value) {
  Node& node = Deref(description, "the description").node;
  node.attrs.Set(Text(name, "the attribute's name"), std::move(value));
}

void SetAttrOrDefer(TF_OperationDescription* description, const char* name,
                    FunctionRef<AttrValue()> make_value) {
  Change(description, [&](Node&) { SetAttr(description, name, make_value()); });
}

Node* Finish(TF_OperationDescription& description) {
  description.mistake.Raise();
  Graph& graph = Unwrap(description.graph.get());
  const std::string& op = description.node.op;
  TR_REQUIRE(FindOp(op) || graph.library()->Find(op),
             "{}: Tailrace has no op, and the graph no function, of this name",
             DescribeNode(description.node.name, op));

  // Each control input counts once.
  std::set<const Node*> seen;
  std::erase_if(description.node.control_inputs,
                [&](const Node* input) { return !seen.insert(input).second; });

  const Lock lock(graph.mutex());
  Node* node = graph.Add(std::move(description.node), description.list_lengths);
  try {
    description.graph->shapes.Check(*node);
  } catch (...) {
    graph.Truncate(node->id);
    throw;
  }
  return node;
}

// Adds a placeholder for each loop variable.
std::unique_ptr<TF_Output[]> AddLoopInputs(TF_Graph& part, std::string_view name,
                                           std::span<const Endpoint> values) {
  auto inputs = std::make_unique<TF_Output[]>(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    Node node{.name = Format("{}{}", name, i), .op = "Placeholder"};
    node.attrs.Set("dtype", WithoutRef(values[i].dtype()));
    inputs[i] = {Wrap(part.graph->Add(std::move(node))), 0};
  }
  return inputs;
}

}  // namespace

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type, const char* name) {
  auto* description = Guard(nullptr, [] { return new TF_OperationDescription; });
  Change(description, [&](Node& node) {
    description->graph = Ref<TF_Graph>::Share(graph);
    node.op = Text(op_type, "the op type");
    node.name = Text(name, "the operation's name");
  });
  return description;
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owner(description);
  return Guard(status, [&] { return Wrap(Finish(Deref(description, "the description"))); });
}

void TF_AddInput(TF_OperationDescription* description, TF_Output input) {
  TF_AddInputList(description, &input, 1);
}

void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count) {
  Change(description, [&](Node& node) {
    for (TF_Output input : Array(inputs, count, "the list of inputs")) {
      TR_REQUIRE(input.oper, "{}: the operation of input {} is null",
                 DescribeNode(node.name, node.op), node.inputs.size());
      node.inputs.push_back(ToEndpoint(input));
    }
    description->list_lengths.push_back(count);
  });
}

void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input) {
  Change(description, [&](Node& node) {
    TR_REQUIRE(input, "{}: control input {} is null", DescribeNode(node.name, node.op),
               node.control_inputs.size());
    node.control_inputs.push_back(ToNode(input));
  });
}

void TF_SetDevice(TF_OperationDescription* description, const char* device) {
  Change(description, [&](Node& node) { node.device = Text(device, "the device"); });
}

void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other) {
  Change(description, [&](Node& node) {
    const AttrValue* earlier = node.attrs.Find("_class");
    std::vector<std::string> groups;
    if (earlier && earlier->list_size() > 0) groups = node.attrs.Strings("_class");
    groups.push_back("loc:@" + Unwrap(other).name);
    node.attrs.Set("_class", std::move(groups));
  });
}

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* value,
                      size_t length) {
  SetAttrOrDefer(description, name, [&] { return StringArg(value, length); });
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                          const void* const* values, const size_t* lengths, int count) {
  SetAttrOrDefer(description, name, [&] { return StringListArg(values, lengths, count); });
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) {
  SetAttrOrDefer(description, name, [&] { return value; });
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name,
                       const int64_t* values, int count) {
  SetAttrOrDefer(description, name, [&] { return ListArg(values, count); });
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) {
  SetAttrOrDefer(description, name, [&] { return value; });
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name,
                         const float* values, int count) {
  SetAttrOrDefer(description, name, [&] { return ListArg(values, count); });
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) {
  SetAttrOrDefer(description, name, [&] { return value != 0; });
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                        const unsigned char* values, int count) {
  SetAttrOrDefer(description, name, [&] { return ListArg(values, count); });
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) {
  SetAttrOrDefer(description, name, [&] { return static_cast<DType>(value); });
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                        const TF_DataType* values, int count) {
  SetAttrOrDefer(description, name, [&] { return ListArg(values, count); });
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                     int num_dims) {
  SetAttrOrDefer(description, name, [&] { return ShapeFrom(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                         const int64_t* const* dims, const int* num_dims, int count) {
  SetAttrOrDefer(description, name, [&] { return ShapeListArg(dims, num_dims, count); });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name,
                                const void* proto, size_t length, TF_Status* status) {
  Guard(status,
        [&] { SetAttr(description, name, DecodeShape(Bytes(proto, length, "the shape"))); });
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name,
                                    const void* const* protos, const size_t* lengths, int count,
                                    TF_Status* status) {
  Guard(status, [&] {
    Array(lengths, count, "the array of lengths");
    std::vector<Shape> shapes;
    for (const void* proto : Array(protos, count, "the list")) {
      shapes.push_back(DecodeShape(Bytes(proto, *lengths++, "a shape")));
    }
    SetAttr(description, name, std::move(shapes));
  });
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  Guard(status, [&] { SetAttr(description, name, TensorArg(value)); });
}

void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                          TF_Tensor* const* values, int count, TF_Status* status) {
  Guard(status, [&] { SetAttr(description, name, ListArg(values, count)); });
}

void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name,
                        const char* function_name, size_t length) {
  SetAttrOrDefer(description, name, [&] { return FunctionNameArg(function_name, length); });
}

void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* proto,
                          size_t length, TF_Status* status) {
  Guard(status, [&] { SetAttr(description, name, ProtoArg(proto, length)); });
}

void TF_SetAttr(TF_Graph* graph, TF_Operation* oper, const char* name, TF_Buffer* attr_value,
                TF_Status* status) {
  Guard(status, [&] {
    Node& node = Unwrap(oper);
    const std::string_view proto = BufferBytes(attr_value, "the AttrValue");
    const Lock lock(Unwrap(graph).mutex());
    TR_REQUIRE(node.graph == graph->graph.get(), "the operation belongs to another graph");
    Attrs attrs = node.attrs;
    attrs.Set(Text(name, "the attribute's name"), ProtoArg(proto.data(), proto.size()));
    if (const OpSchema* schema = node.schema) {
      schema->CompleteAttrs(attrs);
      TR_REQUIRE(schema->InputTypes(attrs) == schema->InputTypes(node.attrs) &&
                     schema->OutputTypes(attrs) == node.output_types,
                 "{}: this value of {} would change its inputs or outputs",
                 DescribeNode(node.name, node.op), Quote(name));
    }
    node.attrs = std::move(attrs);
    graph->shapes.Forget(node);
  });
}

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status) {
  return Guard(status, [&] {
    const std::span<const Endpoint> values = Endpoints(inputs, count, "inputs");
    TR_REQUIRE(count > 0, "a loop needs at least one variable");
    for (Endpoint value : values) Unwrap(graph).CheckEndpoint(value);
    Ref<TF_Graph> condition = MakeRef<TF_Graph>(), body = MakeRef<TF_Graph>();
    condition->loop_owner = Ref<TF_Graph>::Share(graph);
    condition->loop_initial_values.assign(values.begin(), values.end());
    auto condition_inputs = AddLoopInputs(*condition, "cond_input", values);
    auto body_inputs = AddLoopInputs(*body, "body_input", values);
    auto body_outputs = std::make_unique<TF_Output[]>(count);
    return TF_WhileParams{.ninputs = count,
                          .cond_graph = HandOut(kGraphKind, condition.release(), "TF_NewWhile"),
                          .cond_inputs = condition_inputs.release(),
                          .cond_output = {nullptr, -1},
                          .body_graph = HandOut(kGraphKind, body.release(), "TF_NewWhile"),
                          .body_inputs = body_inputs.release(),
                          .body_outputs = body_outputs.release()};
  });
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  Guard(status, [&] {
    const TF_WhileParams& loop = Deref(params, "the TF_WhileParams");
    const TF_Graph& condition = Deref(loop.cond_graph, "cond_graph");
    const int count = loop.ninputs;
    TR_REQUIRE(condition.loop_owner && condition.loop_initial_values.size() == count,
               "the TF_WhileParams do not come from TF_NewWhile");
    TR_REQUIRE(loop.cond_output.oper, "cond_output is not set");
    Array(outputs, count, "outputs");
    Graph& graph = *condition.loop_owner->graph;
    const Lock lock(graph.mutex());
    const std::vector<Endpoint> results =
        AddWhileLoop(graph, Text(loop.name, "the loop's name"), condition.loop_initial_values,
                     {*condition.graph, Endpoints(loop.cond_inputs, count, "cond_inputs"),
                      Endpoints(&loop.cond_output, 1, "cond_output")},
                     {Unwrap(loop.body_graph), Endpoints(loop.body_inputs, count, "body_inputs"),
                      Endpoints(loop.body_outputs, count, "body_outputs")});
    for (Endpoint result : results) *outputs++ = Wrap(result);
  });
  TF_AbortWhile(params);
}

void TF_AbortWhile(const TF_WhileParams* params) {
  if (!params) return;
  TF_DeleteGraph(params->cond_graph);
  TF_DeleteGraph(params->body_graph);
  delete[] params->cond_inputs;
  delete[] params->body_inputs;
  delete[] params->body_outputs;
}
