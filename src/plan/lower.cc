#include "plan/lower.h"

#include <map>
#include <set>

#include "graph/function_body.h"
#include "graph/source_lines.h"
#include "op/file_access.h"
#include "plan/effects.h"
#include "plan/loop_order.h"
#include "plan/watch.h"

namespace tailrace {
namespace {

// Beyond these, and for recursion, a call stays a call.
constexpr size_t kMaxInlineDepth = 32;
constexpr size_t kMaxInlinedNodes = 1 << 20;

Role RoleOf(std::string_view op) {
  if (op == "Switch") return Role::kSwitch;
  if (op == "Merge") return Role::kMerge;
  return op == "Enter" || op == "Exit" || op == "NextIteration" ? Role::kForward : Role::kKernel;
}

bool PassesInputsOn(std::string_view op) {
  return op == "Identity" || op == "IdentityN" || op == "StopGradient" || op == "PreventGradient" ||
         op == "Snapshot" || op == "PlaceholderWithDefault";
}

// What all the graphs inlined into one flow share.
struct FlowBuilder {
  FlowBuilder() : dead(AddValue(DType::kInvalid, true)) {}

  ValueId AddValue(DType dtype, bool may_be_absent) {
    const ValueId id = flow.AddValue(IsRef(dtype) ? DType::kResource : dtype);
    if (may_be_absent) conditional.insert(id);
    return id;
  }

  // Returns its number, or -1 if the flow is not watched.
  int AddWatchedNode(const Node& node, std::string_view prefix, std::string_view function) {
    if (!source_lines) return -1;
    watched_nodes.push_back(
        {node.op, std::string(prefix) + node.name, source_lines->Find(node.name, function)});
    return static_cast<int>(watched_nodes.size()) - 1;
  }

  Flow flow;
  std::set<ValueId> conditional;
  // Never has a value: it stands for everything on a branch that is known not to be taken.
  ValueId dead;
  std::vector<std::string> call_stack;
  size_t inlined_nodes = 0;
  // Why an instruction has no op. It matters only if the instruction survives pruning.
  std::map<const void*, Error> failures;
  std::vector<std::shared_ptr<const void>> failed_sources;

  // These are only for a watched flow.
  std::shared_ptr<const SourceLines> source_lines;
  std::vector<WatchedNode> watched_nodes;
  std::vector<Watch::Settled> settled;
};

// Lowers one graph, or one inlined call.
class GraphLowering {
 public:
  GraphLowering(FlowBuilder& builder, const Graph& graph, std::string prefix,
                std::string_view function)
      : builder_(builder),
        flow_(builder.flow),
        graph_(graph),
        prefix_(std::move(prefix)),
        function_(function),
        nodes_(graph.size()) {}

  std::vector<ValueId> Lower(const Request& request, std::span<const ValueId> fed_values) {
    for (size_t i = 0; i < fed_values.size(); ++i) {
      fed_[{request.feeds[i].node->id, request.feeds[i].index}] = fed_values[i];
    }
    const std::vector<OrderedItem> order = OrderNodes(graph_, request);
    for (const Node* target : request.targets) nodes_[target->id].is_wanted = true;
    for (const OrderedItem& item : order) {
      if (!item.node) continue;
      for (const Node* control : item.node->control_inputs) nodes_[control->id].is_wanted = true;
    }
    for (const OrderedItem& item : order) LowerItem(item);

    std::vector<ValueId> results;
    for (Endpoint fetch : request.fetches) results.push_back(PlainValueOf(fetch, {}));
    return results;
  }

 private:
  struct LoweredNode {
    ValueIds outputs;
    // Exists exactly when the node ran; kNoValue if it always does.
    ValueId token = kNoValue;
    // It is a target, or has a control edge to another node.
    bool is_wanted = false;
  };

  bool IsConditional(ValueId id) const { return builder_.conditional.contains(id); }

  void LowerItem(const OrderedItem& item) {
    if (item.kind == OrderedItem::kLoopBegin) {
      flow_.instructions.push_back(
          {.role = Role::kLoopBegin, .is_kept = true, .is_conditional = true});
      loop_ends_.push_back({.role = Role::kLoopEnd, .is_kept = true, .is_conditional = true});
    } else if (item.kind == OrderedItem::kLoopEnd) {
      flow_.instructions.push_back(std::move(loop_ends_.back()));
      loop_ends_.pop_back();
    } else {
      try {
        LowerNode(*item.node);
      } catch (Error& error) {
        error.Blame(DescribeNode(prefix_ + item.node->name, item.node->op));
        throw;
      }
    }
  }

