#include "base/mapped_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>

#include "base/mutex.h"

namespace tailrace {
namespace {

constexpr size_t kSmallestUnloaded = 64 << 10;

struct Mappings {
  Mutex mutex;
  std::map<uintptr_t, uintptr_t> start_by_end;
};

// Never destroyed, as a model may outlive static destructors.
Mappings& LiveMappings() {
  static auto* const mappings = new Mappings;
  return *mappings;
}

uintptr_t Start(std::string_view bytes) { return reinterpret_cast<uintptr_t>(bytes.data()); }
uintptr_t End(std::string_view bytes) { return Start(bytes) + bytes.size(); }

bool IsMapped(std::string_view bytes) {
  Mappings& mappings = LiveMappings();
  const Lock lock(mappings.mutex);
  const auto found = mappings.start_by_end.lower_bound(End(bytes));
  return found != mappings.start_by_end.end() && found->second <= Start(bytes);
}

}  // namespace

void RememberMapping(std::string_view mapping) {
  const Lock lock(LiveMappings().mutex);
  LiveMappings().start_by_end[End(mapping)] = Start(mapping);
}

void ForgetMapping(std::string_view mapping) {
  const Lock lock(LiveMappings().mutex);
  LiveMappings().start_by_end.erase(End(mapping));
}

void Unload(std::string_view mapped) {
  if (mapped.size() < kSmallestUnloaded) return;
  static const size_t page = sysconf(_SC_PAGESIZE);
  const size_t lead = Start(mapped) % page;
  madvise(const_cast<char*>(mapped.data() - lead), mapped.size() + lead, MADV_DONTNEED);
}

void UnloadIfMapped(std::string_view bytes) {
  if (bytes.size() >= kSmallestUnloaded && IsMapped(bytes)) Unload(bytes);
}

}  // namespace tailrace
