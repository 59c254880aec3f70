// Parses the command line, and turns errors into exit statuses.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>
#include <optional>

#include "base/error.h"
#include "base/version.h"
#include "cli/commands.h"
#include "cli/debug/debug.h"
#include "cli/profile/profile.h"
#include "debug/debugger.h"
#include "op/file_access.h"
#include "plugin/library.h"

namespace tailrace::cli {
namespace {

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

constexpr int kMostThreads = 1024;
constexpr double kMostSeconds = 3600;

// Each use of the flag takes one word, so that MODEL may come after it.
CLI::Option* AddList(CLI::App& command, const char* name, std::vector<std::string>& values,
                     const char* type, const char* help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

CLI::App& AddModelCommand(CLI::App& app, const char* name, const char* help, ModelFlags& flags) {
  CLI::App& command = *app.add_subcommand(name, help);
  command
      .add_option("MODEL", flags.path,
                  "A SavedModel's folder, a folder of numbered versions, or a frozen graph")
      ->required()
      ->type_name("");
  AddList(command, "--tags", flags.tags, "A,B",
          "The graph's tags (default: serve, or the only set)")
      ->delimiter(',');
  AddList(command, "--op-library", flags.op_libraries, "SO",
          "A library of custom ops to load first");
  command.add_flag("--json", flags.json, "Print JSON");
  return command;
}

CLI::App& AddOpBuildCommand(CLI::App& op, OpBuildFlags& flags) {
  CLI::App& command =
      *op.add_subcommand("build", "Compile a library that Tailrace and TensorFlow both load");
  command.add_option("SOURCE", flags.sources, "C++ or C files")->required()->type_name("");
  command.add_option("-o,--output", flags.output, "The library to write")
      ->required()
      ->type_name("LIB.so");
  AddList(command, "-I", flags.include_folders, "DIR", "A folder of headers");
  AddList(command, "-D", flags.definitions, "NAME[=VALUE]", "A macro");
  AddList(command, "-L", flags.library_folders, "DIR", "A folder of libraries");
  AddList(command, "-l", flags.libraries, "NAME", "A library to link");
  command.footer("CXX names the compiler, and CXXFLAGS and LDFLAGS add to its flags.");
  return command;
}

void AddCallFlags(CLI::App& command, ModelFlags& model, CallFlags& call) {
  AddList(command, "--input", call.inputs, "KEY=VALUE",
          "A .npy, .csv or .json file, a picture, any file for a string, or JSON")
      ->check([](const std::string& word) {
        const bool has_key = word.find('=') != std::string::npos && word[0] != '=';
        return has_key ? "" : Format("expected KEY=VALUE, but got {}", Quote(word));
      });
  command.add_option("--signature", call.signature, "Default: serving_default, or the only one")
      ->type_name("KEY");
  AddList(command, "--fetch", call.fetches, "TENSOR", "An output's key or any tensor's name");
  command
      .add_option("--pixel-range", call.pixel_range, "Scale pictures, as in 0,1 (default: 0,255)")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false)
      ->option_text("BLACK,WHITE");
  command.add_option("--threads", model.threads, "Default: TAILRACE_NUM_THREADS, or every core")
      ->check(CLI::Range(1, kMostThreads))
      ->option_text("N");
  command.add_flag("--allow-file-access", model.allow_file_access,
                   "Let the model read and write any file that you can");
  command.add_option("--profile", call.profile_folder, "Record each op's time here")
      ->type_name("DIR");
}

void AddDebugFlags(CLI::App& run, RunFlags& flags) {
  CLI::Option* check = run.add_flag("--check-numerics", flags.check_numerics,
                                    "Fail at the op that first makes an Inf or NaN");
  run.add_flag("--check-nan-only", flags.check_nan_only, "Allow Inf, as in a mask")->needs(check);
  run.add_option("--check-ignore", flags.check_ignore, "Allow ops whose type or name matches")
      ->needs(check)
      ->option_text("PATTERN");
  CLI::Option* dump =
      run.add_option("--dump", flags.dump_folder, "Write a tfdbg v2 dump here")->type_name("DIR");
  run.add_option(
         "--dump-mode", flags.dump_mode,
         "FULL_HEALTH (default), CONCISE_HEALTH, CURT_HEALTH, SHAPE, FULL_TENSOR, NO_TENSOR")
      ->needs(dump)
      ->check([](const std::string& name) {
        try {
          debug::ParseDumpMode(name);
          return std::string();
        } catch (const Error& error) {
          return error.message();
        }
      })
      ->option_text("MODE");
}

CLI::App& AddProfileCommand(CLI::App& app, ProfileFlags& flags) {
  CLI::App& command = *app.add_subcommand("profile", "Show where the time went in a profile");
  command
      .add_option("PATH", flags.path, "A folder from Tailrace, TensorFlow or Ascend's profilers")
      ->required()
      ->type_name("");
  command.add_flag("--json", flags.json, "Print JSON");
  command.add_option("--trace", flags.trace, "Also write all ranks as one trace, for Perfetto")
      ->type_name("FILE");
  command.add_option("--diff", flags.other_path, "Compare with another run")
      ->type_name("OTHER_PATH");
  command.add_option("--html", flags.page, "Also write a page")->type_name("FILE");
  return command;
}

int Report(std::string_view message, int status) {
  std::fprintf(stderr, "tailrace: %s\n", EscapeForTerminal(message, true).c_str());
  return status;
}

// Gives an exit status if there is no command to run.
std::optional<int> Parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return Report(Format("{}\nSee `tailrace {}--help`.", error.what(),
                         chosen.empty() ? "" : chosen[0]->get_name() + " "),
                  kWrongUsage);
  }
  if (!app.get_subcommands().empty()) return std::nullopt;
  std::fputs(app.help().c_str(), stderr);
  return kWrongUsage;
}