  ValueId ValueOf(Endpoint endpoint) {
    if (const auto fed = fed_.find({endpoint.node->id, endpoint.index}); fed != fed_.end()) {
      return fed->second;
    }
    ValueIds& outputs = nodes_[endpoint.node->id].outputs;
    // Only a back edge is read before its node is lowered.
    if (outputs.empty()) outputs.push_back(builder_.AddValue(endpoint.dtype(), true));
    return KeepIfInvariant(outputs[endpoint.node->schema ? endpoint.index : 0]);
  }

  ValueId KeepIfInvariant(ValueId id) {
    if (!loop_ends_.empty() && invariants_.erase(id)) loop_ends_.back().guards.push_back(id);
    return id;
  }

  // A reference is read just before its consumer runs.
  ValueId PlainValueOf(Endpoint endpoint, const ValueIds& guards) {
    const ValueId value = ValueOf(endpoint);
    if (!IsRef(endpoint.dtype()) || flow_.dtype(value) != DType::kResource) return value;
    const DType dtype = WithoutRef(endpoint.dtype());
    const bool is_conditional = IsConditional(value) || !guards.empty();
    const ValueId read = builder_.AddValue(dtype, is_conditional);
    flow_.instructions.push_back({.op = BindOp("ReadVariableOp", {{"dtype", dtype}}),
                                  .inputs = {value},
                                  .outputs = {read},
                                  .sources = SourcesOf(*endpoint.node),
                                  .is_conditional = is_conditional,
                                  .guards = guards,
                                  .watched_node = Watched(*endpoint.node)});
    if (builder_.source_lines) builder_.watched_nodes.back().op = "ReadVariableOp";
    return read;
  }

  ValueIds InputsOf(const Node& node, const ValueIds& guards) {
    const bool needs_types =
        node.schema && std::any_of(node.inputs.begin(), node.inputs.end(), [](Endpoint input) {
          return IsRef(input.dtype()) || !input.node->schema;
        });
    const std::vector<DType> types =
        needs_types ? node.schema->InputTypes(node.attrs) : std::vector<DType>();
    ValueIds inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Endpoint input = node.inputs[i];
      const bool wants_ref = needs_types && IsRef(types[i]);
      inputs.push_back(wants_ref ? ValueOf(input) : PlainValueOf(input, guards));
      if (!needs_types || !fed_.contains({input.node->id, input.index})) continue;
      // The output of an op that we lack can be fed, and takes the dtype that its consumer wants.
      Tensor& fed = flow_.values[inputs[i]];
      if (fed.dtype() == DType::kInvalid) fed.Describe(types[i]);
      TR_REQUIRE(fed.dtype() == types[i] && !wants_ref, "input {} must be {}, but is fed {}", i,
                 types[i], fed.dtype());
    }
    return inputs;
  }

  std::shared_ptr<const std::vector<SourceNode>> SourcesOf(const Node& node) const {
    return std::make_shared<std::vector<SourceNode>>(1, SourceNode{node.op, prefix_ + node.name});
  }

  int Watched(const Node& node) { return builder_.AddWatchedNode(node, prefix_, function_); }

  void LowerNode(const Node& node) {
    const std::string_view op = PlainOpName(node);
    Instruction instruction{.role = RoleOf(op)};
    for (const Node* control : node.control_inputs) {
      const ValueId token = nodes_[control->id].token;
      const bool ignores_guards = op == "Merge" || op == "ControlTrigger";
      if (token != kNoValue && !ignores_guards)
        instruction.guards.push_back(KeepIfInvariant(token));
    }
    instruction.inputs = InputsOf(node, instruction.guards);
    const ValueIds& inputs = instruction.inputs;
    instruction.is_conditional =
        !instruction.guards.empty() || !loop_ends_.empty() ||
        std::any_of(inputs.begin(), inputs.end(), [&](ValueId id) { return IsConditional(id); });

    LoweredNode& lowered = nodes_[node.id];
    if (IsDead(instruction)) {
      // A back edge that was read already keeps its value, which is never set.
      if (lowered.outputs.empty())
        lowered.outputs.resize(std::max<size_t>(node.output_types.size(), 1), builder_.dead);
      lowered.token = builder_.dead;
    } else if (!Resolve(node, instruction, lowered)) {
      Emit(node, std::move(instruction), lowered);
    }
  }

  bool IsDead(const Instruction& instruction) const {
    const auto dead_in = [&](const ValueIds& ids) {
      return std::count(ids.begin(), ids.end(), builder_.dead);
    };
    if (instruction.role == Role::kMerge)
      return dead_in(instruction.inputs) == instruction.inputs.size();
    return dead_in(instruction.inputs) + dead_in(instruction.guards) > 0;
  }

