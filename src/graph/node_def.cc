#include "graph/node_def.h"

#include <charconv>

#include "op/attr_proto.h"
#include "wire/reader.h"

namespace tailrace {

NodeDef DecodeNodeDef(const SharedBytes& proto) {
  NodeDef def;
  try {
    for (wire::Reader r(proto.view()); r.Next();) {
      switch (r.field()) {
        case 1:
          def.name = r.Bytes();
          break;
        case 2:
          def.op = r.Bytes();
          break;
        case 3:
          def.inputs.push_back(r.Bytes());
          break;
        case 4:
          def.device = r.Bytes();
          break;
        case 5: {
          const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
          def.attrs.Set(entry.key, DecodeAttrValue(proto.Part(entry.value)));
          break;
        }
        default:
          def.other_fields += r.raw();
      }
    }
  } catch (Error& error) {
    if (!def.name.empty()) error.Blame(Format("node {}", Quote(def.name)));
    throw;
  }
  return def;
}

TensorName ParseTensorName(std::string_view name) {
  const size_t colon = name.rfind(':');
  if (colon == name.npos) return {name};
  int index = 0;
  const auto [end, error] = std::from_chars(name.begin() + colon + 1, name.end(), index);
  if (error != std::errc() || end != name.end() || index < 0) return {name};
  return {name.substr(0, colon), index};
}

}  // namespace tailrace
