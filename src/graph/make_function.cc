#include "graph/make_function.h"

#include <cctype>
#include <map>

#include "graph/export.h"
#include "graph/op_def_proto.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

// An argument's name must match [a-z][a-z0-9_]*.
std::string ArgumentName(std::string_view node_name) {
  std::string name;
  for (const unsigned char c : node_name) {
    const bool is_letter = c < 128 && std::isalpha(c);
    if (name.empty() && !is_letter) continue;
    name += is_letter || std::isdigit(c) ? static_cast<char>(std::tolower(c)) : '_';
  }
  return name.empty() ? "unknown" : name;
}

class FunctionMaker {
 public:
  FunctionMaker(const Graph& graph, const FunctionOutline& outline)
      : graph_(graph), outline_(outline), signature_{.name = outline.name} {}

  std::string Encode() {
    TR_REQUIRE(!outline_.name.empty(), "a function needs a name");
    // Names that the caller chose come first, so that they stay as they are.
    for (const std::string& name : outline_.output_names) {
      TR_REQUIRE(suffixes_.emplace(name, 0).second, "two outputs are named {}", Quote(name));
    }
    AddInputs();
    AddBody();
    AddOutputs();
    const std::string signature_tail = AddControlOutputs();
    if (outline_.append_hash) {
      const size_t hash = std::hash<std::string>()(EncodeOpDef(signature_) + fields_);
      signature_.name += Format("_{:016x}", hash);
    }
    std::string proto;
    wire::Writer(proto).add_bytes(1, EncodeOpDef(signature_) + signature_tail);
    return proto + fields_;
  }

 private:
  std::string Unique(const std::string& wanted) {
    std::string name = wanted;
    while (!suffixes_.emplace(name, 0).second) name = Format("{}_{}", wanted, suffixes_[wanted]++);
    return name;
  }

  DType ArgumentType(Endpoint endpoint) const {
    graph_.CheckEndpoint(endpoint);
    const DType dtype = endpoint.dtype();
    TR_REQUIRE(SizeOf(dtype) > 0, "a function cannot take or give {}, which is {}", endpoint,
               dtype);
    return dtype;
  }

  void AddInputs() {
    for (Endpoint input : outline_.inputs) {
      const DType dtype = ArgumentType(input);
      const std::string name = Unique(ArgumentName(input.node->name));
      TR_REQUIRE(arguments_.emplace(std::pair(input.node->id, input.index), name).second,
                 "{} is an input twice", input);
      signature_.inputs.push_back({name, dtype});
    }
  }

  // The name of an input that the node makes, or null.
  const std::string* ArgumentFrom(const Node& node) const {
    const auto found = arguments_.lower_bound({node.id, 0});
    return found != arguments_.end() && found->first.first == node.id ? &found->second : nullptr;
  }

  std::vector<const Node*> BodyNodes() const {
    if (outline_.body) return *outline_.body;
    std::vector<const Node*> nodes;
    for (int id = 0; id < graph_.size(); ++id) {
      const Node& node = *graph_.node(id);
      if (!ArgumentFrom(node)) {
        nodes.push_back(&node);
        continue;
      }
      TR_REQUIRE(node.output_types.size() == 1,
                 "{} makes an input and has other outputs too, so the body must be listed",
                 DescribeNode(node.name, node.op));
    }
    return nodes;
  }

  void AddBody() {
    const std::vector<const Node*> nodes = BodyNodes();
    for (const Node* node : nodes) {
      TR_REQUIRE(node && node->graph == &graph_, "an operation of the body is not in the graph");
      TR_REQUIRE(node_names_.emplace(node->id, Unique(node->name)).second,
                 "{} is in the body twice", DescribeNode(node->name, node->op));
      if (node->schema && node->schema->has(kStateful)) signature_.flags |= kStateful;
    }
    for (const Node* node : nodes) {
      std::vector<std::string> inputs;
      for (Endpoint input : node->inputs) inputs.push_back(Spell(input));
      for (const Node* control : node->control_inputs) {
        const std::string* argument = ArgumentFrom(*control);
        inputs.push_back('^' + (argument ? *argument : NameInBody(*control)));
      }
      writer_.add_bytes(3, EncodeNodeDef(*node, NameInBody(*node), inputs));
    }
  }

  const std::string& NameInBody(const Node& node) const {
    const auto found = node_names_.find(node.id);
    TR_REQUIRE(node.graph == &graph_ && found != node_names_.end(),
               "{} is needed, but is neither in the body nor an input",
               DescribeNode(node.name, node.op));
    return found->second;
  }

  // "argument" or "node:output:0".
  std::string Spell(Endpoint value) const {
    const Node& node = *value.node;
    const auto argument = arguments_.find({node.id, value.index});
    if (argument != arguments_.end()) return argument->second;
    const std::string& name = NameInBody(node);
    TR_CHECK(node.schema, kNotFound, "Tailrace has no op named {}", Quote(node.op));
    const ArgSchema* output = node.schema->outputs.data();
    int64_t index = value.index;
    while (index >= output->Length(node.attrs)) index -= (output++)->Length(node.attrs);
    return Format("{}:{}:{}", name, output->name, index);
  }

  void AddOutputs() {
    for (size_t i = 0; i < outline_.outputs.size(); ++i) {
      const Endpoint output = outline_.outputs[i];
      const DType dtype = ArgumentType(output);
      const std::string name = outline_.output_names.empty()
                                   ? Unique(ArgumentName(output.node->name))
                                   : outline_.output_names.at(i);
      signature_.outputs.push_back({name, dtype});
      wire::AddMapEntry(writer_, 4, name, Spell(output));
    }
  }

  // Returns the OpDef fields that an OpSchema lacks.
  std::string AddControlOutputs() {
    std::string tail;
    wire::Writer signature(tail);
    if (!outline_.description.empty()) signature.add_string(6, outline_.description);
    std::set<std::string> names;
    for (size_t i = 0; i < outline_.control_outputs.size(); ++i) {
      const Node* node = outline_.control_outputs[i];
      TR_REQUIRE(node, "control output {} is null", i);
      const std::string& name =
          outline_.control_output_names.empty() ? node->name : outline_.control_output_names.at(i);
      TR_REQUIRE(names.insert(name).second, "two control outputs are named {}", Quote(name));
      signature.add_string(20, name);
      wire::AddMapEntry(writer_, 6, name, NameInBody(*node));
    }
    return tail;
  }

  const Graph& graph_;
  const FunctionOutline& outline_;
  OpSchema signature_;
  // The FunctionDef without its signature.
  std::string fields_;
  wire::Writer writer_{fields_};
  // Every name in use, with the next suffix to try for it.
  StringMap<int> suffixes_;
  // By node id, and output.
  std::map<std::pair<int, int>, std::string> arguments_;
  std::map<int, std::string> node_names_;
};

}  // namespace

std::shared_ptr<const Function> MakeFunction(const Graph& graph, const FunctionOutline& outline) {
  try {
    return std::make_shared<Function>(SharedBytes(FunctionMaker(graph, outline).Encode()));
  } catch (Error& error) {
    error.AddContext(Format("function {}", Quote(outline.name)));
    throw;
  }
}

}  // namespace tailrace
