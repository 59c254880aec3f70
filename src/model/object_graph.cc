#include "model/object_graph.h"

#include "base/arithmetic.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

constexpr std::string_view kCheckpointGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

SavedObject::Child DecodeChild(std::string_view proto) {
  SavedObject::Child child;
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1) child.id = r.Int32();
    if (r.field() == 2) child.name = r.Bytes();
  }
  return child;
}

std::vector<SavedObject::Child> DecodeChildren(std::string_view object) {
  std::vector<SavedObject::Child> children;
  for (wire::Reader r(object); r.Next();) {
    if (r.field() == 1) children.push_back(DecodeChild(r.Bytes()));
  }
  return children;
}

// An optimiser's slot variables are not children. It lists them by variable and slot name.
using Slots = std::map<std::pair<int32_t, std::string_view>, int32_t>;

Slots DecodeSlots(std::string_view object) {
  Slots slots;
  for (wire::Reader r(object); r.Next();) {
    if (r.field() != 3) continue;
    const SavedObject::Child key = DecodeChild(r.Bytes());
    for (wire::Reader slot(r.Bytes()); slot.Next();) {
      if (slot.field() == 3) slots[{key.id, key.name}] = slot.Int32();
    }
  }
  return slots;
}

SavedObject DecodeObject(std::string_view proto) {
  SavedObject object{.proto = proto, .children = DecodeChildren(proto)};
  for (wire::Reader r(proto); r.Next();) {
    if ((r.field() >= 4 && r.field() <= 10) || r.field() == 12) {
      object.kind = static_cast<SavedObject::Kind>(r.field());
      object.details = r.Bytes();
    }
  }
  return object;
}

}  // namespace

ObjectGraph::ObjectGraph(std::string_view proto, const BundleReader& checkpoint)
    : checkpoint_(checkpoint) {
  for (wire::Reader r(proto); r.Next();) {
    if (r.field() == 1) objects_.push_back(DecodeObject(r.Bytes()));
    if (r.field() != 2) continue;
    const auto [name, function] = wire::ReadMapEntry(r.Bytes());
    functions_[name] = function;
  }
  FindCheckpointKeys();
}

const SavedObject& ObjectGraph::object(int64_t id) const {
  TR_CHECK(InRange(id, objects_.size()), kDataLoss,
           "the object graph refers to object {}, but has only {}", id, objects_.size());
  return objects_[id];
}

// The two graphs may number their objects differently. Objects correspond when the same names lead
// to them.
std::map<int32_t, int32_t> ObjectGraph::MatchObjects(
    const std::vector<std::string_view>& twins) const {
  std::map<int32_t, int32_t> twin_of;
  std::vector<int32_t> pending;
  const auto match = [&](int32_t id, int32_t twin_id) {
    if (InRange(twin_id, twins.size()) && twin_of.emplace(id, twin_id).second)
      pending.push_back(id);
  };
  match(0, 0);
  while (!pending.empty()) {
    const int32_t id = pending.back();
    pending.pop_back();
    std::map<std::string_view, int32_t> children;
    for (const SavedObject::Child& child : object(id).children) children[child.name] = child.id;
    for (const SavedObject::Child& twin : DecodeChildren(twins[twin_of[id]])) {
      if (children.contains(twin.name)) match(children[twin.name], twin.id);
    }
  }
  for (const auto& [id, twin_id] : std::map(twin_of)) {
    Slots twin_slots = DecodeSlots(twins[twin_id]);
    for (const auto& [key, slot_id] : DecodeSlots(object(id).proto)) {
      if (!twin_of.contains(key.first)) continue;
      const auto twin = twin_slots.find({twin_of[key.first], key.second});
      if (twin != twin_slots.end()) match(slot_id, twin->second);
    }
  }
  return twin_of;
}

void ObjectGraph::FindCheckpointKeys() {
  const Tensor stored = checkpoint_.Read(kCheckpointGraphKey);
  std::vector<std::string_view> twins;
  for (wire::Reader r(stored.scalar<TString>()); r.Next();) {
    if (r.field() == 1) twins.push_back(r.Bytes());
  }
  for (const auto& [id, twin_id] : MatchObjects(twins)) {
    for (wire::Reader r(twins[twin_id]); r.Next();) {
      if (r.field() != 2 || !InRange(id, objects_.size())) continue;
      objects_[id].checkpoint_keys.emplace(wire::FindBytes(r.Bytes(), 1),
                                           wire::FindBytes(r.Bytes(), 3));
    }
  }
}

std::string_view ObjectGraph::FindFunction(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? std::string_view() : found->second;
}

std::vector<int64_t> ObjectGraph::Captures(std::string_view function_name) const {
  std::vector<int64_t> ids;
  for (wire::Reader r(FindFunction(function_name)); r.Next();) {
    if (r.field() == 2) r.ForEachInt([&](int64_t id) { ids.push_back(id); });
  }
  return ids;
}

void ObjectGraph::Restore(int64_t id, Variable& variable) const {
  const auto& keys = object(id).checkpoint_keys;
  const auto key = keys.find("VARIABLE_VALUE");
  if (key != keys.end()) variable.Assign(checkpoint_.Read(key->second));
}

}  // namespace tailrace
