#include "analysis/text/json.h"
#include "cli/debug/report.h"

namespace tailrace::cli {
namespace {

using dumps::Run;
using dumps::State;
using dumps::Value;

constexpr const char* kNull = "null";
constexpr int kSourceMargin = 7;
constexpr int kTimelinePeriods = 120;
constexpr size_t kMostBadOps = 100;

std::string Integer(int64_t number) { return Format("{}", number); }
std::string Integer(const std::optional<int64_t>& number) {
  return number ? Integer(*number) : kNull;
}
std::string Size(size_t size) { return Integer(static_cast<int64_t>(size)); }
std::string StringOrNull(std::string_view text) { return text.empty() ? kNull : JsonString(text); }

std::string StateJson(State state) {
  constexpr const char* kNames[] = {"unknown", "finite", "inf", "inf_or_nan", "nan"};
  return JsonString(kNames[static_cast<int>(state)]);
}

void Add(JsonFields& fields, const char* key, std::string value) {
  fields.emplace_back(key, std::move(value));
}

void AddOp(JsonFields& fields, const Run& run, const dumps::Event& event) {
  Add(fields, "op_type", StringOrNull(run.OpType(event)));
  Add(fields, "op_name", event.is_trace ? JsonString(run.program().ops()[event.op].name) : kNull);
}

void AddFrame(JsonFields& fields, const Run& run, const dumps::Frame* frame) {
  Add(fields, "file", frame ? JsonString(run.program().source_files()[frame->file].path) : kNull);
  Add(fields, "line", frame ? Integer(frame->line) : kNull);
  Add(fields, "function", frame ? JsonString(frame->function) : kNull);
}

JsonFields ValueFields(Run& run, const Value& value) {
  const dumps::Health& health = value.health;
  const dumps::Frame* frame = value.user_frame();
  JsonFields fields;
  Add(fields, "op_type", StringOrNull(value.op_type));
  Add(fields, "op_name", StringOrNull(value.op_name));
  Add(fields, "output_slot", Integer(value.slot));
  AddFrame(fields, run, frame);
  Add(fields, "graphs", JsonStrings(value.graphs));
  Add(fields, "wall_time", value.event ? JsonNumber(value.event->wall_time) : kNull);
  Add(fields, "state", StateJson(health.state));
  Add(fields, "summary", JsonString(ToString(health)));
  Add(fields, "size", Integer(health.size));
  Add(fields, "num_neg_inf", Integer(health.negative_inf));
  Add(fields, "num_pos_inf", Integer(health.positive_inf));
  Add(fields, "num_nan", Integer(health.nan));

  std::vector<std::string> stack;
  for (const dumps::Frame& each : value.stack) {
    if (each.is_framework) continue;
    JsonFields frame_fields;
    AddFrame(frame_fields, run, &each);
    stack.push_back(JsonObject(frame_fields));
  }
  Add(fields, "stack", JsonArray(stack));

  const dumps::Excerpt excerpt =
      frame ? SourceAround(run, *frame, kSourceMargin) : dumps::Excerpt();
  JsonFields source;
  Add(source, "first_line", Integer(excerpt.first_line));
  Add(source, "lines", JsonStrings(excerpt.lines));
  Add(fields, "source", excerpt.lines.empty() ? kNull : JsonObject(source));
  return fields;
}

// Inputs are numbered with the value itself as 0, and its neighbours from 1.
std::string FindingJson(Run& run, const std::vector<dumps::Neighbour>& all) {
  if (all.empty()) return kNull;
  const auto fields_of = [&](const dumps::Neighbour& neighbour) {
    JsonFields fields = ValueFields(run, neighbour.value);
    Add(fields, "distance", Integer(neighbour.distance));
    Add(fields, "inputs", "[" + Join(neighbour.inputs) + "]");
    return fields;
  };
  std::vector<std::string> neighbours;
  for (size_t i = 1; i < all.size(); ++i) neighbours.push_back(JsonObject(fields_of(all[i])));
  JsonFields fields = fields_of(all[0]);
  Add(fields, "neighbours", JsonArray(neighbours));
  return JsonObject(fields);
}

std::string BadOpsJson(const RunReport& report) {
  std::vector<std::string> ops;
  for (const dumps::BadOp& op : report.bad_ops) {
    if (ops.size() == kMostBadOps) break;
    JsonFields fields;
    AddOp(fields, *report.run, *op.first);
    Add(fields, "wall_time", JsonNumber(op.first->wall_time));
    Add(fields, "state", StateJson(op.first->state));
    Add(fields, "count", Integer(op.count));
    ops.push_back(JsonObject(fields));
  }
  return JsonArray(ops);
}

std::string TimelineJson(const Run& run) {
  std::vector<std::string> periods;
  for (const dumps::Period& period : Timeline(run, kTimelinePeriods)) {
    const auto count = [&](State state) { return period.counts[static_cast<int>(state)]; };
    JsonFields fields;
    Add(fields, "wall_time", JsonNumber(period.first->wall_time));
    AddOp(fields, run, period.first_bad ? *period.first_bad : *period.first);
    Add(fields, "unknown", Integer(count(State::kUnknown)));
    Add(fields, "finite", Integer(count(State::kFinite)));
    Add(fields, "inf", Integer(count(State::kInf)));
    Add(fields, "inf_or_nan", Integer(count(State::kInfOrNan)));
    Add(fields, "nan", Integer(count(State::kNan)));
    periods.push_back(JsonObject(fields));
  }
  return JsonArray(periods);
}

JsonFields RunFacts(const RunReport& report) {
  const Run& run = *report.run;
  JsonFields fields;
  Add(fields, "run_id", JsonString(run.files().run_id));
  Add(fields, "folder", JsonString(run.files().folder));
  Add(fields, "tensorflow_version", JsonString(run.files().tensorflow_version));
  Add(fields, "starting_wall_time", JsonNumber(run.files().starting_wall_time));
  Add(fields, "tensor_debug_mode", JsonString(dumps::ModeName(run.mode())));
  Add(fields, "executions", Size(run.executions().size()));
  Add(fields, "graph_execution_traces", Size(run.traces().size()));
  Add(fields, "damage", JsonStrings(report.damage));
  return fields;
}

std::string RunJson(const RunReport& report) {
  JsonFields fields = RunFacts(report);
  Add(fields, "first_inf_nan", FindingJson(*report.run, report.first_bad));
  Add(fields, "later_nan", FindingJson(*report.run, report.first_nan));
  Add(fields, "num_bad_ops", Size(report.bad_ops.size()));
  Add(fields, "bad_ops", BadOpsJson(report));
  Add(fields, "timeline", TimelineJson(*report.run));
  return JsonObject(fields);
}

std::string DiffJson(const RunReport& here, const RunReport& there, const dumps::Diff& diff) {
  const auto side = [](const RunReport& report, const std::optional<Value>& value) {
    return value ? JsonObject(ValueFields(*report.run, *value)) : kNull;
  };
  JsonFields parting;
  if (diff.parting) {
    Add(parting, "reason", JsonString(diff.parting->reason));
    Add(parting, "first", side(here, diff.parting->here));
    Add(parting, "second", side(there, diff.parting->there));
  }
  JsonFields fields;
  Add(fields, "first_run", JsonObject(RunFacts(here)));
  Add(fields, "second_run", JsonObject(RunFacts(there)));
  Add(fields, "agreed", Integer(diff.agreed));
  Add(fields, "parting", diff.parting ? JsonObject(parting) : kNull);
  return JsonObject(fields);
}

}  // namespace

std::string DebugReportJson(const DebugReport& report) {
  std::vector<std::string> runs;
  for (const RunReport& run : report.runs) runs.push_back(RunJson(run));
  JsonFields fields;
  Add(fields, "runs", JsonArray(runs));
  if (report.other) Add(fields, "diff", DiffJson(report.runs.back(), *report.other, report.diff));
  return JsonObject(fields);
}

}  // namespace tailrace::cli
