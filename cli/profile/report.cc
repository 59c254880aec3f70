#include "cli/profile/report.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/profiles/collectives.h"
#include "analysis/profiles/diff.h"
#include "analysis/profiles/largest.h"
#include "analysis/profiles/read.h"
#include "cli/report/terminal.h"

namespace tailrace::cli {
namespace {

using profiles::Profile;
using profiles::Rank;
using profiles::Step;

constexpr size_t kMostOps = 12;
constexpr size_t kMostSteps = 12;
constexpr size_t kMostEvents = 5;

// Long names differ at their ends.
std::string Shortened(const std::string& name) {
  constexpr size_t kLongest = 48;
  if (name.size() <= kLongest) return name;
  size_t start = name.size() - kLongest + 3;
  while (start < name.size() && (name[start] & 0xc0) == 0x80) ++start;
  return "..." + name.substr(start);
}

std::string TextOf(std::optional<int64_t> number) { return number ? std::to_string(*number) : "-"; }

std::string Rate(double amount, int64_t ns) {
  return amount > 0 && ns > 0 ? Format("{:.1f}", amount / ns) : "";
}

// The first row is the header. A column with nothing below it is left out.
void PrintSection(std::string_view title, Table rows, size_t most = SIZE_MAX) {
  const size_t count = rows.size() - 1;
  if (count == 0) return;
  rows.resize(std::min(count, most) + 1);
  for (size_t column = rows[0].size(); column-- > 0;) {
    const auto is_empty = [&](const auto& row) { return row[column].empty(); };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    for (auto& row : rows) row.erase(row.begin() + column);
  }
  for (auto& row : rows) row[0].insert(0, "  ");
  PrintLine("\n{}", title);
  PrintTable(std::move(rows));
}

void PrintList(std::string_view title, const std::vector<std::string>& items) {
  if (!items.empty()) PrintLine("\n{}", title);
  for (const std::string& item : items) PrintLine("  - {}", EscapeForTerminal(item));
}

std::string Heading(const Profile& profile) {
  std::set<std::string> facts;
  for (const Rank& rank : profile.ranks) {
    if (!rank.producer.empty()) facts.insert(", " + rank.producer);
  }
  std::string heading = Format("{}: {}{}", profile.path,
                               FormatCount(std::ssize(profile.ranks), "rank"), Join(facts, ""));
  std::optional<int64_t> peak;
  for (const Rank& rank : profile.ranks) peak = std::max(peak, rank.peak_memory_bytes);
  if (peak) heading += ", peak memory " + FormatSize(*peak);
  return EscapeForTerminal(heading);
}

std::vector<std::string> Notes(const Profile& profile) {
  std::vector<std::pair<std::string, std::vector<std::string>>> notes;
  for (const Rank& rank : profile.ranks) {
    for (const std::string& text : rank.notes) {
      auto note = std::find_if(notes.begin(), notes.end(),
                               [&](const auto& each) { return each.first == text; });
      if (note == notes.end()) note = notes.insert(note, {text, {}});
      note->second.push_back(Label(rank));
    }
  }
  std::vector<std::string> lines;
  for (const auto& [text, labels] : notes) {
    lines.push_back(labels.size() == profile.ranks.size() ? text
                                                          : Format("{}: {}", Join(labels), text));
  }
  return lines;
}

void PrintSteps(const Profile& profile) {
  const bool communicates =
      std::any_of(profile.ranks.begin(), profile.ranks.end(),
                  [](const Rank& rank) { return Total(rank.steps).communication_ns > 0; });
  Table rows = {{"rank", "step", "length", "computing", "communication", "overlapped", "free",
                 "waited", "kept waiting"}};
  const auto add = [&](const Rank& rank, std::string name, std::span<const Step> steps,
                       const profiles::Waits* waits) {
    const Step sum = Total(steps);
    const auto mean = [&](int64_t ns, bool is_shown = true) -> std::string {
      if (!is_shown) return "";
      return steps.empty() ? "unknown" : FormatTime(ns / std::ssize(steps));
    };
    rows.push_back({profile.ranks.size() > 1 ? Label(rank) : "", std::move(name),
                    mean(sum.span_ns()), mean(sum.computing_ns),
                    mean(sum.communication_ns, communicates), mean(sum.overlapped_ns, communicates),
                    mean(sum.free_ns), waits ? mean(waits->waited_ns) : "",
                    waits ? mean(waits->caused_ns) : ""});
  };
  for (size_t i = 0; i < profile.ranks.size(); ++i) {
    const Rank& rank = profile.ranks[i];
    const size_t count = rank.steps.size();
    if (profile.ranks.size() == 1 && count > 1 && count <= kMostSteps) {
      for (const Step& step : rank.steps) add(rank, TextOf(step.id), {&step, 1}, nullptr);
    }
    add(rank,
        count > 1 ? Format("mean of {}", count)
                  : TextOf(count == 1 ? rank.steps[0].id : std::nullopt),
        rank.steps, WaitsOf(profile, i));
  }
  PrintSection("Steps", std::move(rows));
}

void PrintOps(const Profile& profile) {
  const std::vector<profiles::Op> ops = OpsOfAllRanks(profile);
  const int64_t total = TotalTime(ops);
  Table rows = {{"type", "core", "calls", "total", "share", "mean", "GFLOP/s", "GB/s"}};
  for (const auto& [type, core, time, flops, bytes] : ops) {
    rows.push_back({Shortened(type), core, TextOf(time.count), FormatTime(time.total_ns),
                    FormatShare(time.total_ns, total),
                    FormatTime(time.total_ns / std::max<int64_t>(time.count, 1)),
                    Rate(flops, time.total_ns), Rate(bytes, time.total_ns)});
  }
  const auto with_ops = std::count_if(profile.ranks.begin(), profile.ranks.end(),
                                      [](const Rank& rank) { return !rank.ops.empty(); });
  PrintSection(profile.ranks.size() > 1
                   ? Format("Top ops, summed over {}", FormatCount(with_ops, "rank"))
                   : "Top ops",
               std::move(rows), kMostOps);
}

void PrintNodes(const Rank& rank) {
  Table rows = {{"name", "type", "calls", "total", "threads", "GFLOP/s", "GB/s", "shapes"}};
  for (const profiles::Node& node : rank.nodes) {
    const int64_t ns = node.time.total_ns;
    rows.push_back({Shortened(node.name), Shortened(node.type), TextOf(node.time.count),
                    FormatTime(ns), node.threads > 0 ? TextOf(node.threads) : "",
                    Rate(node.flops, ns), Rate(node.bytes, ns), node.shapes});
  }
  PrintSection(rank.source == profiles::Source::kAscend ? "Top kernels" : "Top nodes",
               std::move(rows), kMostOps);
}

void PrintCollectives(const Profile& profile) {
  Table rows = {{"collective", "step", "ranks", "came last", "longest wait", "all waits"}};
  for (const profiles::Collective& each : profile.collectives) {
    rows.push_back({Shortened(each.name), TextOf(each.step), TextOf(each.participants),
                    Label(profile.ranks[each.late_rank]), FormatTime(each.longest_wait_ns),
                    FormatTime(each.total_wait_ns)});
  }
  PrintSection("Longest waits in collectives", std::move(rows), kMostEvents);
}

void PrintGaps(const Profile& profile) {
  std::vector<std::pair<const Rank*, const profiles::Gap*>> gaps;
  for (const Rank& rank : profile.ranks) {
    for (const profiles::Gap& gap : rank.gaps) gaps.emplace_back(&rank, &gap);
  }
  profiles::KeepLargest(gaps, kMostEvents,
                        [](const auto& each) { return each.second->duration_ns; });
  Table rows = {{"rank", "step", "length", "after", "before"}};
  for (const auto& [rank, gap] : gaps) {
    rows.push_back({profile.ranks.size() > 1 ? Label(*rank) : "", TextOf(gap->step),
                    FormatTime(gap->duration_ns), Shortened(gap->after), Shortened(gap->before)});
  }
  PrintSection("Longest idle gaps", std::move(rows));
}

// From A to B.
std::string Difference(const profiles::Change& change) {
  const auto [a, b] = change.ns;
  const std::string text = (b < a ? "-" : "+") + FormatTime(std::llround(std::abs(b - a)));
  return a > 0 && b > 0 ? Format("{} ({:+.1f}%)", text, 100 * (b - a) / a) : text;
}

void PrintChanges(std::string_view title, const char* subject,
                  const std::vector<profiles::Change>& changes) {
  Table rows = {{subject, "A", "B", "B - A", "calls in A", "calls in B"}};
  for (const profiles::Change& change : changes) {
    const bool is_op = change.count[0] > 0 || change.count[1] > 0;
    if (!is_op && change.ns[0] == 0 && change.ns[1] == 0) continue;
    const auto time = [&](int side) {
      return is_op && change.count[side] == 0 ? "-" : FormatTime(std::llround(change.ns[side]));
    };
    const auto calls = [&](int side) { return is_op ? Format("{:.6g}", change.count[side]) : ""; };
    rows.push_back(
        {Shortened(change.name), time(0), time(1), Difference(change), calls(0), calls(1)});
  }
  PrintSection(title, std::move(rows), 2 * kMostOps);
}

}  // namespace

void PrintProfileReport(const Profile& profile) {
  PrintLine("{}", Heading(profile));
  std::vector<std::string> findings;
  for (const profiles::Finding& finding : profile.findings) findings.push_back(finding.text);
  PrintList("Findings", findings);
  PrintList("Warnings", AllWarnings(profile));
  PrintSteps(profile);
  PrintCollectives(profile);
  PrintOps(profile);
  if (profile.ranks.size() == 1) PrintNodes(profile.ranks[0]);
  PrintGaps(profile);
  PrintList("Notes", Notes(profile));
}

void PrintProfileDiff(const Profile& first, const Profile& other) {
  const profiles::Diff diff = Compare(first, other);
  PrintLine("A: {}\nB: {}", Heading(first), Heading(other));
  std::vector<std::string> findings;
  findings.push_back(
      diff.totals.empty()
          ? "Step times cannot be compared: one of the runs has none."
          : Format("From A to B, a step changes by {}.", Difference(diff.totals[0])));
  findings.push_back(diff.ops.empty() ? "Ops cannot be compared: one of the runs has none."
                                      : Format("The op that changes most is {}, by {}.",
                                               diff.ops[0].name, Difference(diff.ops[0])));
  PrintList("Findings", findings);
  PrintList("Warnings about A", AllWarnings(first));
  PrintList("Warnings about B", AllWarnings(other));
  PrintChanges("The mean step", "part", diff.totals);
  PrintChanges(
      diff.is_per_step ? "Ops, in the mean step" : "Ops, in the whole run of the mean rank", "type",
      diff.ops);
  PrintList("Notes on A", Notes(first));
  PrintList("Notes on B", Notes(other));
}

}  // namespace tailrace::cli
