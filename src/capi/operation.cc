// Reading an operation's name, inputs and outputs.
#include "base/arithmetic.h"
#include "capi/attr_args.h"
#include "capi/buffer.h"
#include "capi/graph.h"
#include "graph/export.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

const OpSchema& SchemaOf(const Node& node) {
  TR_CHECK(node.schema, kNotFound, "Tailrace has no op named {}", Quote(node.op));
  return *node.schema;
}

// For an op that Tailrace lacks, the graph gives the only evidence.
int CountOutputs(const Node& node) {
  if (node.schema) return static_cast<int>(node.output_types.size());
  const Lock lock(node.graph->mutex());
  const AttrValue* shapes = node.attrs.Find("_output_shapes");
  int count = shapes ? static_cast<int>(std::max<int64_t>(shapes->list_size(), 0)) : 1;
  for (Use use : node.graph->UsesOf(node)) {
    if (use.input != Use::kControl)
      count = std::max(count, use.consumer->inputs[use.input].index + 1);
  }
  return count;
}

// The uses of one output, or with Use::kControl the control edges. Returns how many there are.
int VisitUses(TF_Operation* oper, int output, FunctionRef<void(int, Use)> visit) {
  return Guard(nullptr, [&] {
    const Node& node = Unwrap(oper);
    const Lock lock(node.graph->mutex());
    int count = 0;
    for (Use use : node.graph->UsesOf(node)) {
      const bool is_control = use.input == Use::kControl;
      if (output == (is_control ? Use::kControl : use.consumer->inputs[use.input].index)) {
        visit(count++, use);
      }
    }
    return count;
  });
}

}  // namespace

const char* TF_OperationName(TF_Operation* oper) { return oper ? Unwrap(oper).name.c_str() : ""; }

const char* TF_OperationOpType(TF_Operation* oper) { return oper ? Unwrap(oper).op.c_str() : ""; }

const char* TF_OperationDevice(TF_Operation* oper) {
  return oper ? Unwrap(oper).device.c_str() : "";
}

void TF_OperationToNodeDef(TF_Operation* oper, TF_Buffer* node_def, TF_Status* status) {
  Guard(status, [&] {
    const Node& node = Unwrap(oper);
    const Lock lock(node.graph->mutex());
    FillBuffer(node_def, EncodeNodeDef(node));
  });
}

int TF_OperationNumInputs(TF_Operation* oper) {
  return oper ? static_cast<int>(Unwrap(oper).inputs.size()) : 0;
}

int TF_OperationNumOutputs(TF_Operation* oper) {
  return Guard(nullptr, [&] { return CountOutputs(Unwrap(oper)); });
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return Guard(nullptr, [&] {
    const TF_DataType given = TF_OperationOutputType(TF_OperationInput(input));
    const Node& node = Unwrap(input.oper);
    if (SizeOf(static_cast<DType>(given)) > 0 || !node.schema) return given;
    // A reference may be read as a value, and an unknown op's output has no dtype.
    const Lock lock(node.graph->mutex());
    return static_cast<TF_DataType>(node.schema->InputTypes(node.attrs).at(input.index));
  });
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  const Node* node = ToNode(output.oper);
  const bool exists = node && InRange(output.index, std::ssize(node->output_types));
  return static_cast<TF_DataType>(exists ? node->output_types[output.index] : DType::kInvalid);
}

int TF_OperationInputListLength(TF_Operation* oper, const char* argument, TF_Status* status) {
  return Guard(status, -1, [&] {
    const Node& node = Unwrap(oper);
    const Lock lock(node.graph->mutex());
    return ArgumentLength(SchemaOf(node).inputs, argument, node.attrs);
  });
}

int TF_OperationOutputListLength(TF_Operation* oper, const char* argument, TF_Status* status) {
  return Guard(status, -1, [&] {
    const Node& node = Unwrap(oper);
    const Lock lock(node.graph->mutex());
    return ArgumentLength(SchemaOf(node).outputs, argument, node.attrs);
  });
}

TF_Output TF_OperationInput(TF_Input input) {
  if (!InRange(input.index, TF_OperationNumInputs(input.oper))) return {nullptr, -1};
  return Wrap(Unwrap(input.oper).inputs[input.index]);
}

void TF_OperationAllInputs(TF_Operation* oper, TF_Output* inputs, int capacity) {
  for (int i = 0; inputs && i < std::min(capacity, TF_OperationNumInputs(oper)); ++i) {
    inputs[i] = TF_OperationInput({oper, i});
  }
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity) {
  return VisitUses(output.oper, output.index, [&](int i, Use use) {
    if (consumers && i < capacity) consumers[i] = {Wrap(use.consumer), use.input};
  });
}

int TF_OperationNumControlInputs(TF_Operation* oper) {
  return oper ? static_cast<int>(Unwrap(oper).control_inputs.size()) : 0;
}

int TF_OperationGetControlInputs(TF_Operation* oper, TF_Operation** inputs, int capacity) {
  const int count = TF_OperationNumControlInputs(oper);
  for (int i = 0; inputs && i < std::min(capacity, count); ++i) {
    inputs[i] = Wrap(Unwrap(oper).control_inputs[i]);
  }
  return count;
}

int TF_OperationNumControlOutputs(TF_Operation* oper) {
  return TF_OperationGetControlOutputs(oper, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* oper, TF_Operation** outputs, int capacity) {
  return VisitUses(oper, Use::kControl, [&](int i, Use use) {
    if (outputs && i < capacity) outputs[i] = Wrap(use.consumer);
  });
}
