#include "cli/debug/debug.h"

#include "analysis/dumps/page.h"
#include "base/file.h"
#include "cli/debug/report.h"
#include "cli/report/terminal.h"

namespace tailrace::cli {
namespace {

using dumps::State;

std::vector<dumps::RunFiles> FindRuns(const std::string& root) {
  std::vector<dumps::RunFiles> runs = dumps::ListRuns(root);
  TR_CHECK(!runs.empty(), kNotFound, "{} holds no dump: it has no tfdbg_events.*.metadata file",
           Quote(root));
  return runs;
}

RunReport ReadRun(const dumps::RunFiles& files) {
  RunReport report = {std::make_unique<dumps::Run>(files)};
  dumps::Run& run = *report.run;
  run.Update();
  if (!files.metadata_damage.empty()) report.damage.push_back(files.metadata_damage);
  for (const dumps::Damage& damage : run.damage()) report.damage.push_back(ToString(damage));

  const dumps::Event* bad = FirstEvent(run, State::kInf);
  if (!bad) return report;
  report.first_bad = Neighbourhood(run, DescribeBad(run, *bad));
  report.bad_ops = BadOps(run);
  const dumps::Event* nan = FirstEvent(run, State::kNan);
  if (nan && report.first_bad[0].value.health.state != State::kNan) {
    report.first_nan = Neighbourhood(run, DescribeBad(run, *nan, State::kNan));
  }
  return report;
}

DebugReport MakeReport(const DebugFlags& flags) {
  const Progress progress("Reading the dump...");
  DebugReport report;
  for (const dumps::RunFiles& files : FindRuns(flags.root)) report.runs.push_back(ReadRun(files));
  if (flags.other_root.empty()) return report;
  const RunReport& other = report.other.emplace(ReadRun(FindRuns(flags.other_root).back()));
  report.diff = Compare(*report.runs.back().run, *other.run);
  return report;
}

}  // namespace

void Debug(const DebugFlags& flags) {
  const DebugReport report = MakeReport(flags);
  const std::string json = flags.json || !flags.page.empty() ? DebugReportJson(report) : "";
  if (!flags.page.empty()) WriteFile(flags.page, dumps::ReportPage(flags.root, json));
  if (flags.json) return PrintLine("{}", json);
  PrintDebugReport(report);
  if (!flags.page.empty()) PrintLine("\nWrote {}", EscapeForTerminal(flags.page));
}

}  // namespace tailrace::cli
