// Each figure comes from the best source that has it: kernel rows in a CSV or a database, then
// the vendor's summaries, then the trace.
#include "analysis/profiles/ascend/read.h"

#include <sys/stat.h>

#include <algorithm>

#include "analysis/profiles/ascend/csv_files.h"
#include "analysis/profiles/ascend/database.h"
#include "analysis/profiles/ascend/json_files.h"
#include "analysis/profiles/ascend/overlap.h"
#include "analysis/profiles/ascend/trace_file.h"
#include "analysis/text/units.h"
#include "base/error.h"
#include "base/file.h"

namespace tailrace::profiles::ascend {
namespace {

using Files = std::vector<DataFile>;

// Kernels take microseconds, so with starts as rough as this, overlaps and gaps are noise.
constexpr int64_t kUselessUnitNs = 100'000;

int64_t SizeOrZero(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

const Files& Preferred(const RankFolder& folder, FileKind first, FileKind second) {
  return folder.files[folder.files[first].empty() ? second : first];
}

// As in profiler_info_3.json.
std::optional<int64_t> RankInName(std::string_view path) {
  const std::string_view name = BaseName(path);
  if (!name.starts_with("profiler_info_") && !name.starts_with("ascend_")) return std::nullopt;
  const std::string_view number = name.substr(name.rfind('_') + 1);
  return ParseInteger(number.substr(0, number.find('.')));
}

// The files that a rank's events come from.
struct Timeline {
  void operator()(EventSink sink) const {
    for (const TraceFile& trace : traces) trace.GiveEvents(sink);
    const auto give = [&](const KernelRow& row) { GiveAsEvent(row, sink); };
    Warnings given_already;
    for (const DataFile& file : kernel_csvs)
      ReadKernelCsv(file, clock, nullptr, given_already, give);
    for (const DataFile& file : databases) {
      Database database(file.path);
      database.GiveKernels({}, give);
      if (traces.empty()) database.GiveHostEvents(sink);
    }
  }

  Clock clock;
  std::vector<TraceFile> traces;
  Files kernel_csvs;
  Files databases;
};

class Reader {
 public:
  Reader(const RankFolder& folder, const ByteCounter& counter)
      : folder_(folder), counter_(counter), notes_(folder.notes), warnings_(folder.warnings) {}

  std::vector<Rank> Read() {
    ReadIdentity();
    SurveyTraces();
    ReadKernelCsvs(folder_.files[kKernelDetails]);
    if (LacksSteps()) ReadKernelCsvs(folder_.files[kOpSummary]);
    if (LacksSteps()) ReadDatabases();
    const bool has_rows = !ranks_.empty();
    if (!host_.apis().empty()) RankOf({}, ranks_).apis = host_.apis();

    ReadSummary(kOpStatistic, ReadOpStatistic);
    ReadSummary(kStepTraceTime, ReadStepTraceTime);
    ReadSummary(kApiStatistic, ReadApiStatistic);
    ReadSummary(kAnalysisDatabase, [](const DataFile& file, Warnings&, std::vector<Rank>& ranks) {
      Database(file.path).ReadSteps(ranks);
    });
    ReadCollectives();
    if (LacksSteps() || (!has_rows && RankOf({}, ranks_).ops.empty())) ReadDeviceWorkOfTraces();
    SayWhatIsMissing(has_rows);
    Finish();
    return std::move(ranks_);
  }

 private:
  bool Try(const std::string& path, FunctionRef<void()> read) {
    try {
      read();
      return true;
    } catch (const Error& error) {
      const std::string warning = Format("'{}': {}", path, error.message());
      if (std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end())
        warnings_.push_back(warning);
      return false;
    }
  }

  bool LacksSteps() const { return ranks_.empty() || ranks_[0].steps.empty(); }

  // Takes the figures that are still missing. With a source, a note says where they came from.
  void Adopt(std::vector<Rank> found, std::string_view source = "") {
    for (Rank& from : found) {
      Rank& rank = RankOf(from.device, ranks_);
      const auto take = [&](auto Rank::*list) {
        if (!(rank.*list).empty() || (from.*list).empty()) return false;
        rank.*list = std::move(from.*list);
        return true;
      };
      const auto take_and_note = [&](auto Rank::*list, std::string_view what) {
        const bool is_taken = take(list);
        if (is_taken && !source.empty())
          rank.notes.push_back(Format("{} come from {}.", what, source));
        return is_taken;
      };
      if (take_and_note(&Rank::ops, "For lack of kernel rows, op statistics")) {
        take(&Rank::nodes);
        rank.notes.insert(rank.notes.end(), from.notes.begin(), from.notes.end());
      }
      if (take_and_note(&Rank::steps, "For lack of kernel times, step times")) take(&Rank::gaps);
      take_and_note(&Rank::apis, "API statistics");
      take(&Rank::calls);
    }
  }

  void ReadIdentity() {
    for (const std::string& path : folder_.info_files) {
      Try(path, [&] { ReadSettings(path, settings_); });
      if (!id_) id_ = ParseInteger(settings_["rank_id"]);
      if (!id_ || *id_ < 0) id_ = RankInName(path);
      settings_.erase("rank_id");
    }
    for (const DataFile& file : folder_.files[kDatabase]) {
      if (!id_) id_ = RankInName(file.path);
    }
    if (folder_.start_info.empty()) return;
    Try(folder_.start_info, [&] { ReadSettings(folder_.start_info, settings_); });
    const std::optional<int64_t> unix_us = ParseInteger(settings_["collectionTimeBegin"]);
    const std::optional<int64_t> monotonic_ns = ParseInteger(settings_["clockMonotonicRaw"]);
    if (unix_us && monotonic_ns) timeline_.clock.boot_time_ns = *unix_us * 1000 - *monotonic_ns;
  }

  void SurveyTraces() {
    std::vector<TraceFile>& traces = timeline_.traces;
    for (const DataFile& file : Preferred(folder_, kTraceView, kTimeline)) {
      TraceFile trace(file, timeline_.clock);
      const bool is_whole = Try(file.path, [&] { trace.Survey(counter_, host_); });
      if (!is_whole && trace.start_ns()) warnings_.back() += "; the events before that are used";
      if (!traces.empty()) trace.BorrowNames(traces.back());
      traces.push_back(std::move(trace));
    }
  }

  // Returns whether the times are still of use.
  bool TellOfRounding(const DataFile& file, int64_t unit_ns) {
    const std::string unit = FormatTime(unit_ns);
    if (unit_ns >= 1000) {
      warnings_.push_back(Format(
          "'{}': its start times have lost precision: they are rounded to {}, as when a "
          "spreadsheet saves them as numbers, so {}; use the original file, or import that column "
          "as text",
          file.path, unit,
          unit_ns < kUselessUnitNs ? "step times are approximate" : "they give no step times"));
    } else if (unit_ns > 1) {
      notes_.push_back(
          Format("The start times in {} are rounded to a double's precision, so step times are "
                 "approximate.",
                 BaseName(file.path)));
    }
    return unit_ns < kUselessUnitNs;
  }

  void ReadKernelCsvs(Files files) {
    KernelTally tally(host_.markers());
    bool has_times = true;
    for (size_t i = 0; i < files.size();) {
      const DataFile& file = files[i];
      bool has_given_rows = false;
      const bool is_good = Try(file.path, [&] {
        const int64_t unit_ns =
            ReadKernelCsv(file, timeline_.clock, counter_, warnings_, [&](const KernelRow& row) {
              has_given_rows = true;
              tally.Add(row);
            });
        TR_REQUIRE(has_given_rows, "it has a header but no kernel rows");
        has_times &= TellOfRounding(file, unit_ns);
      });
      if (is_good) {
        ++i;
        continue;
      }
      files.erase(files.begin() + static_cast<ptrdiff_t>(i));
      // What it gave cannot be trusted, nor taken back.
      if (has_given_rows) return ReadKernelCsvs(std::move(files));
    }
    std::vector<Rank> found = tally.Finish();
    if (has_times) {
      timeline_.kernel_csvs = files;
    } else {
      for (Rank& rank : found) {
        rank.steps.clear();
        rank.gaps.clear();
      }
    }
    Adopt(std::move(found));
  }

  void ReadDatabases() {
    const bool knows_host = !host_.markers().empty() || !host_.apis().empty();
    // A second export of the same run would repeat the first, so the newest good one is enough.
    const Files& files = folder_.files[kDatabase];
    for (auto file = files.rbegin(); file != files.rend() && LacksSteps(); ++file) {
      if (SizeOrZero(file->path + "-wal") > 0) {
        warnings_.push_back(
            Format("'{}': its latest changes, in the -wal file beside it, are not read; close the "
                   "program that has it open",
                   file->path));
      }
      Try(file->path, [&] {
        Database database(file->path);
        Try(file->path, [&] {
          if (!id_) id_ = database.RankId();
          if (!knows_host) database.ReadHost(host_);
        });
        KernelTally tally(host_.markers());
        database.GiveKernels(host_.markers(), [&](const KernelRow& row) { tally.Add(row); });
        Adopt(tally.Finish());
        timeline_.databases = {*file};
      });
      if (counter_) counter_(SizeOrZero(file->path));
    }
  }

  void ReadSummary(FileKind kind, void (*read)(const DataFile&, Warnings&, std::vector<Rank>&)) {
    const Files& files = folder_.files[kind];
    std::vector<Rank> found;
    for (const DataFile& file : files) {
      std::vector<Rank> with_file = found;
      if (Try(file.path, [&] { read(file, warnings_, with_file); })) found = std::move(with_file);
    }
    if (!found.empty())
      Adopt(std::move(found), Format("the vendor's summary, {}", BaseName(files[0].path)));
  }

  void ReadCollectives() {
    std::vector<CollectiveCall> calls;
    for (const DataFile& file : folder_.files[kCommunication]) {
      Try(file.path, [&] { ReadCommunication(file.path, counter_, calls); });
    }
    for (const DataFile& file : folder_.files[kAnalysisDatabase]) {
      if (calls.empty()) Try(file.path, [&] { calls = Database(file.path).ReadCalls(); });
    }
    // With several devices, these files do not say whose a call is.
    if (calls.empty() || ranks_.size() > 1) return;
    Rank& rank = RankOf({}, ranks_);
    if (rank.calls.empty()) {
      rank.calls = std::move(calls);
      return;
    }
    StringMap<size_t> groups;
    for (const CollectiveCall& call : calls) groups[call.name] = call.group;
    for (CollectiveCall& call : rank.calls) call.group = groups[call.name];
  }

  void ReadDeviceWorkOfTraces() {
    const std::vector<TraceFile>& traces = timeline_.traces;
    const bool has_overlap =
        std::any_of(traces.begin(), traces.end(), std::mem_fn(&TraceFile::has_overlap_analysis));
    KernelTally kernels(host_.markers(), /*keeps_times=*/!has_overlap);
    OverlapTally overlap(host_.markers());
    for (const TraceFile& trace : traces) {
      if (!trace.has_device_events() && !trace.has_overlap_analysis()) continue;
      Try(folder_.path, [&] {
        trace.GiveDeviceWork(
            counter_, [&](const KernelRow& row) { kernels.Add(row); },
            [&](const KernelRow& span) { overlap.Add(span); });
      });
    }
    std::vector<Rank> found = kernels.Finish();
    overlap.Finish(found);
    Adopt(std::move(found), "the trace");
  }

  void SayWhatIsMissing(bool has_rows) {
    const auto is_empty = [](const Files& files) { return files.empty(); };
    if (std::all_of(folder_.files.begin(), folder_.files.end(), is_empty)) {
      return warnings_.push_back(Format(
          folder_.has_raw_data
              ? "'{}' holds only raw data: export it first, with "
                "torch_npu.profiler.profiler.analyse(path), "
                "mindspore.profiler.profiler.analyse(path) or `msprof --export=on --output=PATH`"
              : "'{}' holds no results: it has no kernel_details.csv, database, trace or summary",
          folder_.path));
    }
    if (has_rows && timeline_.traces.empty() && timeline_.databases.empty() &&
        IsDirectory(folder_.path)) {
      notes_.emplace_back(
          "There is no trace_view.json, so the host's work and preparing times are unknown.");
    }
    const bool has_row_files = !Preferred(folder_, kKernelDetails, kOpSummary).empty() ||
                               !folder_.files[kDatabase].empty();
    const Rank& rank = RankOf({}, ranks_);
    std::string consequence;
    if (rank.steps.empty()) consequence = ", so its step times are unknown";
    if (rank.ops.empty() && !has_rows) {
      consequence = rank.steps.empty()
                        ? ", and no other device data: was the NPU among the profiled activities?"
                        : ", so its ops are unknown";
    }
    // A file that was named by itself lacks no companions.
    if (consequence.empty() && (has_rows || !IsDirectory(folder_.path))) return;
    const char* lack = has_rows        ? "usable kernel times"
                       : has_row_files ? "kernel rows"
                                       : "kernel_details.csv, op_summary CSV or database";
    warnings_.push_back(Format("'{}' has no {}{}", folder_.path, lack, consequence));
  }

  void Finish() {
    // What belongs to the folder as a whole goes with its first device.
    Rank& first = RankOf({}, ranks_);
    first.notes.insert(first.notes.end(), notes_.begin(), notes_.end());
    for (std::string& warning : warnings_) {
      if (std::count(first.warnings.begin(), first.warnings.end(), warning) == 0)
        first.warnings.push_back(std::move(warning));
    }
    for (Rank& rank : ranks_) {
      rank.path = folder_.path;
      rank.id = id_;
      if (!settings_["cann_version"].empty()) rank.producer = "CANN " + settings_["cann_version"];
    }

    std::vector<TraceFile>& traces = timeline_.traces;
    std::erase_if(traces, [](const TraceFile& trace) { return !trace.start_ns(); });
    if (std::any_of(traces.begin(), traces.end(), std::mem_fn(&TraceFile::has_device_events))) {
      timeline_.kernel_csvs.clear();
      timeline_.databases.clear();
      first.timeline_start_ns = INT64_MAX;
      for (const TraceFile& trace : traces)
        first.timeline_start_ns = std::min(first.timeline_start_ns, trace.start_ns());
    }
    if (!traces.empty() || !timeline_.kernel_csvs.empty() || !timeline_.databases.empty()) {
      first.timeline = std::move(timeline_);
    }
  }

  const RankFolder& folder_;
  const ByteCounter& counter_;
  std::vector<std::string> notes_;
  Warnings warnings_;
  StringMap<std::string> settings_;
  std::optional<int64_t> id_;
  Host host_;
  Timeline timeline_;
  std::vector<Rank> ranks_;
};

}  // namespace

std::vector<Rank> ReadRanks(const RankFolder& folder, const ByteCounter& counter) {
  return Reader(folder, counter).Read();
}

int64_t BytesToRead(const RankFolder& folder) {
  const auto size_of = [](const Files& files) {
    int64_t bytes = 0;
    for (const DataFile& file : files) bytes += SizeOrZero(file.path);
    return bytes;
  };
  const int64_t traces = size_of(Preferred(folder, kTraceView, kTimeline));
  int64_t rows = size_of(Preferred(folder, kKernelDetails, kOpSummary));
  if (rows == 0) rows = size_of(folder.files[kDatabase]);
  if (rows == 0) rows = traces;
  return traces + rows + size_of(folder.files[kCommunication]);
}

}  // namespace tailrace::profiles::ascend
