#include <algorithm>
#include <cmath>
#include <map>

#include "cli/debug/report.h"
#include "cli/report/terminal.h"

namespace tailrace::cli {
namespace {

using dumps::Neighbour;
using dumps::Run;
using dumps::Value;

constexpr size_t kMostBadOps = 8;

// Nearly everything here came from the dump, so each whole line is escaped.
template <class... Args>
void Say(std::string_view pattern, const Args&... args) {
  PrintLine("{}", EscapeForTerminal(Format(pattern, args...)));
}

std::string Label(const Value& value) {
  if (value.op < 0 && !value.event) return "a constant, or a tensor from before the dump";
  const std::string type = value.op_type.empty() ? "an op of unknown type" : value.op_type;
  if (value.op >= 0) return Format("{} '{}:{}'", type, value.op_name, value.slot);
  return value.slot == 0 ? type : Format("{} output {}", type, value.slot);
}

std::string Place(const Run& run, const Value& value) {
  const dumps::Frame* frame = value.user_frame();
  if (!frame) return "";
  return Format("{}:{}", run.program().source_files()[frame->file].path, frame->line);
}

void PrintValue(Run& run, const Value& value) {
  Say("  holds  {}", value.health);
  if (!value.graphs.empty()) Say("  in     {}", Join(value.graphs, " > "));
  const dumps::Frame* frame = value.user_frame();
  if (!frame) return;
  Say("  at     {}, in {}", Place(run, value), frame->function);
  for (const std::string& line : SourceAround(run, *frame, 0).lines) {
    Say("         {}", line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
  }
}

void AddFeeders(const Run& run, const std::vector<Neighbour>& all, int user,
                const std::string& indent, std::vector<bool>& is_shown, Table& rows) {
  for (const int input : all[user].inputs) {
    if (all[input].distance > 0) continue;
    const Value& value = all[input].value;
    const std::string place = Place(run, value);
    rows.push_back({indent + "<- " + Label(value)});
    if (is_shown[input]) {
      rows.back().emplace_back("see above");
      continue;
    }
    is_shown[input] = true;
    if (value.event || value.op >= 0) rows.back().push_back(ToString(value.health));
    if (!place.empty()) rows.back().push_back(place.substr(place.rfind('/') + 1));
    AddFeeders(run, all, input, indent + "  ", is_shown, rows);
  }
}

void PrintFinding(Run& run, std::string_view heading, const std::vector<Neighbour>& all) {
  const Value& value = all[0].value;
  Say("{}: {}", heading, Label(value));
  PrintValue(run, value);
  if (value.op_type == "Placeholder" || value.op_type == "_Arg") {
    Say("  It is an input: the value was fed, or the dump lacks the op that made it.");
  }
  Table rows;
  std::vector<bool> is_shown(all.size());
  is_shown[0] = true;
  AddFeeders(run, all, 0, "    ", is_shown, rows);
  if (!rows.empty()) Say("  fed by");
  PrintTable(rows);
  Say("");
}

void PrintBadOps(const RunReport& report) {
  const Run& run = *report.run;
  Table rows;
  for (const dumps::BadOp& op : report.bad_ops) {
    if (rows.size() == kMostBadOps) {
      rows.push_back({Format("  and {} more", report.bad_ops.size() - kMostBadOps)});
      break;
    }
    rows.push_back({"  " + run.OpType(*op.first),
                    op.first->is_trace ? run.program().ops()[op.first->op].name : "(eager)",
                    FormatCount(op.count, "time")});
  }
  Say("Ops that gave an Inf or NaN, in time order:");
  PrintTable(rows);
  Say("");
}

void PrintFacts(const RunReport& report) {
  const Run& run = *report.run;
  Say("Run {} in {}", Quote(run.files().run_id), run.files().folder);
  Say("  {}, {}, mode {}, TensorFlow {}", FormatCount(run.executions().size(), "execution"),
      FormatCount(run.traces().size(), "graph tensor"), dumps::ModeName(run.mode()),
      run.files().tensorflow_version);
  for (const std::string& damage : report.damage) Say("  Damaged: {}", damage);
}

void PrintRun(const RunReport& report) {
  Run& run = *report.run;
  if (!report.first_bad.empty()) {
    PrintFinding(run, "First Inf or NaN", report.first_bad);
    if (!report.first_nan.empty()) PrintFinding(run, "First NaN", report.first_nan);
    PrintBadOps(report);
  } else if (run.mode() == dumps::Mode::kNoTensor || run.mode() == dumps::Mode::kShape) {
    Say("Mode {} records no values. Dump with FULL_HEALTH to find an Inf or NaN.",
        dumps::ModeName(run.mode()));
  } else {
    Say("No Inf or NaN was recorded{}.", report.damage.empty() ? "" : " before the damage");
  }
  PrintFacts(report);
}

void PrintDiff(const RunReport& here, const RunReport& there, const dumps::Diff& diff) {
  if (diff.parting) {
    Say("The runs part after {} in common: {}.", FormatCount(diff.agreed, "event"),
        diff.parting->reason);
  } else {
    Say("The runs agree in all that both recorded ({}).", FormatCount(diff.agreed, "event"));
  }
  const auto print_side = [](const char* name, Run& run, const std::optional<Value>& value) {
    if (!value) return;
    Say("");
    Say("{} run: {}", name, Label(*value));
    PrintValue(run, *value);
  };
  if (diff.parting) {
    print_side("First", *here.run, diff.parting->here);
    print_side("Second", *there.run, diff.parting->there);
  }
  if (here.run->mode() != dumps::Mode::kFullTensor || there.run->mode() != here.run->mode()) {
    Say("");
    Say("Only summaries were compared. Dump both with FULL_TENSOR to compare every value.");
  }
  Say("");
  PrintFacts(here);
  PrintFacts(there);
}

}  // namespace

void PrintDebugReport(const DebugReport& report) {
  if (report.other) return PrintDiff(report.runs.back(), *report.other, report.diff);
  // Runs with a bad value lead, the earliest bad value first.
  std::multimap<double, const RunReport*> ordered;
  for (const RunReport& run : report.runs) {
    ordered.emplace(run.bad_ops.empty() ? INFINITY : run.bad_ops[0].first->wall_time, &run);
  }
  int number = 0;
  for (const auto& [time, run] : ordered) {
    if (number++ > 0) Say("");
    if (ordered.size() > 1) Say("==== {} of {} runs ====", number, ordered.size());
    PrintRun(*run);
  }
}

}  // namespace tailrace::cli
