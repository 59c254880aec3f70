#include "graph/folding.h"

#include <algorithm>

#include "base/denormals.h"
#include "graph/reach.h"
#include "op/custom_op_def.h"
#include "op/environment.h"

namespace tailrace {
namespace {

constexpr int64_t kLargestFoldedSize = 1024;

// Marks an unknown element. Ops that only move elements carry it along like any other number, so
// their real kernels work out what is known of their results.
constexpr int64_t kGap = INT32_MIN;

bool IsOneOf(std::string_view op, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), op) != names.end();
}

bool OnlyMovesInput(const Node& node, size_t input) {
  if (!kIndexTypes.contains(node.inputs[input].dtype()) ||
      !kIndexTypes.contains(node.output_types[0])) {
    return false;
  }
  if (node.op == "Pack") return true;
  if (node.op == "Concat") return input > 0;
  if (node.op == "ConcatV2") return input + 1 < node.inputs.size();
  return input == 0 && IsOneOf(node.op, {"Cast", "ExpandDims", "Gather", "GatherV2", "Identity",
                                         "Reshape", "ReverseV2", "Slice", "Squeeze", "StopGradient",
                                         "StridedSlice", "Unpack"});
}

bool IsSmall(const Shape& shape) {
  return shape.is_known() && shape.num_elements() <= kLargestFoldedSize;
}

void SetIntegers(TensorFacts& facts, Tensor value) {
  for (int64_t i = 0; i < value.size(); ++i) facts.has_gaps |= value.IntegerAt(i) == kGap;
  facts.value = std::move(value);
}

void SetDimensions(TensorFacts& facts, DType dtype, const Shape& shape) {
  if (!shape.has_rank()) return;
  Dims dims(shape.dims());
  std::replace(dims.begin(), dims.end(), kUnknownDim, kGap);
  SetIntegers(facts, Tensor::OfIntegers(dtype, {shape.rank()}, dims));
}

// Returns whether the node is one of those that tell a partly known shape.
bool FoldShapeQuery(const Node& node, InputFacts inputs, std::span<TensorFacts> outputs) {
  if (node.op == "Shape" || node.op == "ShapeN") {
    for (size_t i = 0; i < outputs.size(); ++i) {
      SetDimensions(outputs[i], node.output_types[i], inputs[i]->shape);
    }
  } else if (node.op == "VariableShape") {
    SetDimensions(outputs[0], node.output_types[0], inputs[0]->content);
  } else if (node.op == "Rank") {
    const Shape& shape = inputs[0]->shape;
    if (shape.has_rank()) outputs[0].value = Tensor::Scalar<int32_t>(shape.rank());
  } else {
    return false;
  }
  return true;
}

void Fold(const Node& node, const BoundOp& op, InputFacts inputs, std::span<TensorFacts> outputs) {
  if (FoldShapeQuery(node, inputs, outputs)) return;
  const auto is_small = [](const TensorFacts& output) { return IsSmall(output.shape); };
  if (outputs.empty() || !std::all_of(outputs.begin(), outputs.end(), is_small) || !IsPure(node)) {
    return;
  }
  std::vector<Tensor> arguments;
  bool has_gaps = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorFacts& input = *inputs[i];
    const DType dtype = WithoutRef(node.inputs[i].dtype());
    if (input.is_constant()) {
      arguments.push_back(input.value);
    } else if (node.schema->has(kShapeOnly) && input.shape.is_known()) {
      arguments.push_back(Tensor::Over(dtype, input.shape, nullptr, nullptr));
    } else if (OnlyMovesInput(node, i) && IsSmall(input.shape)) {
      has_gaps = true;
      const Dims gaps(input.shape.num_elements(), kGap);
      arguments.push_back(input.has_gaps ? input.value
                                         : Tensor::OfIntegers(dtype, input.shape, gaps));
    } else {
      return;
    }
  }
  std::vector<Tensor> results = RunPure(node, op, arguments);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (has_gaps) {
      SetIntegers(outputs[i], std::move(results[i]));
    } else {
      outputs[i].value = std::move(results[i]);
    }
  }
}

}  // namespace

Shape AsShape(const TensorFacts& vector) {
  if (!vector.value.is_allocated() || !kIntegerTypes.contains(vector.value.dtype())) {
    return Shape::OfRank(vector.shape.rank() == 1 ? vector.shape[0] : -1);
  }
  Dims dims = vector.value.AsIntegers();
  for (int64_t& dim : dims) dim = std::max(dim, kUnknownDim);
  return Shape(dims);
}

std::unique_ptr<BoundOp> TryToBind(const Node& node) {
  const OpSchema* schema = node.schema;
  if (!schema || !(IsCustom(*schema) || (schema->def && schema->def->make))) return nullptr;
  try {
    return std::make_unique<BoundOp>(*node.schema, node.attrs);
  } catch (const Error&) {
    return nullptr;
  }
}

bool IsPure(const Node& node) {
  if (!node.schema || IsCustom(*node.schema) ||
      (node.schema->flags & (kStateful | kReadsFiles | kWritesFiles)) ||
      node.op.starts_with("Placeholder") || !CalledFunctions(node).empty() ||
      IsOneOf(node.op, {"Enter", "Exit", "LoopCond", "Merge", "NextIteration", "Switch"})) {
    return false;
  }
  const auto is_value = [](DType dtype) {
    return SizeOf(dtype) > 0 && !kObjectTypes.contains(dtype);
  };
  const std::vector<DType> input_types = node.schema->InputTypes(node.attrs);
  return std::all_of(input_types.begin(), input_types.end(), is_value) &&
         std::all_of(node.output_types.begin(), node.output_types.end(), is_value);
}

std::vector<Tensor> RunPure(const Node& node, const BoundOp& op, std::span<Tensor> arguments) try {
  const ScopedFlushDenormals flush;
  std::vector<Tensor> results(node.output_types.size());
  op.Execute(PointersTo(arguments), results, {.node_name = node.name}, {});
  return results;
} catch (Error& error) {
  error.Blame(DescribeNode(node.name, node.op));
  throw;
}

void FoldSmallValues(const Node& node, const BoundOp& op, InputFacts inputs,
                     std::span<TensorFacts> outputs) {
  try {
    Fold(node, op, inputs, outputs);
  } catch (const Error&) {
    // A division by zero, say, is for the run that reaches it to report.
    return;
  }
}

std::vector<Tensor*> PointersTo(std::span<Tensor> tensors) {
  std::vector<Tensor*> pointers;
  for (Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

}  // namespace tailrace
