#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/mutex.h"

namespace tailrace {

// The objects that a caller holds, for leak checks. Safe to use from many threads.
class LiveObjects {
 public:
  struct Summary {
    int64_t count = 0;
    // "\n  3 x description" for each description, commonest first.
    std::string lines;
  };

  // An object that is added twice must be removed twice.
  void Add(const void* object, std::string description);
  // Gives its description, or nothing if the object is not here.
  std::optional<std::string> Remove(const void* object);
  void Clear();

  // A point in time, for Summarise.
  uint64_t Mark() const;
  // The objects that were added after the mark and are still here.
  Summary Summarise(uint64_t mark = 0) const;

 private:
  struct Entry {
    std::string description;
    uint64_t serial;
  };

  mutable Mutex mutex_;
  std::unordered_multimap<const void*, Entry> entries_;
  uint64_t added_ = 0;
};

}  // namespace tailrace
