#include "plan/watch.h"

#include <atomic>

#include "base/string_map.h"

namespace tailrace {
namespace {

std::atomic<uint64_t> next_serial{1};

}  // namespace

void StartWatching(Flow& flow, std::vector<WatchedNode> nodes, std::vector<Watch::Settled> settled,
                   std::string_view function) {
  // Pruning has freed the constants that nothing reads.
  std::erase_if(settled, [&](const Watch::Settled& entry) {
    return !nodes[entry.node].is_fed && !flow.constant(entry.outputs[0]);
  });

  auto graph = std::make_shared<WatchedGraph>(WatchedGraph{next_serial++, std::string(function)});
  std::vector<std::string> tensor_names(flow.values.size());
  StringMap<int> name_counts;
  const auto keep = [&](int& index, const ValueIds& outputs) {
    WatchedNode& node = graph->nodes.emplace_back(std::move(nodes[index]));
    index = static_cast<int>(graph->nodes.size()) - 1;
    // A reference's reads, and a fed output, are named after a node that may run too.
    if (const int count = ++name_counts[node.name]; count > 1) node.name += Format("({})", count);
    node.first_tensor = graph->num_tensors;
    node.num_outputs = static_cast<int>(outputs.size());
    graph->num_tensors += node.num_outputs;
    for (size_t i = 0; i < outputs.size(); ++i)
      tensor_names[outputs[i]] = Format("{}:{}", node.name, i);
  };
  for (Watch::Settled& entry : settled) keep(entry.node, entry.outputs);
  for (Instruction& instruction : flow.instructions) {
    // Folding a Shape must not drop the node whose shape it takes.
    instruction.is_kept = true;
    if (instruction.watched_node >= 0) keep(instruction.watched_node, instruction.outputs);
    for (size_t i = 0; instruction.role == Role::kLoopEnd && i < instruction.inputs.size(); ++i) {
      tensor_names[instruction.outputs[i]] = tensor_names[instruction.inputs[i]];
    }
  }
  for (const Instruction& instruction : flow.instructions) {
    if (instruction.watched_node < 0) continue;
    for (ValueId id : instruction.inputs) {
      // A branch that is never taken has no nodes.
      graph->nodes[instruction.watched_node].inputs.push_back(
          tensor_names[id].empty() ? "(none):0" : tensor_names[id]);
    }
  }
  flow.watch = std::make_shared<Watch>(Watch{std::move(graph), std::move(settled)});
}

void AllowWinograd(Flow& flow) {
  for (Instruction& convolution : flow.instructions) {
    if (!convolution.Is("Conv2D") || !convolution.is_static ||
        !flow.constant(convolution.inputs[1]) ||
        flow.dtype(convolution.outputs[0]) != DType::kFloat32 ||
        flow.shape(convolution.inputs[0]).rank() != 4 ||
        convolution.attrs().String("data_format") != "NHWC") {
      continue;
    }
    std::vector<Attr> attrs = {
        {"has_scale", 0}, {"has_bias", 0}, {"has_residual", 0}, {"activation", 0}, {"alpha", 0.0f}};
    for (const char* name : {"padding", "explicit_paddings", "strides", "dilations"}) {
      attrs.push_back({name, *convolution.attrs().Find(name)});
    }
    convolution.op = BindOp("_Conv", attrs);
  }
}

void MeasureConstants(Flow& flow) {
  Watch& watch = *flow.watch;
  watch.health.resize(flow.values.size());
  watch.is_measured.resize(flow.values.size());
  for (ValueId id = 0; id < flow.values.size(); ++id) {
    if (!flow.constant(id) || watch.is_measured[id]) continue;
    watch.health[id] = MeasureHealth(flow.values[id]);
    watch.is_measured[id] = true;
  }
}

}  // namespace tailrace
