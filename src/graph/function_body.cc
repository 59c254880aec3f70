#include "graph/function_body.h"

#include <charconv>
#include <unordered_map>

#include "base/arithmetic.h"
#include "graph/add_nodes.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

void Substitute(Attrs& attrs, const Attrs& values);

void Substitute(FunctionAttr& function, const Attrs& values) {
  if (!function.attrs) return;
  Attrs attrs = *function.attrs;
  Substitute(attrs, values);
  function.attrs = std::make_shared<Attrs>(std::move(attrs));
}

// Replaces placeholders by the caller's values.
void Substitute(Attrs& attrs, const Attrs& values) {
  for (const Attr& attr : attrs.entries()) {
    if (const auto* placeholder = attr.value.get_if<AttrPlaceholder>()) {
      const AttrValue* value = values.Find(placeholder->name);
      TR_REQUIRE(value, "the attribute {} has no value", Quote(placeholder->name));
      attrs.Set(attr.name, *value);
    } else if (const auto* function = attr.value.get_if<FunctionAttr>()) {
      FunctionAttr copy = *function;
      Substitute(copy, values);
      attrs.Set(attr.name, std::move(copy));
    } else if (const auto* functions = attr.value.get_if<std::vector<FunctionAttr>>()) {
      std::vector<FunctionAttr> copies = *functions;
      for (FunctionAttr& copy : copies) Substitute(copy, values);
      attrs.Set(attr.name, std::move(copies));
    }
  }
}

// "argument", "argument:2", "node:output" or "node:output:2", or "^node".
struct Reference {
  explicit Reference(std::string_view text) {
    if (text.starts_with('^')) text.remove_prefix(1);
    const TensorName parts = ParseTensorName(text);
    if (parts.node.size() < text.size()) index = parts.index;
    const size_t colon = parts.node.find(':');
    name = parts.node.substr(0, colon);
    if (colon != text.npos) output = parts.node.substr(colon + 1);
  }

  std::string_view name;
  std::string_view output;
  int index = 0;
};

// TensorFlow keeps a function's stateful nodes even when no result needs them, except for these.
bool IsPureDespiteState(const Node& node) {
  return node.op == "ReadVariableOp" || node.op == "ResourceGather" ||
         node.op == "ResourceGatherNd";
}

class Instantiation {
 public:
  Instantiation(const Function& function, Attrs attrs, std::shared_ptr<FunctionLibrary> library)
      : function_(function), attrs_(std::move(attrs)), body_{MakeRef<Graph>(std::move(library))} {}

  FunctionBody Build() && {
    function_.signature().CompleteAttrs(attrs_);
    Decode();
    AddArguments();
    const auto stored_index = [&](std::string_view input) { return StoredIndex(input); };
    const auto endpoint = [&](std::string_view input, Node* node) { return Resolve(input, node); };
    const auto adjust = [&](Node& node) { Substitute(node.attrs, attrs_); };
    nodes_ = AddNodes(*body_.graph, defs_, {stored_index, endpoint, adjust});
    AddResults();
    AddEffects();
    return std::move(body_);
  }

 private:
  void Decode() {
    const SharedBytes& proto = function_.proto();
    for (wire::Reader r(proto.view()); r.Next();) {
      if (r.field() == 3) {
        const NodeDef& def = defs_.emplace_back(DecodeNodeDef(proto.Part(r.Bytes())));
        TR_REQUIRE(by_name_.emplace(def.name, by_name_.size()).second, "two nodes are named {}",
                   Quote(def.name));
      } else if (r.field() == 4) {
        const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
        returns_[entry.key] = entry.value;
      } else if (r.field() == 6) {
        control_returns_.push_back(wire::ReadMapEntry(r.Bytes()).value);
      }
    }
  }

