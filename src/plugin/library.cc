#include "plugin/library.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/file.h"
#include "capi/guard.h"
#include "graph/op_def_proto.h"
#include "kernels/add_ops.h"
#include "plugin/custom_op.h"
#include "plugin/elf_image.h"
#include "tailrace/c_api.h"
#include "tailrace/op_abi.h"
#include "wire/writer.h"

namespace tailrace {
namespace {

using plugin::ElfImage;
using plugin::Registration;

TR_OpFunction FindFunction(const char* name) {
#define TR_NAME(function) #function,
#define TR_ADDRESS(function) reinterpret_cast<TR_OpFunction>(function),
  static constexpr const char* kNames[] = {TR_FOR_EACH_OP_FUNCTION(TR_NAME)};
  static const TR_OpFunction kFunctions[] = {TR_FOR_EACH_OP_FUNCTION(TR_ADDRESS)};
#undef TR_NAME
#undef TR_ADDRESS
  for (size_t i = 0; i < std::size(kNames); ++i) {
    if (std::strcmp(kNames[i], name) == 0) return kFunctions[i];
  }
  return nullptr;
}

bool IsLoading() { return Registration::Current() != nullptr; }

TR_OpFunction FindForLibrary(uint32_t abi_version, const char* name) {
  if (abi_version <= TR_OP_ABI_VERSION) return FindFunction(name);
  if (Registration* registration = Registration::Current()) {
    registration->Spoil({Code::kFailedPrecondition,
                         Format("it was built by a later Tailrace (op interface {}, and this is "
                                "{}): upgrade, or rebuild with `tailrace op build`",
                                abi_version, TR_OP_ABI_VERSION)});
  }
  return nullptr;
}

[[gnu::used]] const TR_OpHost kOpHost asm("tailrace_op_host") = {IsLoading, FindForLibrary};

static_assert(sizeof(TR_OP_HOST_NOTE_NAME) == 9 && TR_OP_HOST_NOTE_TYPE == 1);
asm(".pushsection .note.tailrace, \"a\", %note\n"
    ".balign 4\n"
    ".long 9, 4, 1\n"
    ".asciz \"" TR_OP_HOST_NOTE_NAME
    "\"\n"
    ".balign 4\n"
    ".long tailrace_op_host - .\n"
    ".popsection");

void CheckNoCppImports(ElfImage& image) {
  for (std::string_view name : image.Imports()) {
    const bool is_tensorflows =
        name.starts_with("_Z") &&
        (name.find("N10tensorflow") != name.npos || name.find("NK10tensorflow") != name.npos ||
         name.starts_with("_ZN3tsl"));
    TR_CHECK(!is_tensorflows, kFailedPrecondition,
             "it was built on TensorFlow's C++ ABI (it needs {}): rebuild with `tailrace op build`",
             Quote(name));
  }
}

// Null on failure. The descriptor stays open: the loader knows a library by its name, and debuggers
// read it from there.
void* OpenFromMemory(const std::string& path, std::string_view bytes, std::string& reason) {
  constexpr size_t kLongestName = 200;
  const int file =
      memfd_create(path.substr(path.rfind('/') + 1, kLongestName).c_str(), MFD_CLOEXEC);
  while (file >= 0 && !bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written <= 0) break;
    bytes.remove_prefix(written);
  }
  void* handle = nullptr;
  if (bytes.empty()) {
    char process[PATH_MAX] = {};
    const bool has_number = readlink("/proc/self", process, sizeof(process) - 1) > 0;
    const std::string name = Format("/proc/{}/fd/{}", has_number ? process : "self", file);
    handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle) reason = dlerror();
    if (reason.starts_with(name + ": ")) reason.erase(0, name.size() + 2);
  } else {
    reason = std::strerror(errno);
  }
  if (!handle && file >= 0) close(file);
  return handle;
}

// A library's constructors run once for each file, and register with one runtime. So we load a
// copy, and TensorFlow can load the file in the same process, before or after. In the copy, a
// plugin that was linked to libtensorflow is linked to this runtime instead, whatever the process
// exports.
void* Open(const std::string& path) {
  ElfImage image(ReadFile(path));
  CheckNoCppImports(image);
  bool is_linked = image.DropDependencies("libtensorflow.so");
  is_linked |= image.DropDependencies("libtensorflow_");
  is_linked |= image.DropDependencies("libtailrace.so");
  image.BindImports([&](const char* name) {
    const TR_OpFunction function = FindFunction(name);
    is_linked |= function != nullptr;
    return reinterpret_cast<const void*>(function);
  });
  std::string reason;
  if (void* handle = OpenFromMemory(path, image.bytes(), reason)) return handle;

  // A copy has no $ORIGIN to find its own dependencies by. The file itself will do, unless it would
  // call another runtime.
  const bool is_ours_global =
      dlsym(RTLD_DEFAULT, "TF_NewKernelBuilder") == reinterpret_cast<void*>(TF_NewKernelBuilder);
  if (!is_linked || is_ours_global) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    reason = dlerror();
  }
  Fail(Code::kNotFound, "{}", EscapeForTerminal(reason));
}

