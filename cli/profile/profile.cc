#include "cli/profile/profile.h"

#include <algorithm>

#include "analysis/profiles/json.h"
#include "analysis/profiles/page/page.h"
#include "analysis/profiles/trace.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/profile/report.h"
#include "cli/report/terminal.h"

namespace tailrace::cli {
namespace {

profiles::Profile Read(const std::string& path) {
  const Progress progress("Looking for profiles...");
  profiles::Profile profile = profiles::ReadProfile(path, Progress::Show);
  const bool has_results =
      std::any_of(profile.ranks.begin(), profile.ranks.end(), [](const profiles::Rank& rank) {
        return !rank.ops.empty() || !rank.steps.empty() || !rank.apis.empty() || rank.timeline;
      });
  if (has_results) return profile;
  std::string message = Format("there is nothing to report in {}", Quote(path));
  for (const std::string& warning : AllWarnings(profile))
    message += "\n  " + EscapeForTerminal(warning);
  Throw(Code::kNotFound, message);
}

}  // namespace

void Profile(const ProfileFlags& flags) {
  profiles::Profile profile = Read(flags.path);
  std::optional<profiles::Profile> other;
  if (!flags.other_path.empty()) other = Read(flags.other_path);
  if (!flags.trace.empty()) {
    const Progress progress("Writing the trace...");
    WriteTrace(profile, flags.trace, Progress::Show);
  }
  const auto json = [&] { return ToJson(profile, other ? &*other : nullptr); };
  if (!flags.page.empty()) {
    const Progress progress("Drawing the page...");
    WriteFile(flags.page, ReportPage(profile, json()));
  }
  if (flags.json) {
    for (const std::string& warning : AllWarnings(profile)) Warn(warning);
    return PrintLine("{}", json());
  }
  if (other) {
    PrintProfileDiff(profile, *other);
  } else {
    PrintProfileReport(profile);
  }
  for (const std::string& file : {flags.trace, flags.page}) {
    if (!file.empty()) PrintLine("\nWrote {}", EscapeForTerminal(file));
  }
}

}  // namespace tailrace::cli
