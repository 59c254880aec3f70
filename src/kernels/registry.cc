#include "kernels/registry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <memory>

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

// A name's length and its two ends, which are all of a short one.
struct NameKey {
  static constexpr size_t kLongestWhole = 16;

  NameKey() = default;
  explicit NameKey(std::string_view name) : size(name.size()) {
    if (size >= 8) {
      ReadEnds<uint64_t>(name);
    } else if (size >= 4) {
      ReadEnds<uint32_t>(name);
    } else {
      for (unsigned char c : name) head = head << 8 | c;
    }
  }

  template <class Word>
  void ReadEnds(std::string_view name) {
    Word first, last;
    std::memcpy(&first, name.data(), sizeof(Word));
    std::memcpy(&last, name.data() + size - sizeof(Word), sizeof(Word));
    head = first;
    tail = last;
  }

  uint64_t Hash() const { return (head * 31 + tail + size) * 0x9e3779b97f4a7c15 >> 48; }
  bool operator==(const NameKey&) const = default;

  size_t size = 0;
  uint64_t head = 0;
  uint64_t tail = 0;
};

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
    mask_ = slots_.size() - 1;
    for (OpTable table : tables) {
      for (const OpDef& def : table) {
        Slot& slot = SlotFor(def.name);
        TR_CHECK(!slot.def, kInternal, "the op {} is defined twice", def.name);
        slot.def = &def;
        slot.key = NameKey(def.name);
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

  // What Find gives for a short name that it has met before. Otherwise null.
  const OpSchema* FindFamiliar(std::string_view name) const {
    const NameKey key(name);
    if (key.size > NameKey::kLongestWhole) return nullptr;
    for (uint64_t hash = key.Hash();; ++hash) {
      const Slot& slot = slots_[hash & mask_];
      if (slot.key == key || !slot.def) [[likely]] {
        return slot.schema.load(std::memory_order_acquire);
      }
    }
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
    NameKey key;
    const OpDef* def = nullptr;
    std::atomic<const OpSchema*> schema{nullptr};
  };

  Slot& SlotFor(std::string_view name) {
    const NameKey key(name);
    for (uint64_t hash = key.Hash();; ++hash) {
      Slot& slot = slots_[hash & mask_];
      if (!slot.def || (slot.key == key && slot.def->name == name)) return slot;
    }
  }

  std::vector<Slot> slots_;
  size_t mask_;
};

Registry& TheRegistry() {
  // Never destroyed, as other threads may still run ops while the process exits.
  static Registry& registry = *new Registry;
  return registry;
}

// Set once it is made. Unlike a call of TheRegistry, reading this needs no stack frame.
std::atomic<const Registry*> made_registry = nullptr;

[[gnu::noinline]] const OpSchema* FindUnfamiliar(std::string_view name) {
  if (!made_registry.load(std::memory_order_relaxed)) made_registry = &TheRegistry();
  return TheRegistry().Find(name);
}

}  // namespace

[[gnu::flatten]] const OpSchema* FindOp(std::string_view name) {
  const Registry* registry = made_registry.load(std::memory_order_acquire);
  const OpSchema* schema = registry ? registry->FindFamiliar(name) : nullptr;
  return schema ? schema : FindUnfamiliar(name);
}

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
