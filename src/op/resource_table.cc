#include "op/resource_table.h"

namespace tailrace {
namespace {

// Clang 14 cannot compare a tuple of views with a tuple of strings.
struct WantedKey {
  using Views = std::tuple<std::string_view, std::string_view, std::string_view>;

  friend bool operator<(const WantedKey& wanted, const Views& key) { return wanted.views < key; }
  friend bool operator<(const Views& key, const WantedKey& wanted) { return key < wanted.views; }

  Views views;
};

}  // namespace

ObjectRef ResourceTable::FindOrCreate(std::string_view kind, std::string_view container,
                                      std::string_view name, FunctionRef<ObjectRef()> make) {
  if (name == kAnonymousName) return make();
  const Lock lock(mutex_);
  auto found = objects_.find(WantedKey{{name, container, kind}});
  if (found == objects_.end()) found = objects_.emplace(Key(name, container, kind), make()).first;
  return found->second;
}

void ResourceTable::Remove(const Object& object) {
  const Lock lock(mutex_);
  std::erase_if(objects_, [&](const auto& entry) { return entry.second.get() == &object; });
}

void ResourceTable::Clear() {
  const Lock lock(mutex_);
  objects_.clear();
}

}  // namespace tailrace
