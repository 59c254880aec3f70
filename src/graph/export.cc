#include "graph/export.h"

#include "op/attr_proto.h"
#include "wire/writer.h"

namespace tailrace {

std::string EncodeGraphDef(const Graph& graph) {
  std::string library;
  for (const auto& function : graph.library()->All()) {
    wire::Writer writer(library);
    wire::AddBytes(writer, 1, function->proto().view());
  }
  for (const std::string& field : graph.other_library_fields()) library += field;

  std::string proto;
  wire::Writer writer(proto);
  const auto add = [&](uint32_t field, std::string_view message) {
    TR_REQUIRE(proto.size() + message.size() < INT32_MAX,
               "the graph does not fit in the 2 GiB of a protobuf message");
    wire::AddBytes(writer, field, message);
  };
  for (int id = 0; id < graph.size(); ++id) add(1, EncodeNodeDef(*graph.node(id)));
  add(2, library);
  add(4, EncodeVersionDef(graph.versions()));
  return proto;
}

std::string EncodeVersionDef(const GraphVersions& versions) {
  std::string proto;
  wire::Writer writer(proto);
  if (versions.producer) writer.add_int32(1, versions.producer);
  if (versions.min_consumer) writer.add_int32(2, versions.min_consumer);
  return proto;
}

std::string EncodeNodeDef(const Node& node) {
  std::vector<std::string> inputs;
  for (Endpoint input : node.inputs) {
    inputs.push_back(input.index == 0 ? input.node->name : ToString(input));
  }
  for (const Node* control : node.control_inputs) inputs.push_back('^' + control->name);
  return EncodeNodeDef(node, node.name, inputs);
}

std::string EncodeNodeDef(const Node& node, std::string_view name,
                          std::span<const std::string> inputs) {
  std::string proto;
  wire::Writer writer(proto);
  wire::AddBytes(writer, 1, name);
  writer.add_string(2, node.op);
  for (const std::string& input : inputs) writer.add_string(3, input);
  if (!node.device.empty()) writer.add_string(4, node.device);
  AppendAttrMap(node.attrs, 5, proto);
  proto += node.other_fields;
  return proto;
}

}  // namespace tailrace
