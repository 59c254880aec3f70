#include "analysis/profiles/page/page.h"

#include <algorithm>

#include "analysis/page/page.h"
#include "analysis/profiles/page/sketch.h"
#include "analysis/text/json.h"
#include "base/parallel.h"

namespace tailrace::profiles {
namespace {

constexpr std::string_view kStyle =
#include "analysis/profiles/page/page.css.inc"
    ;
constexpr std::string_view kScript =
#include "analysis/profiles/page/parts.js.inc"
#include "analysis/profiles/page/timeline.js.inc"
// It draws, so it must come last.
#include "analysis/profiles/page/page.js.inc"
    ;

// For all ranks together. A browser draws so many in a few milliseconds.
constexpr size_t kMostSpans = 200'000;

}  // namespace

std::string ReportPage(const Profile& profile, std::string_view json) {
  std::vector<std::string> timelines(profile.ranks.size());
  ParallelTasks(std::ssize(timelines), [&](int64_t i) {
    timelines[i] = SketchTimeline(profile.ranks[i], kMostSpans / timelines.size() + 1);
  });
  const std::string data =
      JsonObject({{"report", std::string(json)}, {"timelines", JsonArray(timelines)}});
  return analysis::ToHtml({"profile " + profile.path, kStyle, kScript, data});
}

}  // namespace tailrace::profiles
