// tailrace run
#include <algorithm>

#include "analysis/text/json.h"
#include "base/file.h"
#include "cli/call.h"
#include "cli/report/tensor_text.h"
#include "cli/report/terminal.h"
#include "cli/stopwatch.h"
#include "cli/values/npy.h"
#include "debug/debugger.h"
#include "profile/profiler.h"

namespace tailrace::cli {
namespace {

// A tensor's name has slashes, and a model must not choose where files go.
std::string OutputFileName(std::string_view key, DType dtype) {
  std::string name = EscapeForTerminal(key);
  std::replace(name.begin(), name.end(), '/', '_');
  return name + (dtype == DType::kString ? ".json" : ".npy");
}

std::vector<std::string> WriteOutputs(const std::string& folder, std::span<const TensorSpec> specs,
                                      std::span<const Tensor> values) {
  std::vector<std::string> paths;
  for (size_t i = 0; i < specs.size(); ++i) {
    const std::string path = JoinPath(folder, OutputFileName(specs[i].key, values[i].dtype()));
    TR_REQUIRE(std::find(paths.begin(), paths.end(), path) == paths.end(),
               "two outputs would both be written to {}: choose one with --fetch", Quote(path));
    TR_REQUIRE(!kObjectTypes.contains(values[i].dtype()),
               "output {} is a {}, which no file can hold: choose other outputs with --fetch",
               Quote(specs[i].key), values[i].dtype());
    paths.push_back(path);
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    const bool is_string = values[i].dtype() == DType::kString;
    WriteFile(paths[i], is_string ? TensorJson(values[i]) + "\n" : EncodeNpy(values[i]));
  }
  return paths;
}

std::string TensorsJson(std::span<const TensorSpec> specs, std::span<const Tensor> values,
                        std::span<const std::string> paths = {}) {
  JsonFields tensors;
  for (size_t i = 0; i < specs.size(); ++i) {
    JsonFields fields = {{"tensor", JsonString(specs[i].tensor_name)},
                         {"dtype", JsonString(ToString(values[i].dtype()))},
                         {"shape", ToString(values[i].shape())},
                         {"values", TensorJson(values[i])}};
    if (!paths.empty()) fields.emplace_back("file", JsonString(paths[i]));
    tensors.emplace_back(specs[i].key, JsonObject(fields));
  }
  return JsonObject(tensors);
}

void PrintTensors(std::string_view role, std::span<const TensorSpec> specs,
                  std::span<const Tensor> values, std::string (*describe)(const Tensor&)) {
  for (size_t i = 0; i < specs.size(); ++i) {
    PrintLine("{} {}: {}\n{}", role, EscapeForTerminal(specs[i].key), values[i],
              describe(values[i]));
  }
}

// The dump ends at exit, after a failure too.
void StartDebugging(const RunFlags& flags) {
  if (flags.check_numerics) debug::EnableCheckNumerics({flags.check_ignore, flags.check_nan_only});
  if (flags.dump_folder.empty()) return;
  debug::EnableDump(
      debug::UnattendedDumpOptions(flags.dump_folder, debug::ParseDumpMode(flags.dump_mode)));
}

}  // namespace

void Run(const ModelFlags& model_flags, const CallFlags& call_flags, const RunFlags& flags) {
  const Stopwatch loading;
  const Ref<Model> model = Model::Load(model_flags.path, LoadOptionsOf(model_flags));
  const double load_ms = loading.milliseconds();
  const Call call(*model, call_flags, Call::Missing::kRefuse);
  if (flags.show_inputs && !model_flags.json) {
    PrintTensors("Input", call.inputs(), call.input_values(), SummariseInput);
  }

  StartDebugging(flags);
  const std::string& logdir = call_flags.profile_folder;
  if (!logdir.empty()) profile::Start(logdir);
  const Stopwatch running;
  const std::vector<Tensor> results = call.Run();
  const double run_ms = running.milliseconds();
  if (!logdir.empty()) profile::Stop(true);
  std::vector<std::string> paths;
  if (!flags.output_folder.empty())
    paths = WriteOutputs(flags.output_folder, call.outputs(), results);

  if (model_flags.json) {
    JsonFields fields = {
        {"model", JsonString(model->path())},
        {"signature", call.signature() ? JsonString(call.signature()->key) : "null"},
        {"load_ms", JsonNumber(load_ms)},
        {"run_ms", JsonNumber(run_ms)},
        {"outputs", TensorsJson(call.outputs(), results, paths)}};
    if (flags.show_inputs)
      fields.emplace_back("inputs", TensorsJson(call.inputs(), call.input_values()));
    return PrintLine("{}", JsonObject(fields));
  }
  PrintTensors("Output", call.outputs(), results, SummariseOutput);
  for (const std::string& path : paths) PrintLine("Wrote {}", EscapeForTerminal(path));
  PrintLine("Loaded {} in {}, and ran it in {}.", EscapeForTerminal(model->path()),
            FormatDuration(load_ms), FormatDuration(run_ms));
}

}  // namespace tailrace::cli
