#include "graph/while_loop.h"

#include "graph/export.h"
#include "graph/import.h"
#include "kernels/registry.h"

namespace tailrace {
namespace {

class LoopBuilder {
 public:
  LoopBuilder(Graph& graph, std::string_view name)
      : graph_(graph), scope_(UnusedName(graph, name)) {}

  std::vector<Endpoint> Build(std::span<const Endpoint> initial_values, const LoopPart& condition,
                              const LoopPart& body) {
    const size_t count = initial_values.size();
    std::vector<Endpoint> merged, inside, results;
    for (size_t i = 0; i < count; ++i) {
      const Endpoint entered =
          Add("Enter", i, {initial_values[i]}, Attrs().Set("frame_name", scope_));
      merged.push_back(Add("Merge", i, {entered, Endpoint()}));
    }
    const Endpoint verdict = Copy("cond", condition, merged)[0];
    TR_REQUIRE(verdict.dtype() == DType::kBool, "the condition must be bool, but {} is {}", verdict,
               verdict.dtype());
    const Endpoint goes_on = Add("LoopCond", 0, {verdict});
    for (size_t i = 0; i < count; ++i) {
      Node* fork = Add("Switch", i, {merged[i], goes_on}).node;
      results.push_back(Add("Exit", i, {{fork, 0}}));
      inside.push_back(Add("Identity", i, {{fork, 1}}));
    }
    const std::vector<Endpoint> next = Copy("body", body, inside);
    for (size_t i = 0; i < count; ++i) {
      graph_.SetBackEdge(*merged[i].node, 1, Add("NextIteration", i, {next[i]}));
    }
    return results;
  }

 private:
  Endpoint Add(std::string_view op, size_t number, std::vector<Endpoint> inputs, Attrs attrs = {}) {
    const std::string name = Format("{}/{}", scope_, op);
    return {graph_.Add({.name = number == 0 ? name : Format("{}_{}", name, number),
                        .op = GetOp(op).name,
                        .attrs = std::move(attrs),
                        .inputs = std::move(inputs)})};
  }

  std::vector<Endpoint> Copy(std::string_view name, const LoopPart& part,
                             std::span<const Endpoint> variables) {
    // The control edge draws the part's constants into the loop's frame.
    ImportOptions options{.prefix = Format("{}/{}", scope_, name),
                          .control_inputs = {variables[0].node}};
    for (size_t i = 0; i < variables.size(); ++i) {
      options.input_map[{part.inputs[i].node->name, 0}] = variables[i];
      options.input_map[{part.inputs[i].node->name, Use::kControl}] = variables[i];
    }
    for (Endpoint output : part.outputs) {
      part.graph.CheckEndpoint(output);
      options.return_outputs.emplace_back(output.node->name, output.index);
    }
    return ImportGraphDef(graph_, SharedBytes(EncodeGraphDef(part.graph)), options).outputs;
  }

  Graph& graph_;
  const std::string scope_;
};

}  // namespace

std::vector<Endpoint> AddWhileLoop(Graph& graph, std::string_view name,
                                   std::span<const Endpoint> initial_values,
                                   const LoopPart& condition, const LoopPart& body) {
  TR_REQUIRE(!name.empty(), "a loop needs a name");
  const int old_size = graph.size();
  try {
    return LoopBuilder(graph, name).Build(initial_values, condition, body);
  } catch (...) {
    graph.Truncate(old_size);
    throw;
  }
}

}  // namespace tailrace