  void AddArguments() {
    const std::vector<DType> types = function_.signature().InputTypes(attrs_);
    for (const ArgSchema& arg : function_.signature().inputs) {
      std::vector<Node*>& items = arguments_[arg.name];
      for (int64_t i = 0; i < arg.Length(attrs_); ++i) {
        Node node{.name = arg.name, .op = "Placeholder"};
        while (by_name_.contains(node.name) || body_.graph->Find(node.name))
          node.name += Format("_{}", i);
        node.attrs.Set("dtype", WithoutRef(types[body_.arguments.size()]));
        items.push_back(body_.arguments.emplace_back(body_.graph->Add(std::move(node))));
      }
    }
  }

  int StoredIndex(std::string_view text) const {
    const Reference reference(text);
    const auto found = by_name_.find(reference.name);
    const bool is_argument = reference.output.empty() && arguments_.contains(reference.name) &&
                             (!text.starts_with('^') || found == by_name_.end());
    TR_REQUIRE(is_argument || found != by_name_.end(), "{} is not in the function", Quote(text));
    return is_argument ? NodeSource::kOutside : found->second;
  }

  // Item `offset` of what the text names.
  Endpoint Resolve(std::string_view text, Node* node, int offset = 0) const {
    const Reference reference(text);
    const int64_t index = int64_t{reference.index} + offset;
    if (!node) {
      const std::vector<Node*>& items = arguments_.at(reference.name);
      TR_REQUIRE(InRange(index, items.size()), "there is no {}", Quote(text));
      return {items[index]};
    }
    if (text.starts_with('^') || !node->schema) return {node};
    int64_t first = 0;
    for (const ArgSchema& arg : node->schema->outputs) {
      const int64_t length = arg.Length(node->attrs);
      if (arg.name == reference.output && index < length)
        return {node, static_cast<int>(first + index)};
      first += length;
    }
    Fail(Code::kInvalidArgument, "{} is not an output of {}", Quote(text), node->op);
  }

  void AddResults() {
    const std::vector<DType> types = function_.signature().OutputTypes(attrs_);
    for (const ArgSchema& arg : function_.signature().outputs) {
      const auto found = returns_.find(arg.name);
      TR_REQUIRE(found != returns_.end(), "the result {} is not set", Quote(arg.name));
      const int stored = StoredIndex(found->second);
      for (int i = 0; i < arg.Length(attrs_); ++i) {
        const Endpoint result = Resolve(found->second, stored >= 0 ? nodes_[stored] : nullptr, i);
        const DType expected = WithoutRef(types[body_.results.size()]);
        TR_REQUIRE(!result.node->schema || WithoutRef(result.dtype()) == expected,
                   "the result {} must be {}, but is {}", Quote(arg.name), expected,
                   result.dtype());
        body_.results.push_back(result);
      }
    }
  }

  void AddEffects() {
    std::vector<bool> is_effect(nodes_.size());
    for (std::string_view name : control_returns_) {
      const auto found = by_name_.find(name);
      TR_REQUIRE(found != by_name_.end(), "the control result {} is not in the function",
                 Quote(name));
      is_effect[found->second] = true;
    }
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = *nodes_[i];
      if (is_effect[i] ||
          (node.schema && node.schema->has(kStateful) && !IsPureDespiteState(node))) {
        body_.effects.push_back(nodes_[i]);
      }
    }
  }

  const Function& function_;
  Attrs attrs_;
  FunctionBody body_;
  std::vector<NodeDef> defs_;
  std::vector<Node*> nodes_;
  std::unordered_map<std::string_view, int> by_name_;
  std::unordered_map<std::string_view, std::vector<Node*>> arguments_;
  std::unordered_map<std::string_view, std::string_view> returns_;
  std::vector<std::string_view> control_returns_;
};

}  // namespace

FunctionBody InstantiateFunction(const FunctionAttr& call,
                                 const std::shared_ptr<FunctionLibrary>& library) {
  const std::shared_ptr<const Function> function = library->Get(call.name);
  try {
    return Instantiation(*function, call.attrs ? *call.attrs : Attrs(), library).Build();
  } catch (Error& error) {
    error.AddContext(Format("function {}", Quote(call.name)));
    throw;
  }
}

}  // namespace tailrace
