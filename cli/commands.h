// The subcommands. Each prints its result to stdout, and raises an Error if it fails.
#pragma once

#include <string>
#include <vector>

namespace tailrace::cli {

struct ModelFlags {
  std::string path;
  std::vector<std::string> tags;
  std::vector<std::string> op_libraries;
  // 0 means the default.
  int threads = 0;
  bool allow_file_access = false;
  bool json = false;
};

struct CallFlags {
  std::string signature;
  // Each is KEY=VALUE.
  std::vector<std::string> inputs;
  std::vector<std::string> fetches;
  // Empty, or the values of black and white.
  std::vector<double> pixel_range;
  std::string profile_folder;
};

struct RunFlags {
  std::string output_folder;
  bool show_inputs = false;
  bool check_numerics = false;
  bool check_nan_only = false;
  std::string check_ignore;
  std::string dump_folder;
  std::string dump_mode = "FULL_HEALTH";
};

struct BenchFlags {
  double seconds = 1;
};

struct OpBuildFlags {
  std::vector<std::string> sources;
  std::string output;
  std::vector<std::string> include_folders;
  std::vector<std::string> definitions;
  std::vector<std::string> library_folders;
  std::vector<std::string> libraries;
};

void BuildOpLibrary(const OpBuildFlags& flags);
void PrintOpFlags();
void Run(const ModelFlags& model_flags, const CallFlags& call_flags, const RunFlags& flags);
void Inspect(const ModelFlags& model_flags);
void Bench(const ModelFlags& model_flags, const CallFlags& call_flags, const BenchFlags& flags);

}  // namespace tailrace::cli
