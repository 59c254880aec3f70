#include "analysis/profiles/xplane/read.h"

#include <algorithm>
#include <map>

#include "analysis/profiles/xplane/summary.h"
#include "analysis/text/json.h"
#include "analysis/text/units.h"
#include "base/error.h"

namespace tailrace::profiles {
namespace {

using namespace xplane;

std::string_view Parent(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

struct File {
  std::string_view run() const { return Parent(path); }

  std::string path;
  // Null if it cannot be read.
  std::shared_ptr<const Space> space;
  std::string failure;
  bool is_superseded = false;
  // The latest run's first file counts the log folder's superseded ones.
  int64_t older_files = 0;
};

File Open(const std::string& path) try {
  return {path, std::make_shared<Space>(path)};
} catch (const Error& error) {
  return {path, nullptr, error.message()};
}

void MarkSuperseded(std::vector<File>& files) {
  std::map<std::string_view, std::vector<File*>> by_logdir;
  for (File& file : files) {
    const std::string_view runs = Parent(file.run());
    const bool is_in_logdir = runs.ends_with("plugins/profile");
    if (is_in_logdir && file.space && file.space->stop_ns() > 0) by_logdir[runs].push_back(&file);
  }
  for (auto& [logdir, runs] : by_logdir) {
    std::stable_sort(runs.begin(), runs.end(), [](const File* a, const File* b) {
      return a->space->stop_ns() > b->space->stop_ns();
    });
    File& latest = *runs[0];
    int64_t since_ns = latest.space->start_ns();
    for (File* file : runs) {
      file->is_superseded = file->space->stop_ns() < since_ns && file->run() != latest.run();
      if (!file->is_superseded) since_ns = std::min(since_ns, file->space->start_ns());
      latest.older_files += file->is_superseded;
    }
  }
}

std::string ToJson(const Stats::Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return JsonString(*text);
  if (const auto* real = std::get_if<double>(&value)) return JsonNumber(*real);
  const auto* whole = std::get_if<int64_t>(&value);
  return whole ? std::to_string(*whole) : std::to_string(std::get<uint64_t>(value));
}

std::string ArgsOf(const TimedEvent& event) {
  JsonFields fields;
  for (const auto& [name, value] : event.stats.entries) fields.emplace_back(name, ToJson(value));
  for (Stat stat : {kKernel, kShapes, kFusedNodes}) {
    if (const std::string_view text = event.type->stats.Text(stat); !text.empty())
      fields.emplace_back(kStatNames[stat], JsonString(text));
  }
  return fields.empty() ? "" : JsonObject(fields);
}

void StreamLine(const Space& space, const Plane& plane, const Line& line, std::string_view thread,
                EventSink sink) {
  plane.ForEachEvent(line, [&](const TimedEvent& event) {
    const bool is_op = !OpTypeOf(*event.type, space).empty();
    const std::string args = ArgsOf(event);
    const int64_t start_ns = space.start_ns() + event.start_ns;
    const int64_t duration_ns = event.end_ns - event.start_ns;
    sink({.phase = is_op || duration_ns > 0 ? Event::kSpan : Event::kInstant,
          .process = plane.name,
          .thread = thread,
          .name = event.type->name,
          .category = is_op ? "op" : "host",
          .start_ns = start_ns,
          .duration_ns = duration_ns,
          .args = args});
  });
}

void StreamEvents(const Space& space, EventSink sink) {
  for (const Plane& plane : space.planes) {
    std::map<std::string_view, int> uses;
    for (const Line& line : plane.lines) {
      // TensorFlow calls all of Python's threads "python".
      const int use = ++uses[line.name];
      StreamLine(space, plane, line,
                 use == 1 ? std::string(line.name) : Format("{} ({})", line.name, use), sink);
    }
  }
}

void Describe(const Space& space, Rank& rank) {
  const std::string_view version = space.environment.Text(kProducer);
  rank.producer = version.empty() ? "TensorFlow" : Format("Tailrace {}", version);
  if (space.environment.Has(kPeakBytes)) rank.peak_memory_bytes = space.environment.Int(kPeakBytes);
  for (std::string_view complaint : space.complaints)
    rank.notes.push_back(Format("The profiler said: {}", complaint));
  const Plane* host = space.Find(kHostPlane);
  TR_REQUIRE(host, "it has no plane {}", kHostPlane);
  Summarise(space, *host, rank);
  if (rank.ops.empty()) rank.notes.emplace_back("The profile holds no ops.");
}

Rank ReadRank(const File& file, bool is_alone_in_run) {
  Rank rank{.source = Source::kXPlane};
  rank.path = is_alone_in_run && !file.run().empty() ? std::string(file.run()) : file.path;
  try {
    TR_REQUIRE(file.space, "{}", file.failure);
    rank.timeline = [space = file.space](EventSink sink) { StreamEvents(*space, sink); };
    Describe(*file.space, rank);
  } catch (const Error& error) {
    rank.warnings.push_back(Format("{} is damaged: {}", Quote(file.path), error.message()));
  }
  if (file.older_files > 0) {
    rank.notes.push_back(Format("This is the latest run. Name its own folder to see any of {}.",
                                FormatCount(file.older_files, "earlier profile")));
  }
  return rank;
}

}  // namespace

std::vector<Rank> ReadXPlanes(std::span<const std::string> paths) {
  std::vector<File> files;
  std::map<std::string_view, int> files_by_run;
  for (const std::string& path : paths) {
    files.push_back(Open(path));
    ++files_by_run[Parent(path)];
  }
  MarkSuperseded(files);
  std::vector<Rank> ranks;
  for (const File& file : files) {
    if (!file.is_superseded) ranks.push_back(ReadRank(file, files_by_run[file.run()] == 1));
  }
  return ranks;
}

}  // namespace tailrace::profiles
