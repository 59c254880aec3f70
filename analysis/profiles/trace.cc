#include "analysis/profiles/trace.h"

#include <algorithm>

#include "analysis/profiles/trace_writer.h"
#include "analysis/text/units.h"
#include "base/error.h"

namespace tailrace::profiles {
namespace {

// Damage becomes a warning, but an error of the sink's own, such as a full disk, does not.
void Stream(Rank& rank, EventSink sink) {
  bool is_in_sink = false;
  try {
    rank.timeline([&](const Event& event) {
      is_in_sink = true;
      sink(event);
      is_in_sink = false;
    });
  } catch (const Error& error) {
    if (is_in_sink) throw;
    const std::string warning =
        Format("the timeline of '{}' is incomplete: {}", rank.path, error.message());
    if (std::count(rank.warnings.begin(), rank.warnings.end(), warning) == 0)
      rank.warnings.push_back(warning);
  }
}

}  // namespace

void WriteTrace(Profile& profile, const std::string& path, const ProgressSink& progress) {
  int64_t origin_ns = INT64_MAX;
  const Rank* previous = nullptr;
  for (Rank& rank : profile.ranks) {
    if (rank.timeline_start_ns) {
      origin_ns = std::min(origin_ns, *rank.timeline_start_ns);
    } else if (rank.timeline) {
      if (progress) progress(Format("Finding the start of {}...", EscapeForTerminal(Label(rank))));
      Stream(rank, [&](const Event& event) { origin_ns = std::min(origin_ns, event.start_ns); });
    } else if (!previous || previous->path != rank.path) {
      rank.warnings.push_back(
          Format("'{}' has no timeline, so the trace leaves it out", rank.path));
    }
    previous = &rank;
  }
  TR_CHECK(origin_ns != INT64_MAX, kNotFound, "{} has no timeline to write as a trace: {}",
           Quote(profile.path), Join(AllWarnings(profile), "; "));

  TraceWriter writer(path, origin_ns);
  int64_t shown_bytes = 0;
  for (Rank& rank : profile.ranks) {
    if (!rank.timeline) continue;
    writer.BeginRank(profile.ranks.size() > 1 || rank.id ? Label(rank) + ": " : "");
    Stream(rank, [&](const Event& event) {
      writer.Add(event);
      if (!progress || std::exchange(shown_bytes, writer.bytes_written()) == writer.bytes_written())
        return;
      progress(Format("Writing the trace, rank {} of {}: {}", &rank - profile.ranks.data() + 1,
                      profile.ranks.size(), FormatSize(shown_bytes)));
    });
  }
  writer.Commit();
}

}  // namespace tailrace::profiles
