#include "capi/ownership.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <cstdio>
#include <cstdlib>
#include <deque>

#include "base/live_objects.h"
#include "capi/guard.h"
#include "tailrace/leaks.h"
#include "tensor/tensor.h"

namespace tailrace::capi {
namespace {

constexpr size_t kRememberedDeletes = 1 << 14;

using ownership::HandleCounter;

std::atomic<HandleCounter*> counters{nullptr};
// For threads that are exiting.
std::atomic<int64_t> shared_count{0};

HandleCounter* TakeCounter() {
  for (HandleCounter* counter = counters; counter; counter = counter->next) {
    if (!counter->is_taken.exchange(true)) return counter;
  }
  auto* counter = new (std::nothrow) HandleCounter;
  if (!counter) return nullptr;
  counter->next = counters;
  while (!counters.compare_exchange_weak(counter->next, counter)) {
  }
  return counter;
}

struct Ledger {
  struct Corpse {
    void* memory;
    void (*free)(void*);
  };

  LiveObjects alive;
  // Guards the rest.
  Mutex mutex;
  // How each object was made and deleted.
  std::unordered_map<const void*, std::string> deleted;
  std::deque<Corpse> quarantine;
};

// Never destroyed: callers delete objects while the process exits.
Ledger& TheLedger() {
  static Ledger& ledger = *new Ledger;
  return ledger;
}

// "TF_NewTensor, called from ./program+0x11a9", which addr2line turns into a line.
std::string DescribeCall(const char* call) {
  void* frames[16];
  const int count = backtrace(frames, std::size(frames));
  Dl_info own, other;
  if (!dladdr(&counters, &own)) return call;
  // A sanitizer's wrapper of backtrace() comes before our own frames.
  bool has_entered = false;
  for (void* frame : std::span(frames, count)) {
    // A return address can belong to the line after the call.
    const char* address = static_cast<const char*>(frame) - 1;
    if (!dladdr(address, &other)) continue;
    const bool is_own = other.dli_fbase == own.dli_fbase;
    has_entered |= is_own;
    if (is_own || !has_entered) continue;
    // A program that is not position-independent is known by its absolute addresses.
    const auto base = reinterpret_cast<uintptr_t>(other.dli_fbase);
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - (base >> 24 ? base : 0);
    return Format("{}, called from {}+{:#x}", call, EscapeForTerminal(other.dli_fname), offset);
  }
  return call;
}

void Print(const std::string& finding) {
  std::fprintf(stderr, "tailrace: leak check: %s\n", finding.c_str());
}

int64_t Report(std::string_view when) {
  const auto [count, lines] = TheLedger().alive.Summarise();
  if (count > 0) {
    Print(Format("{} {} still alive{}:{}", count, count == 1 ? "object is" : "objects are", when,
                 lines));
  }
  return count;
}

// This runs after the program's own exit handlers and static destructors.
[[gnu::destructor]] void ReportAtExit() {
  if (IsCheckingLeaks()) Guard(nullptr, [] { Report(" at exit"); });
}

bool IsAskedForByEnvironment() {
  const char* setting = std::getenv("TAILRACE_CHECK_LEAKS");
  return setting && std::string_view(setting) == "1";
}

}  // namespace

namespace ownership {

std::atomic<bool> is_checking{IsAskedForByEnvironment()};

void CountWithoutCounter(int change) noexcept {
  struct Lease {
    Lease() { PerThread<HandleCounter*>() = TakeCounter(); }
    ~Lease() {
      if (auto* counter = std::exchange(PerThread<HandleCounter*>(), nullptr))
        counter->is_taken = false;
    }
  };
  thread_local bool has_leased = false;
  if (!std::exchange(has_leased, true)) thread_local const Lease lease;
  shared_count += change;
}

void Record(ObjectKind kind, const void* object, const char* call, const Tensor* value) noexcept {
  Guard(nullptr, [&] {
    Ledger& ledger = TheLedger();
    ledger.alive.Add(object, Format("{}{} made by {}", kind.name,
                                    value ? " " + ToString(*value) : "", DescribeCall(call)));
    const Lock lock(ledger.mutex);
    ledger.deleted.erase(object);
  });
}

bool RecordDelete(const void* object, const char* call) noexcept {
  return Guard(nullptr, true, [&] {
    Ledger& ledger = TheLedger();
    const std::string deleter = DescribeCall(call);
    const Lock lock(ledger.mutex);
    if (const auto description = ledger.alive.Remove(object)) {
      ledger.deleted[object] = Format("{}\n  was already deleted by {}", *description, deleter);
      return true;
    }
    // An object that was made before checking began is in neither list.
    const auto found = ledger.deleted.find(object);
    if (found == ledger.deleted.end()) return true;
    Print(Format("double delete by {}:\n  the {}", deleter, found->second));
    return false;
  });
}

void Quarantine(void* memory, void (*free)(void*)) noexcept {
  Guard(nullptr, [&] {
    Ledger& ledger = TheLedger();
    const Lock lock(ledger.mutex);
    ledger.quarantine.push_back({memory, free});
    if (ledger.quarantine.size() <= kRememberedDeletes) return;
    const Ledger::Corpse oldest = ledger.quarantine.front();
    ledger.quarantine.pop_front();
    ledger.deleted.erase(oldest.memory);
    oldest.free(oldest.memory);
  });
}

}  // namespace ownership

bool WasDeleted(const void* object) noexcept {
  if (!IsCheckingLeaks()) return false;
  const Lock lock(TheLedger().mutex);
  return TheLedger().deleted.contains(object);
}

}  // namespace tailrace::capi

using namespace tailrace;
using namespace tailrace::capi;

void TR_SetCheckLeaks(unsigned char enabled) {
  if (ownership::is_checking.exchange(enabled) == (enabled != 0)) return;
  Guard(nullptr, [] {
    Ledger& ledger = TheLedger();
    const Lock lock(ledger.mutex);
    ledger.alive.Clear();
    ledger.deleted.clear();
    for (const Ledger::Corpse& corpse : ledger.quarantine) corpse.free(corpse.memory);
    ledger.quarantine.clear();
  });
}

int64_t TR_ReportLeaks() {
  return Guard(nullptr, [] { return Report(""); });
}

int64_t TR_LiveHandleCount() {
  int64_t total = shared_count;
  for (const HandleCounter* counter = counters; counter; counter = counter->next) {
    total += counter->count;
  }
  return total;
}
