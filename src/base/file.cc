#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/mapped_pages.h"

namespace tailrace {
namespace {

Code CodeOfErrno(int number) {
  switch (number) {
    case ENOENT:
      return Code::kNotFound;
    case EACCES:
    case EPERM:
    case EROFS:
      return Code::kPermissionDenied;
    case EISDIR:
    case ENOTDIR:
      return Code::kFailedPrecondition;
    case EEXIST:
      return Code::kAlreadyExists;
    case ENAMETOOLONG:
    case EINVAL:
      return Code::kInvalidArgument;
    case ENOSPC:
    case EDQUOT:
    case EMFILE:
    case ENFILE:
    case ENOMEM:
      return Code::kResourceExhausted;
    default:
      return Code::kUnknown;
  }
}

// The system would silently stop at a NUL, and open another file.
const char* SystemPath(const std::string& path) {
  TR_REQUIRE(path.find('\0') == std::string::npos, "the path {} holds a NUL byte", Quote(path));
  return path.c_str();
}

struct InputFile {
  InputFile(const std::string& path, int flags)
      : descriptor(open(SystemPath(path), O_RDONLY | O_CLOEXEC | flags)) {
    if (descriptor < 0) FailWithErrno("open", path);
    fstat(descriptor, &status);
  }
  ~InputFile() { close(descriptor); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  int descriptor;
  struct stat status = {};
};

}  // namespace

void FailWithErrno(std::string_view action, const std::string& path) {
  const int number = errno;
  Fail(CodeOfErrno(number), "cannot {} {}: {}", action, Quote(path), std::strerror(number));
}

bool PathExists(const std::string& path) { return access(SystemPath(path), F_OK) == 0; }

bool IsDirectory(const std::string& path) {
  struct stat status = {};
  return stat(SystemPath(path), &status) == 0 && S_ISDIR(status.st_mode);
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return Format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

std::vector<std::string> ListDirectory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(SystemPath(path)), closedir);
  if (!folder) FailWithErrno("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

void MakeDirectories(const std::string& path) {
  for (size_t end = 0; end != std::string::npos && !path.empty();) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (IsDirectory(folder) || mkdir(folder.c_str(), 0777) == 0) continue;
    if (errno != EEXIST || !IsDirectory(folder)) FailWithErrno("make the folder", folder);
  }
}

std::string ReadFile(const std::string& path, size_t limit) {
  const InputFile file(path, 0);
  // One spare byte shows the end of a regular file without growing; a pipe's size is unknown.
  std::string bytes(std::min<size_t>(file.status.st_size + 1, limit), '\0');
  size_t used = 0;
  while (used < limit) {
    if (used == bytes.size()) bytes.resize(std::min(limit, 2 * used + 4096));
    const ssize_t count = read(file.descriptor, bytes.data() + used, bytes.size() - used);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) FailWithErrno("read", path);
    if (count > 0) used += count;
  }
  bytes.resize(used);
  return bytes;
}

SharedBytes MapFile(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const InputFile file(path, O_NONBLOCK);
  TR_CHECK(S_ISREG(file.status.st_mode), kFailedPrecondition, "{} is not a regular file",
           Quote(path));
  const size_t size = file.status.st_size;
  if (size == 0) return {};
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (address == MAP_FAILED) FailWithErrno("map", path);
  const std::string_view bytes(static_cast<const char*>(address), size);
  std::shared_ptr<void> mapping(address, [bytes](void* mapped) {
    ForgetMapping(bytes);
    munmap(mapped, bytes.size());
  });
  RememberMapping(bytes);
  return {bytes, std::move(mapping)};
}

FileWriter::FileWriter(std::string path) : path_(std::move(path)) {
  static std::atomic<unsigned> counter{0};
  const size_t slash = path_.rfind('/');
  const std::string folder = slash == std::string::npos ? "" : path_.substr(0, slash + 1);
  MakeDirectories(folder);
  do {
    temporary_path_ = Format("{}.tailrace-{}-{}.tmp", folder, getpid(), counter++);
    descriptor_ = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) FailWithErrno("write", path_);
}

FileWriter::~FileWriter() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void FileWriter::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailWithErrno("write", path_);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void FileWriter::Commit() {
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_path_.c_str(), SystemPath(path_)) != 0) {
    FailWithErrno("write", path_);
  }
  temporary_path_.clear();
}

void WriteFile(const std::string& path, std::string_view bytes) {
  FileWriter writer(path);
  writer.Append(bytes);
  writer.Commit();
}

}  // namespace tailrace