  // Finds the node's outputs without an instruction, where that is possible.
  bool Resolve(const Node& node, const Instruction& instruction, LoweredNode& lowered) {
    const std::string_view op = PlainOpName(node);
    const ValueIds& inputs = instruction.inputs;
    if (PassesInputsOn(op) && instruction.guards.empty() &&
        (!instruction.is_conditional || inputs.size() == 1)) {
      lowered.outputs = inputs;
      if (instruction.is_conditional) lowered.token = inputs[0];
      return true;
    }
    if (op == "Merge") return ResolveMerge(inputs, lowered);
    if (instruction.is_conditional) return false;
    if (op == "NoOp" || op == "ControlTrigger") return true;
    if (op == "Const") return ResolveConst(node, lowered);
    if (op == "Switch") {
      const Tensor* predicate = flow_.constant(inputs[1]);
      if (!predicate || predicate->rank() != 0) return false;
      lowered.outputs.resize(2, builder_.dead);
      lowered.outputs[predicate->scalar<bool>()] = inputs[0];
      return true;
    }
    const bool is_call =
        node.function || op == "PartitionedCall" || op == "StatefulPartitionedCall";
    return is_call && Inline(node, inputs, lowered);
  }

  bool ResolveConst(const Node& node, LoweredNode& lowered) {
    const TensorAttr& value = *node.attrs.Find("value")->get_if<TensorAttr>();
    // The kernel reports these.
    if (value.header().dtype() != node.output_types[0] ||
        kObjectTypes.contains(node.output_types[0]))
      return false;
    lowered.outputs.push_back(flow_.AddConstant(value.get()));
    if (builder_.source_lines) builder_.settled.push_back({Watched(node), {}, lowered.outputs});
    return true;
  }

  bool ResolveMerge(const ValueIds& inputs, LoweredNode& lowered) {
    const auto* live =
        std::find_if(inputs.begin(), inputs.end(), [&](ValueId id) { return id != builder_.dead; });
    if (IsConditional(*live) || !loop_ends_.empty()) return false;
    lowered.outputs = {*live, flow_.AddConstant(Tensor::Scalar<int32_t>(live - inputs.begin()))};
    return true;
  }

  bool Inline(const Node& node, const ValueIds& inputs, LoweredNode& lowered) {
    const FunctionAttr function = CalledFunctions(node)[0];
    std::vector<std::string>& stack = builder_.call_stack;
    if (stack.size() >= kMaxInlineDepth || builder_.inlined_nodes >= kMaxInlinedNodes ||
        std::find(stack.begin(), stack.end(), function.name) != stack.end()) {
      return false;
    }
    const FunctionBody body = InstantiateFunction(function, graph_.library());
    TR_REQUIRE(
        inputs.size() == body.arguments.size() && node.output_types.size() == body.results.size(),
        "the function {} has {} arguments and {} results, but the call has {} and {}",
        Quote(function.name), body.arguments.size(), body.results.size(), inputs.size(),
        node.output_types.size());
    const auto check_type = [&](std::string_view what, size_t i, DType declared, DType used) {
      TR_REQUIRE(WithoutRef(declared) == WithoutRef(used) || declared == DType::kInvalid ||
                     used == DType::kInvalid,
                 "{} {} of the function {} is {}, but the call has {}", what, i,
                 Quote(function.name), declared, used);
    };
    std::vector<Endpoint> feeds;
    for (size_t i = 0; i < inputs.size(); ++i) {
      feeds.push_back({body.arguments[i]});
      Tensor& input = flow_.values[inputs[i]];
      if (input.dtype() == DType::kInvalid) input.Describe(feeds[i].dtype());
      check_type("argument", i, feeds[i].dtype(), input.dtype());
    }
    for (size_t i = 0; i < body.results.size(); ++i)
      check_type("result", i, body.results[i].dtype(), node.output_types[i]);

    builder_.inlined_nodes += body.graph->size();
    stack.push_back(function.name);
    const std::vector<ValueId> results =
        GraphLowering(builder_, *body.graph, prefix_ + node.name + "/", function.name)
            .Lower({feeds, body.results, body.effects}, inputs);
    stack.pop_back();
    lowered.outputs.append(results);
    return true;
  }

