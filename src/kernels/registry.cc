#include "kernels/registry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>

#include "base/arithmetic.h"

namespace tailrace {

#define TR_OP_TABLE(name) OpTable name();
#include "kernels/op_tables.def"
#undef TR_OP_TABLE

namespace {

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
    if (schema || !slot.def) return schema;
    auto parsed = std::make_unique<OpSchema>(ParseSchema(*slot.def));
    return slot.schema.compare_exchange_strong(schema, parsed.get()) ? parsed.release() : schema;
  }

  std::vector<const OpSchema*> All() {
    std::vector<const OpSchema*> schemas;
    for (const Slot& slot : slots_) {
      if (slot.def) schemas.push_back(Find(slot.def->name));
    }
    std::sort(schemas.begin(), schemas.end(),
              [](const OpSchema* a, const OpSchema* b) { return a->name < b->name; });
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

}  // namespace tailrace
