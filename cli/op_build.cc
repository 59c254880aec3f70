// `tailrace op build` and `tailrace op flags`.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"

namespace tailrace::cli {
namespace {

using Words = std::vector<std::string>;

std::string RealPath(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : "";
}

// The folder that holds include/: the program's own in the Python package, and otherwise its
// parent.
std::string Prefix() {
  const std::string program = RealPath("/proc/self/exe");
  const std::string folder = program.substr(0, program.rfind('/'));
  for (const std::string& prefix : {folder, RealPath(folder + "/..")}) {
    if (PathExists(prefix + "/include/tailrace/op_imports.h")) return prefix;
  }
  Fail(Code::kNotFound, "the headers for custom ops are not installed beside {}", Quote(folder));
}

// cmake/TailraceOp.cmake has the same.
Words OpFlags() {
  const std::string prefix = Prefix();
  Words flags = {"-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE", "-DTAILRACE_OP_LIBRARY"};
  for (const char* folder : {"/include/tailrace/op", "/include", "/lib/tailrace/compat/include"}) {
    if (IsDirectory(prefix + folder)) flags.push_back("-I" + prefix + folder);
  }
  return flags;
}

void AppendEnvironment(Words& command, const char* variable, const char* fallback = "") {
  const char* value = std::getenv(variable);
  std::string_view rest = value && *value ? value : fallback;
  while (!rest.empty()) {
    const size_t length = std::min(rest.find_first_of(" \t\n"), rest.size());
    if (length > 0) command.emplace_back(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
}

void AppendEach(Words& command, const char* flag, const Words& values) {
  for (const std::string& value : values) command.insert(command.end(), {flag, value});
}

bool Succeeds(Words command, bool is_quiet) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (is_quiet) posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (errno != 0) FailWithErrno("run the C++ compiler (install g++, or set CXX)", command[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) FailWithErrno("wait for", command[0]);
  }
  return status == 0;
}

}  // namespace

void PrintOpFlags() { std::puts(Join(OpFlags(), " ").c_str()); }

void BuildOpLibrary(const OpBuildFlags& flags) {
  Words command;
  AppendEnvironment(command, "CXX", "c++");
  // -z defs: a function that no source defines is an error now, not when the library is loaded.
  command.insert(command.end(), {"-shared", "-O2", "-pipe", "-Wl,-z,defs", "-Wl,--as-needed"});
  bool has_c = false;
  for (const std::string& source : flags.sources) {
    TR_CHECK(PathExists(source), kNotFound, "the source {} does not exist", Quote(source));
    TR_REQUIRE(RealPath(source) != RealPath(flags.output), "the output {} is a source",
               Quote(source));
    has_c |= source.ends_with(".c");
  }
  if (!has_c) command.emplace_back("-std=gnu++17");
  for (const std::string& flag : OpFlags()) command.push_back(flag);
  AppendEach(command, "-I", flags.include_folders);
  AppendEach(command, "-D", flags.definitions);
  AppendEnvironment(command, "CXXFLAGS");
  for (const std::string& source : flags.sources) {
    if (source.ends_with(".c")) command.emplace_back("-xc");
    command.push_back(source.starts_with('-') || source.starts_with('@') ? "./" + source : source);
    if (source.ends_with(".c")) command.emplace_back("-xnone");
  }
  command.insert(command.end(), {"-o", flags.output, "-ldl"});
  AppendEach(command, "-L", flags.library_folders);
  AppendEach(command, "-l", flags.libraries);
  AppendEnvironment(command, "LDFLAGS");
  // See implied_headers.h. A warning also leads to the second attempt, which shows it.
  Words quick = command;
  quick.insert(quick.end(), {"-DTAILRACE_NO_IMPLIED_HEADERS", "-Werror", "-Wfatal-errors"});
  TR_REQUIRE(Succeeds(quick, true) || Succeeds(command, false),
             "{} was not built: see the compiler's messages above", Quote(flags.output));
}

}  // namespace tailrace::cli
