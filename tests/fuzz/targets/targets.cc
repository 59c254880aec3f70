#include "fuzz/targets/targets.h"

#include <ftw.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"

namespace tailrace::fuzz {
namespace {

constexpr Target kTargets[] = {
    {"ops", RunCalls, Form::kCalls},          {"graph", RunGraph, Form::kGraph},
    {"wire", ReadWire, Form::kMessage},       {"text", ReadText, Form::kBytes},
    {"model", ReadModel, Form::kMessage},     {"checkpoint", ReadCheckpoint, Form::kMessage},
    {"example", ReadExample, Form::kMessage}, {"wav", ReadWav, Form::kBytes},
    {"image", ReadImage, Form::kBytes},       {"npy", ReadNpy, Form::kBytes},
    {"csv", ReadCsv, Form::kBytes},           {"json", ReadJson, Form::kBytes},
    {"dump", ReadDump, Form::kMessage},       {"xplane", ReadXPlane, Form::kMessage},
    {"ascend", ReadAscend, Form::kMessage},
};

constexpr size_t kLargestBlock = 512 << 10;
constexpr size_t kLargestObject = 8 << 20;

thread_local bool is_limited = false;

void RemoveFolder(const std::string& path) {
  const auto remove = [](const char* entry, const struct stat*, int, FTW*) {
    return std::remove(entry);
  };
  nftw(path.c_str(), remove, /*nopenfd=*/8, FTW_DEPTH | FTW_PHYS);
}

struct TemporaryFolder {
  TemporaryFolder() {
    const char* parent = std::getenv("TMPDIR");
    path = JoinPath(parent ? parent : "/tmp", "tailrace-fuzz-XXXXXX");
    if (!mkdtemp(path.data())) FailWithErrno("make", path);
  }
  ~TemporaryFolder() { RemoveFolder(path); }

  std::string path;
};

}  // namespace

const Target& GetTarget(std::string_view name) {
  for (const Target& target : kTargets) {
    if (target.name == name) return target;
  }
  Fail(Code::kNotFound, "there is no fuzz target {}", Quote(name));
}

void Run(const Target& target, std::string_view input) {
  const ScopedThreadCount threads(1);
  Attempt([&] { target.read(input); });
}

bool Attempt(FunctionRef<void()> action) {
  const bool was_limited = std::exchange(is_limited, true);
  bool has_succeeded = false;
  try {
    action();
    has_succeeded = true;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): refusing input is no fault.
  }
  is_limited = was_limited;
  return has_succeeded;
}

const std::string& FreshFolder() {
  static const TemporaryFolder parent;
  static const std::string folder = JoinPath(parent.path, "input");
  RemoveFolder(folder);
  MakeDirectories(folder);
  return folder;
}

}  // namespace tailrace::fuzz

// The linker sends the runtime's calls of posix_memalign here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __real_posix_memalign(void** block, size_t alignment, size_t bytes);
extern "C" int __wrap_posix_memalign(void** block, size_t alignment, size_t bytes) {
  if (tailrace::fuzz::is_limited && bytes > tailrace::fuzz::kLargestBlock) return ENOMEM;
  return __real_posix_memalign(block, alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// AddressSanitizer's would abort instead of throwing.
void* operator new(size_t bytes) {
  const bool is_refused = tailrace::fuzz::is_limited && bytes > tailrace::fuzz::kLargestObject;
  void* object = is_refused ? nullptr : std::malloc(bytes);
  if (!object) throw std::bad_alloc();
  return object;
}
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void* operator new[](size_t bytes) { return operator new(bytes); }
void operator delete(void* object) noexcept { std::free(object); }
void operator delete(void* object, size_t) noexcept { std::free(object); }
void operator delete[](void* object) noexcept { std::free(object); }
void operator delete[](void* object, size_t) noexcept { std::free(object); }