// A library that fails stays mapped, as its constructors may have left callbacks behind.
std::unique_ptr<OpLibrary> Load(const std::string& path) {
  Registration registration;
  if (void* initialize = dlsym(Open(path), "TF_InitKernel")) {
    // One that also works in TensorFlow has called this from a constructor.
    registration.AllowRepeats();
    reinterpret_cast<void (*)()>(initialize)();
  }
  TR_REQUIRE(!registration.empty(), "it registers no op and no CPU kernel");

  auto library = std::make_unique<OpLibrary>(OpLibrary{.path = path});
  wire::Writer writer(library->op_list);
  for (const plugin::CustomOp* op : registration.Commit()) {
    library->ops.push_back({&op->schema, op->doc});
    writer.add_bytes(1, EncodeOpDef(op->schema) + op->more_fields);
  }
  return library;
}

struct LoadedFile {
  dev_t device;
  ino_t inode;
  // A deleted file's inode is given to a new one.
  int64_t modified_ns;
  const OpLibrary* library;
};

struct Libraries {
  // Recursive, as a library's constructor may load another.
  std::recursive_mutex mutex;
  std::vector<LoadedFile> files;
  bool environment_is_started = false;
  std::atomic<bool> environment_is_done = false;
};

Libraries& TheLibraries() {
  static Libraries& libraries = *new Libraries;
  return libraries;
}

const OpLibrary& FindOrLoad(const std::string& path) {
  char real_path[PATH_MAX];
  struct stat file = {};
  TR_REQUIRE(path.find('\0') == path.npos, "its path has a zero byte");
  if (!realpath(path.c_str(), real_path) || stat(real_path, &file) != 0) {
    Fail(errno == EACCES ? Code::kPermissionDenied : Code::kNotFound, "{}", std::strerror(errno));
  }
  TR_REQUIRE(S_ISREG(file.st_mode), "it is not a file");
  LoadedFile wanted{file.st_dev, file.st_ino,
                    file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec};

  Libraries& libraries = TheLibraries();
  const std::lock_guard lock(libraries.mutex);
  for (const LoadedFile& loaded : libraries.files) {
    if (loaded.library->path == real_path ||
        (loaded.device == wanted.device && loaded.inode == wanted.inode &&
         loaded.modified_ns == wanted.modified_ns)) {
      return *loaded.library;
    }
  }
  wanted.library = Load(real_path).release();
  return *libraries.files.emplace_back(wanted).library;
}

void LoadEnvironmentOrWarn() {
  try {
    LoadOpLibrariesOfEnvironment();
  } catch (const Error& error) {
    Warn(error.message());
  }
}

[[gnu::constructor]] void InstallOpLoader() { SetOpLoader(LoadEnvironmentOrWarn); }

}  // namespace

const OpLibrary& LoadOpLibrary(const std::string& path) {
  LoadEnvironmentOrWarn();
  try {
    return FindOrLoad(path);
  } catch (...) {
    const Error error = CurrentError();
    Fail(error.code(), "cannot load the op library {}: {}", Quote(path), error.message());
  }
}

void LoadOpLibraries(std::string_view paths) {
  while (!paths.empty()) {
    const size_t length = std::min(paths.find(':'), paths.size());
    if (length > 0) LoadOpLibrary(std::string(paths.substr(0, length)));
    paths.remove_prefix(std::min(length + 1, paths.size()));
  }
}

void LoadOpLibrariesOfEnvironment() {
  Libraries& libraries = TheLibraries();
  if (libraries.environment_is_done) return;
  const std::lock_guard lock(libraries.mutex);
  if (std::exchange(libraries.environment_is_started, true)) return;
  try {
    if (const char* paths = std::getenv("TAILRACE_OP_LIBRARIES")) LoadOpLibraries(paths);
  } catch (Error& error) {
    libraries.environment_is_done = true;
    error.AddContext("TAILRACE_OP_LIBRARIES");
    throw;
  }
  libraries.environment_is_done = true;
}

}  // namespace tailrace

using tailrace::capi::Guard;
using tailrace::capi::Text;

struct TF_Library {
  const tailrace::OpLibrary& library;
};

TF_Library* TF_LoadLibrary(const char* path, TF_Status* status) {
  return Guard(status, [&] {
    return new TF_Library{tailrace::LoadOpLibrary(std::string(Text(path, "the path")))};
  });
}

TF_Buffer TF_GetOpList(TF_Library* handle) {
  if (!handle) return {};
  return {handle->library.op_list.data(), handle->library.op_list.size(), nullptr};
}

void TF_DeleteLibraryHandle(TF_Library* handle) { delete handle; }

void TR_LoadOpLibraries(const char* paths, TF_Status* status) {
  Guard(status, [&] { tailrace::LoadOpLibraries(Text(paths, "the list of paths")); });
}
