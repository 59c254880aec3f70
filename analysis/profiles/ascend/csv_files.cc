#include "analysis/profiles/ascend/csv_files.h"

#include <algorithm>

#include "analysis/profiles/ascend/table.h"

namespace tailrace::profiles::ascend {
namespace {

constexpr bool kRequired = true;

// Tells from the way start times are written whether they have lost digits.
class RoundingWatch {
 public:
  void Add(const Decimal& start, bool is_text, int64_t duration_ns) {
    // A double, and a spreadsheet's fifteen digits, hold all of a smaller time.
    constexpr int64_t kLongTimeNs = 1'000'000'000'000'000;
    const bool is_long = start.thousandths >= kLongTimeNs;
    last_place_ =
        std::min(last_place_, is_long || start.last_place > 0 ? start.last_place : kExactPlace);
    // A spreadsheet may write zeros for the digits that it has dropped.
    has_fifteen_digits_ =
        has_fifteen_digits_ && is_long && !is_text && start.thousandths % 10'000 == 0;
    has_fine_durations_ = has_fine_durations_ || duration_ns % 1000 != 0;
  }

  int64_t unit_ns() const {
    // Where durations are as round as the starts, that is the clock's own resolution.
    if (last_place_ <= 0 && !has_fine_durations_) return 1;
    int64_t unit = 1;
    for (int place = kExactPlace;
         place < std::max(last_place_, has_fifteen_digits_ ? 1 : kExactPlace); ++place)
      unit *= 10;
    return unit;
  }

 private:
  static constexpr int kExactPlace = -3;

  int last_place_ = 15;
  bool has_fifteen_digits_ = true;
  bool has_fine_durations_ = false;
};

std::optional<int64_t> Either(std::optional<int64_t> first, std::optional<int64_t> second) {
  if (first) return *first;
  return second;
}

// From the four columns that start at `count`.
Durations ReadDurations(Table& table, int count) {
  const auto optional = [&](int column) { return table.Has(column) ? table.Duration(column) : 0; };
  return {table.Integer(count).value_or(0), table.Duration(count + 1), optional(count + 2),
          optional(count + 3)};
}

}  // namespace

int64_t ReadKernelCsv(const DataFile& file, Clock clock, const ByteCounter& counter,
                      Warnings& warnings, KernelSink sink) {
  enum { kName, kStart, kDuration, kType, kCore, kStep, kDevice, kStream };
  static constexpr Column kColumns[] = {
      {"Name", "Op Name", kRequired},
      {"Start Time(us)", "Task Start Time(us)", kRequired},
      {"Duration(us)", "Task Duration(us)", kRequired},
      {"Type", "OP Type"},
      {"Accelerator Core", "Task Type"},
      {"Step Id", "Infer ID"},
      {"Device_id"},
      {"Stream ID"},
  };
  Table table(file.path, kColumns, counter);
  RoundingWatch rounding;
  table.ForEachRow(warnings, [&] {
    const Decimal& start = table.Number(kStart);
    const KernelRow row = {
        .device = Either(table.Integer(kDevice), file.device),
        .step = Either(table.Integer(kStep), file.iteration),
        .name = table.Text(kName),
        .type = table.Text(kType),
        .core = table.Text(kCore),
        .stream = table.Text(kStream),
        .start_ns = clock.ToUnix(start.thousandths),
        .duration_ns = table.Duration(kDuration),
    };
    rounding.Add(start, table.EndsInTab(kStart), row.duration_ns);
    sink(row);
  });
  return rounding.unit_ns();
}

void ReadOpStatistic(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks) {
  enum { kType, kCore, kDevice, kCount };
  static constexpr Column kColumns[] = {
      {"OP Type", "", kRequired},
      {"Core Type"},
      {"Device_id"},
      {"Count", "", kRequired},
      {"Total Time(us)", "", kRequired},
      {"Min Time(us)"},
      {"Max Time(us)"},
  };
  Table table(file.path, kColumns, nullptr);
  table.ForEachRow(warnings, [&] {
    // People add such a row in a spreadsheet.
    if (table.Text(kType) == "Total" || table.Text(kType).empty()) return;
    const Op op = {std::string(table.Text(kType)), std::string(table.Text(kCore)),
                   ReadDurations(table, kCount)};
    RankOf(Either(table.Integer(kDevice), file.device), ranks).ops.push_back(op);
  });
}

void ReadStepTraceTime(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks) {
  enum { kComputing, kCommunication, kOverlapped, kFree, kBubble, kPreparing, kStep, kDevice };
  static constexpr Column kColumns[] = {
      {"Computing", "", kRequired},
      {"Communication", "", kRequired},
      {"Overlapped", "", kRequired},
      {"Free", "", kRequired},
      {"Bubble"},
      {"Preparing"},
      {"Step"},
      {"Device_id"},
  };
  Table table(file.path, kColumns, nullptr);

  table.ForEachRow(warnings, [&] {
    Step step = {
        .id = table.Integer(kStep),
        .computing_ns = table.Duration(kComputing),
        .communication_ns = table.Duration(kCommunication),
        // The vendor subtracts doubles, so this may be just below zero.
        .overlapped_ns = std::max<int64_t>(0, table.Number(kOverlapped).thousandths),
        .free_ns = table.Duration(kFree),
        .bubble_ns = table.HasValue(kBubble) ? table.Duration(kBubble) : 0,
    };
    if (table.HasValue(kPreparing)) step.preparing_ns = table.Number(kPreparing).thousandths;
    // A run without device data gets a row of zeros.
    if (step.span_ns() > 0) RankOf(table.Integer(kDevice), ranks).steps.push_back(step);
  });
}

void ReadApiStatistic(const DataFile& file, Warnings& warnings, std::vector<Rank>& ranks) {
  enum { kName, kLevel, kVariance, kCount };
  static constexpr Column kColumns[] = {
      {"API Name", "", kRequired}, {"Level"},   {"Variance"}, {"Count", "", kRequired},
      {"Time(us)", "", kRequired}, {"Min(us)"}, {"Max(us)"},
  };
  Table table(file.path, kColumns, nullptr);
  table.ForEachRow(warnings, [&] {
    const int64_t variance = ParseThousandths(table.Text(kVariance)).value_or(0);
    const Api api = {std::string(table.Text(kLevel)), std::string(table.Text(kName)),
                     ReadDurations(table, kCount), static_cast<double>(variance) / 1000};
    RankOf({}, ranks).apis.push_back(api);
  });
}

}  // namespace tailrace::profiles::ascend
