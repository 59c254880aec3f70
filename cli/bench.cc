// tailrace bench
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "analysis/text/json.h"
#include "base/file.h"
#include "base/parallel.h"
#include "cli/call.h"
#include "cli/report/terminal.h"
#include "cli/stopwatch.h"
#include "profile/profiler.h"
#include "simd/isa.h"

namespace tailrace::cli {
namespace {

constexpr size_t kFewestRuns = 5;
// Bounds the memory that the timings take.
constexpr size_t kMostRuns = 5'000'000;
constexpr double kWarmUpShare = 0.1;

struct Measurements {
  double load_ms = 0;
  double first_run_ms = 0;
  // Sorted.
  std::vector<float> run_ms;
  int64_t peak_bytes = 0;
  int threads = 0;

  std::vector<std::pair<std::string, double>> Latencies() const {
    const auto percentile = [&](double percent) {
      return run_ms[std::max(1.0, std::ceil(percent / 100 * run_ms.size())) - 1];
    };
    return {{"min", percentile(0)},
            {"p50", percentile(50)},
            {"p90", percentile(90)},
            {"p99", percentile(99)},
            {"max", percentile(100)},
            {"mean", std::accumulate(run_ms.begin(), run_ms.end(), 0.0) / run_ms.size()}};
  }
};

// getrusage would include what the parent process held when it forked.
int64_t PeakResidentBytes() {
  constexpr std::string_view kLabel = "VmHWM:";
  const std::string status = ReadFile("/proc/self/status");
  const size_t at = status.find(kLabel);
  return at == std::string::npos ? 0 : std::atoll(&status[at + kLabel.size()]) * 1024;
}

double TimeRun(const Call& call) {
  const Stopwatch stopwatch;
  call.Run();
  return stopwatch.milliseconds();
}

void MeasureRuns(const Call& call, double seconds, const std::string& logdir,
                 Measurements& measured) {
  const Progress progress(Format("Measuring for {} s...", seconds));
  measured.first_run_ms = TimeRun(call);
  const Stopwatch warming;
  do {
    call.Run();
  } while (warming.milliseconds() < kWarmUpShare * seconds * 1000);
  measured.peak_bytes = PeakResidentBytes();
  if (!logdir.empty()) profile::Start(logdir);

  std::vector<float>& times = measured.run_ms;
  for (const Stopwatch total; times.size() < kMostRuns;) {
    times.push_back(static_cast<float>(TimeRun(call)));
    if (times.size() >= kFewestRuns && total.milliseconds() >= seconds * 1000) break;
  }
  if (!logdir.empty()) profile::Stop(true);
  std::sort(times.begin(), times.end());
}

void PrintJson(const Model& model, const Call& call, const Measurements& measured) {
  JsonFields inputs;
  for (size_t i = 0; i < call.inputs().size(); ++i) {
    const Tensor& value = call.input_values()[i];
    inputs.emplace_back(call.inputs()[i].key,
                        JsonObject({{"dtype", JsonString(ToString(value.dtype()))},
                                    {"shape", ToString(value.shape())}}));
  }
  JsonFields latencies;
  for (const auto& [name, ms] : measured.Latencies()) latencies.emplace_back(name, JsonNumber(ms));
  PrintLine("{}", JsonObject({
                      {"model", JsonString(model.path())},
                      {"signature", call.signature() ? JsonString(call.signature()->key) : "null"},
                      {"inputs", JsonObject(inputs)},
                      {"threads", Format("{}", measured.threads)},
                      {"isa", JsonString(ToString(simd::ActiveIsa()))},
                      {"load_ms", JsonNumber(measured.load_ms)},
                      {"first_run_ms", JsonNumber(measured.first_run_ms)},
                      {"runs", Format("{}", measured.run_ms.size())},
                      {"latency_ms", JsonObject(latencies)},
                      {"peak_memory_bytes", Format("{}", measured.peak_bytes)},
                  }));
}

void PrintText(const Model& model, const Call& call, const Measurements& measured) {
  Table table = {{"Model", model.path()}};
  if (call.signature()) table.push_back({"Signature", call.signature()->key});
  for (size_t i = 0; i < call.inputs().size(); ++i) {
    table.push_back(
        {i == 0 ? "Inputs" : "", Format("{} {}", call.inputs()[i].key, call.input_values()[i])});
  }
  std::vector<std::string> latencies;
  for (const auto& [name, ms] : measured.Latencies()) {
    latencies.push_back(Format("{} {}", name, FormatDuration(ms)));
  }
  table.push_back({"Threads", Format("{} ({})", measured.threads, simd::ActiveIsa())});
  table.push_back({"Load", FormatDuration(measured.load_ms)});
  table.push_back({"First run", FormatDuration(measured.first_run_ms)});
  table.push_back({"Latency", Join(latencies)});
  table.push_back({"Runs", Format("{}", measured.run_ms.size())});
  table.push_back({"Peak memory", FormatSize(measured.peak_bytes)});
  PrintTable(table);
}

}  // namespace

void Bench(const ModelFlags& model_flags, const CallFlags& call_flags, const BenchFlags& flags) {
  Measurements measured{.threads = model_flags.threads > 0 ? model_flags.threads : ThreadCount()};
  const Stopwatch loading;
  const Ref<Model> model = Model::Load(model_flags.path, LoadOptionsOf(model_flags));
  measured.load_ms = loading.milliseconds();
  const Call call(*model, call_flags, Call::Missing::kInvent);
  try {
    MeasureRuns(call, flags.seconds, call_flags.profile_folder, measured);
  } catch (const Error& error) {
    if (!call.has_invented_inputs() || error.code() == Code::kNotFound) throw;
    Fail(error.code(), "{}\nThe inputs were made up. Give real ones with --input: {}",
         error.message(), DescribeSpecs(call.inputs()));
  }
  (model_flags.json ? PrintJson : PrintText)(*model, call, measured);
}

}  // namespace tailrace::cli
