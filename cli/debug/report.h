// What `tailrace debug` has found, and its two forms.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/dumps/diff.h"
#include "analysis/dumps/findings.h"

namespace tailrace::cli {

struct RunReport {
  std::unique_ptr<dumps::Run> run;
  std::vector<std::string> damage;
  // Each is a value and then its neighbours, or is empty. The second is there only if an Inf came
  // first, as that may be a deliberate mask.
  std::vector<dumps::Neighbour> first_bad, first_nan;
  std::vector<dumps::BadOp> bad_ops;
};

struct DebugReport {
  std::vector<RunReport> runs;
  // With --diff: the other folder's last run, and how the last of `runs` differs from it.
  std::optional<RunReport> other;
  dumps::Diff diff;
};

void PrintDebugReport(const DebugReport& report);
std::string DebugReportJson(const DebugReport& report);

}  // namespace tailrace::cli
