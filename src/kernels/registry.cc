#include "kernels/registry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>

#include "base/arithmetic.h"
#include "kernels/add_ops.h"

namespace tailrace {

#define TR_OP_TABLE(name) OpTable name();
#include "kernels/op_tables.def"
#undef TR_OP_TABLE

namespace {

void (*op_loader)() = nullptr;

bool IsBefore(const OpSchema* a, const OpSchema* b) { return a->name < b->name; }

// Sorted by name. A new list replaces it, and the old one stays for whoever is reading it.
struct CustomOps {
  std::vector<const OpSchema*> ops;
  const CustomOps* replaced = nullptr;
};
std::atomic<const CustomOps*> custom_ops = nullptr;

std::span<const OpSchema* const> CurrentCustomOps() {
  const CustomOps* current = custom_ops.load(std::memory_order_acquire);
  return current ? std::span(current->ops) : std::span<const OpSchema* const>();
}

const OpSchema* FindCustomOp(std::string_view name) {
  const std::span<const OpSchema* const> ops = CurrentCustomOps();
  const auto found = std::partition_point(ops.begin(), ops.end(),
                                          [&](const OpSchema* op) { return op->name < name; });
  return found != ops.end() && (*found)->name == name ? *found : nullptr;
}

// An open-addressed table, because eager execution looks up a name on every call.
class Registry {
 public:
  Registry() {
    const OpTable tables[] = {
#define TR_OP_TABLE(name) name(),
#include "kernels/op_tables.def"
#undef TR_OP_TABLE
    };
    size_t count = 0;
    for (OpTable table : tables) count += table.size();
    slots_ = std::vector<Slot>(std::bit_ceil(2 * count));
    for (OpTable table : tables) {
      for (const OpDef& def : table) {
        Slot& slot = SlotFor(def.name);
        TR_CHECK(!slot.def, kInternal, "the op {} is defined twice", def.name);
        slot.def = &def;
      }
    }
  }

  const OpSchema* Find(std::string_view name) {
    Slot& slot = SlotFor(name);
    const OpSchema* schema = slot.schema.load(std::memory_order_acquire);
    if (schema) return schema;
    if (op_loader) op_loader();
    if (!slot.def) return FindCustomOp(name);
    auto parsed = std::make_unique<OpSchema>(ParseSchema(*slot.def));
    return slot.schema.compare_exchange_strong(schema, parsed.get()) ? parsed.release() : schema;
  }

  bool IsBuiltIn(std::string_view name) { return SlotFor(name).def != nullptr; }

  std::vector<const OpSchema*> All() {
    std::vector<const OpSchema*> schemas;
    for (const Slot& slot : slots_) {
      if (slot.def) schemas.push_back(Find(slot.def->name));
    }
    for (const OpSchema* op : CurrentCustomOps()) schemas.push_back(op);
    std::sort(schemas.begin(), schemas.end(), IsBefore);
    return schemas;
  }

 private:
  struct Slot {
    const OpDef* def = nullptr;
    std::atomic<const OpSchema*> schema{nullptr};
  };

  Slot& SlotFor(std::string_view name) {
    uint64_t hash = 0;
    for (char c : name) hash = hash * 33 + c;
    for (hash = HashCombine(0, hash);; ++hash) {
      Slot& slot = slots_[hash & (slots_.size() - 1)];
      if (!slot.def || slot.def->name == name) return slot;
    }
  }

  std::vector<Slot> slots_;
};

Registry& TheRegistry() {
  // Never destroyed, as other threads may still run ops while the process exits.
  static Registry& registry = *new Registry;
  return registry;
}

}  // namespace

const OpSchema* FindOp(std::string_view name) { return TheRegistry().Find(name); }

const OpSchema& GetOp(std::string_view name) {
  const OpSchema* schema = FindOp(name);
  TR_CHECK(schema, kNotFound, "Tailrace has no op named {}", Quote(name));
  return *schema;
}

std::vector<const OpSchema*> AllOps() { return TheRegistry().All(); }

void CheckOpNamesAreFree(std::span<const OpSchema* const> ops) {
  for (const OpSchema* op : ops) {
    TR_CHECK(!TheRegistry().IsBuiltIn(op->name), kAlreadyExists,
             "the op {} already exists: it is built in", Quote(op->name));
    TR_CHECK(!FindCustomOp(op->name), kAlreadyExists,
             "the op {} already exists: another library has registered it", Quote(op->name));
  }
}

void AddOps(std::span<const OpSchema* const> ops) {
  if (ops.empty()) return;
  auto next = std::make_unique<CustomOps>(CustomOps{{ops.begin(), ops.end()}, custom_ops.load()});
  for (const OpSchema* op : CurrentCustomOps()) next->ops.push_back(op);
  std::sort(next->ops.begin(), next->ops.end(), IsBefore);
  custom_ops.store(next.release(), std::memory_order_release);
}

void SetOpLoader(void (*load)()) { op_loader = load; }

}  // namespace tailrace
