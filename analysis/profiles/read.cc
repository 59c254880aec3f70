#include "analysis/profiles/read.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "analysis/profiles/ascend/read.h"
#include "analysis/profiles/collectives.h"
#include "analysis/profiles/findings.h"
#include "analysis/profiles/largest.h"
#include "analysis/profiles/steps.h"
#include "analysis/profiles/xplane/read.h"
#include "analysis/text/units.h"
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"

namespace tailrace::profiles {
namespace {

constexpr int kMostDepth = 10;
constexpr size_t kMostNodes = 1000;
// More would not be faster than the disk, and each holds a rank's rows.
constexpr int kMostThreads = 16;

bool IsXPlane(std::string_view path) {
  return path.ends_with(".xplane.pb") && !ascend::BaseName(path).starts_with("._");
}

struct Search {
  void Visit(const std::string& folder, int depth) {
    if (!visited.insert(ascend::FolderIdentity(folder)).second) return;
    ascend::Paths parts;
    if (std::optional<ascend::RankFolder> rank = ascend::SurveyFolder(folder, parts)) {
      ranks.push_back(std::move(*rank));
    } else if (depth == 0) {
      ascend::WarnIfWritable(folder, warnings);
    }
    for (const std::string& name : ListDirectory(folder)) {
      const std::string path = JoinPath(folder, name);
      if (IsXPlane(path)) xplanes.push_back(path);
      // macOS adds an empty twin of every folder to an archive.
      if (depth == kMostDepth || name == "__MACOSX" || !IsDirectory(path)) continue;
      if (std::find(parts.begin(), parts.end(), path) != parts.end()) continue;
      try {
        Visit(path, depth + 1);
      } catch (const Error& error) {
        warnings.push_back(error.message());
      }
    }
  }

  std::set<std::pair<uint64_t, uint64_t>> visited;
  std::vector<ascend::RankFolder> ranks;
  std::vector<std::string> xplanes;
  std::vector<std::string> warnings;
};

Search Find(const std::string& path) {
  TR_REQUIRE(!path.empty(), "the profile's path is empty");
  if (!PathExists(path)) FailWithErrno("open", path);
  Search search;
  if (IsDirectory(path)) {
    search.Visit(path, 0);
  } else if (IsXPlane(path)) {
    search.xplanes.push_back(path);
  } else if (std::optional<ascend::RankFolder> rank = ascend::SurveyFile(path)) {
    search.ranks.push_back(std::move(*rank));
  }
  TR_CHECK(!search.ranks.empty() || !search.xplanes.empty(), kNotFound,
           "{} holds no profile: it has no *.xplane.pb, ASCEND_PROFILER_OUTPUT, PROF_* or "
           "kernel_details.csv{}{}",
           Quote(path), search.warnings.empty() ? "" : "; ", Join(search.warnings, "; "));
  return search;
}

void Tidy(Rank& rank) {
  const auto total = [](const auto& row) { return row.time.total_ns; };
  rank.ops = MergeOps(std::move(rank.ops));
  KeepLargest(rank.nodes, kMostNodes, total);
  KeepLargest(rank.apis, rank.apis.size(), total);
  KeepLargest(rank.gaps, kMostGaps, [](const Gap& gap) { return gap.duration_ns; });
}

std::vector<Rank> ReadAscend(const std::vector<ascend::RankFolder>& folders,
                             const ProgressSink& progress) {
  int64_t total = 1;
  for (const ascend::RankFolder& folder : folders) total += ascend::BytesToRead(folder);
  std::mutex mutex;
  int64_t done = 0;
  int64_t shown_percent = -1;
  const ByteCounter counter = [&](int64_t bytes) {
    if (!progress) return;
    const std::lock_guard lock(mutex);
    done += bytes;
    const int64_t percent = std::min<int64_t>(100, done * 100 / total);
    if (std::exchange(shown_percent, percent) == percent) return;
    progress(Format("Reading {}: {}% of {}", FormatCount(std::ssize(folders), "rank"), percent,
                    FormatSize(total)));
  };

  std::vector<std::vector<Rank>> found(folders.size());
  const ScopedThreadCount threads(std::min(ThreadCount(), kMostThreads));
  ParallelTasks(std::ssize(folders), [&](int64_t i) {
    found[i] = ascend::ReadRanks(folders[i], counter);
    for (Rank& rank : found[i]) Tidy(rank);
  });
  std::vector<Rank> ranks;
  for (std::vector<Rank>& some : found)
    std::move(some.begin(), some.end(), std::back_inserter(ranks));
  KeepLargest(ranks, ranks.size(), [](const Rank& rank) { return -rank.id.value_or(INT64_MAX); });
  return ranks;
}

// Adds to each label that several ranks have.
void Qualify(std::vector<Rank>& ranks, FunctionRef<std::string(const Rank&)> qualifier) {
  std::map<std::string, std::set<std::string>> qualifiers;
  for (const Rank& rank : ranks) qualifiers[Label(rank)].insert(qualifier(rank));
  for (Rank& rank : ranks) {
    const std::string added = qualifier(rank);
    if (qualifiers[Label(rank)].size() < 2 || added.empty()) continue;
    rank.qualifier += (rank.qualifier.empty() ? "" : ", ") + added;
  }
}

}  // namespace

Profile ReadProfile(const std::string& path, const ProgressSink& progress) {
  Search search = Find(path);
  Profile profile = {.path = path,
                     .ranks = ReadAscend(search.ranks, progress),
                     .warnings = std::move(search.warnings)};
  if (!search.xplanes.empty()) {
    if (progress) progress("Reading the profile...");
    for (Rank& rank : ReadXPlanes(search.xplanes))
      Tidy(profile.ranks.emplace_back(std::move(rank)));
  }
  Qualify(profile.ranks, [&](const Rank& rank) {
    return rank.path.substr(std::min(rank.path.size(), JoinPath(path, "").size()));
  });
  Qualify(profile.ranks,
          [](const Rank& rank) { return rank.device ? Format("device {}", *rank.device) : ""; });
  MatchCollectives(profile);
  AddFindings(profile);
  return profile;
}

std::vector<std::string> AllWarnings(const Profile& profile) {
  std::vector<std::string> warnings = profile.warnings;
  for (const Rank& rank : profile.ranks) {
    for (const std::string& warning : rank.warnings)
      warnings.push_back(Format("{}: {}", Label(rank), warning));
  }
  return warnings;
}

}  // namespace tailrace::profiles