int Main(int argc, char** argv) {
  CLI::App app("Runs TensorFlow models.", "tailrace");
  app.set_version_flag("--version", Version());
  app.require_subcommand(0, 1);
  ModelFlags model;
  CallFlags call;

  RunFlags run_flags;
  CLI::App& run = AddModelCommand(app, "run", "Run a model and show its outputs", model);
  AddCallFlags(run, model, call);
  run.add_option("--output", run_flags.output_folder, "Write KEY.npy (strings: KEY.json) here")
      ->type_name("DIR");
  run.add_flag("--show-inputs", run_flags.show_inputs, "Also show the inputs as they were read");
  AddDebugFlags(run, run_flags);

  const CLI::App& inspect =
      AddModelCommand(app, "inspect", "Show signatures, sizes, ops and unsupported ops", model);

  BenchFlags bench_flags;
  CLI::App& bench =
      AddModelCommand(app, "bench", "Measure load time, first run, latency and memory", model);
  AddCallFlags(bench, model, call);
  bench.add_option("--seconds", bench_flags.seconds, "How long to measure (default: 1)")
      ->check(CLI::Range(0.0, kMostSeconds))
      ->option_text("S");

  OpBuildFlags op_build_flags;
  CLI::App& op = *app.add_subcommand("op", "Build custom ops")->require_subcommand(1);
  const CLI::App& op_build = AddOpBuildCommand(op, op_build_flags);
  const CLI::App& op_flags =
      *op.add_subcommand("flags", "Print the compiler flags that `op build` uses");

  DebugFlags debug_flags;
  CLI::App& debug = *app.add_subcommand("debug", "Find the first Inf or NaN in a tfdbg v2 dump");
  debug.add_option("DUMP_ROOT", debug_flags.root, "The dump's folder")->required()->type_name("");
  debug.add_flag("--json", debug_flags.json, "Print JSON");
  debug.add_option("--html", debug_flags.page, "Also write a page")->type_name("FILE");
  debug
      .add_option("--diff", debug_flags.other_root, "Find the first tensor at which two runs part")
      ->type_name("OTHER_ROOT");

  ProfileFlags profile_flags;
  const CLI::App& profile = AddProfileCommand(app, profile_flags);

  if (const std::optional<int> status = Parse(app, argc, argv)) return *status;
  if (op_build.parsed()) BuildOpLibrary(op_build_flags);
  if (op_flags.parsed()) PrintOpFlags();
  if (model.allow_file_access) SetAllowFileAccess(true);
  if (!model.path.empty()) LoadOpLibrariesOfEnvironment();
  for (const std::string& path : model.op_libraries) LoadOpLibrary(path);
  if (run.parsed()) Run(model, call, run_flags);
  if (inspect.parsed()) Inspect(model);
  if (bench.parsed()) Bench(model, call, bench_flags);
  if (debug.parsed()) Debug(debug_flags);
  if (profile.parsed()) Profile(profile_flags);
  return kDone;
}

}  // namespace
}  // namespace tailrace::cli

int main(int argc, char** argv) {
  try {
    return tailrace::cli::Main(argc, argv);
  } catch (...) {
    return tailrace::cli::Report(tailrace::CurrentError().message(), tailrace::cli::kFailed);
  }
}