  void Emit(const Node& node, Instruction instruction, LoweredNode& lowered) {
    instruction.sources = SourcesOf(node);
    instruction.watched_node = Watched(node);
    Bind(node, instruction);
    instruction.is_kept = lowered.is_wanted || instruction.role != Role::kKernel ||
                          (node.schema && HasEffects(*node.schema));
    instruction.is_conditional |= instruction.role != Role::kKernel;
    for (DType dtype : node.output_types)
      instruction.outputs.push_back(builder_.AddValue(dtype, instruction.is_conditional));
    if (!node.schema) instruction.outputs.push_back(builder_.AddValue(DType::kInvalid, false));

    if (instruction.is_conditional &&
        (instruction.outputs.empty() || instruction.role == Role::kSwitch)) {
      lowered.token = instruction.done = builder_.AddValue(DType::kBool, true);
    } else if (instruction.is_conditional) {
      lowered.token = instruction.outputs[0];
    }

    const std::string_view op = PlainOpName(node);
    if (op == "NextIteration") {
      // The value waits apart until the iteration ends, so that this iteration's Merge cannot see
      // it.
      loop_ends_.back().inputs.push_back(instruction.outputs[0]);
      loop_ends_.back().outputs.push_back(ValueOf({const_cast<Node*>(&node)}));
    } else {
      lowered.outputs = instruction.outputs;
    }
    if (op == "Enter" && node.attrs.Bool("is_constant")) invariants_.insert(lowered.outputs[0]);
    flow_.instructions.push_back(std::move(instruction));
  }

  void Bind(const Node& node, Instruction& instruction) {
    if (!node.schema) return;
    try {
      instruction.op =
          node.function ? BindCall(node) : std::make_shared<BoundOp>(*node.schema, AttrsOf(node));
    } catch (Error& error) {
      error.Blame(instruction.Describe());
      builder_.failures.emplace(instruction.sources.get(), error);
      builder_.failed_sources.push_back(instruction.sources);
    }
  }

  Attrs AttrsOf(const Node& node) const {
    Attrs attrs = node.attrs;
    if (node.schema->flags & (kReadsFiles | kWritesFiles)) {
      const GraphOrigin& origin = graph_.origin();
      attrs.Set(kAddedByCallerAttr, !origin.model_folder.empty() && node.id >= origin.model_size);
    }
    return attrs;
  }

  static std::shared_ptr<const BoundOp> BindCall(const Node& node) {
    return BindOp("StatefulPartitionedCall", {{"f", CalledFunctions(node)[0]},
                                              {"Tin", node.schema->InputTypes(node.attrs)},
                                              {"Tout", node.output_types}});
  }

  FlowBuilder& builder_;
  Flow& flow_;
  const Graph& graph_;
  const std::string prefix_;
  const std::string_view function_;
  std::vector<LoweredNode> nodes_;
  std::map<std::pair<int, int>, ValueId> fed_;
  // One for each loop that is open.
  std::vector<Instruction> loop_ends_;
  // Outputs of constant Enter nodes that no loop has claimed yet.
  std::set<ValueId> invariants_;
};

void RequireOps(const FlowBuilder& builder) {
  std::map<std::string, std::string> missing;
  const Error* first_failure = nullptr;
  for (const Instruction& instruction : builder.flow.instructions) {
    if (instruction.op || !instruction.sources) continue;
    const auto failure = builder.failures.find(instruction.sources.get());
    if (failure == builder.failures.end()) {
      missing.emplace(instruction.sources->front().op, instruction.sources->front().name);
    } else if (!first_failure) {
      first_failure = &failure->second;
    }
  }
  std::vector<std::string> descriptions;
  for (const auto& [op, name] : missing)
    descriptions.push_back(Format("{} (node {})", EscapeForTerminal(op), Quote(name)));
  TR_CHECK(missing.empty(), kNotFound,
           "the run needs ops that Tailrace does not have: {}. If they are custom ops, load their "
           "library before the model (--op-library, TAILRACE_OP_LIBRARIES, load_op_library or "
           "TF_LoadLibrary), and load the model again",
           Join(descriptions));
  if (first_failure) throw Error(*first_failure);
}

}  // namespace

Flow Lower(const Graph& graph, const Request& request, Lowering lowering,
           std::string_view function) {
  const bool is_watched = lowering == Lowering::kWatched;
  const std::string prefix = function.empty() ? "" : std::string(function) + "/";
  FlowBuilder builder;
  if (is_watched) builder.source_lines = graph.library()->source_lines();
  Flow& flow = builder.flow;
  for (Endpoint feed : request.feeds) {
    flow.arguments.push_back(flow.AddValue(WithoutRef(feed.dtype())));
    if (!is_watched) continue;
    builder.settled.push_back(
        {builder.AddWatchedNode(*feed.node, prefix, function), {}, {flow.arguments.back()}});
    builder.watched_nodes.back().is_fed = true;
  }
  flow.results = GraphLowering(builder, graph, prefix, function).Lower(request, flow.arguments);
  flow.Prune();
  RequireOps(builder);
  if (is_watched)
    StartWatching(flow, std::move(builder.watched_nodes), std::move(builder.settled), function);
  return std::move(flow);
}

}  // namespace tailrace
