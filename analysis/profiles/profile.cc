#include "analysis/profiles/profile.h"

#include "base/format.h"

namespace tailrace::profiles {

std::string Label(const Rank& rank) {
  if (rank.id) return Format("rank {}", *rank.id);
  const std::string path = rank.path.substr(0, rank.path.find_last_not_of('/') + 1);
  return path.substr(path.rfind('/') + 1);
}

}  // namespace tailrace::profiles
