#include "base/live_objects.h"

#include <map>

#include "base/format.h"

namespace tailrace {

constexpr size_t kMaxLines = 50;

void LiveObjects::Add(const void* object, std::string description) {
  const Lock lock(mutex_);
  entries_.emplace(object, Entry{std::move(description), ++added_});
}

std::optional<std::string> LiveObjects::Remove(const void* object) {
  const Lock lock(mutex_);
  const auto found = entries_.find(object);
  if (found == entries_.end()) return std::nullopt;
  return std::move(entries_.extract(found).mapped().description);
}

void LiveObjects::Clear() {
  const Lock lock(mutex_);
  entries_.clear();
}

uint64_t LiveObjects::Mark() const {
  const Lock lock(mutex_);
  return added_;
}

LiveObjects::Summary LiveObjects::Summarise(uint64_t mark) const {
  const Lock lock(mutex_);
  Summary summary;
  std::map<std::string_view, int64_t> counts;
  for (const auto& [object, entry] : entries_) {
    if (entry.serial <= mark) continue;
    ++summary.count;
    ++counts[entry.description];
  }
  std::multimap<int64_t, std::string_view, std::greater<>> commonest_first;
  for (const auto& [description, count] : counts) commonest_first.emplace(count, description);
  size_t shown = 0;
  for (const auto& [count, description] : commonest_first) {
    if (shown++ == kMaxLines) {
      summary.lines += Format("\n  and {} more groups", counts.size() - kMaxLines);
      break;
    }
    summary.lines += Format("\n  {} x {}", count, description);
  }
  return summary;
}

}  // namespace tailrace
