// File access. Every failure names the file and the system's reason.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/shared_bytes.h"

namespace tailrace {

bool PathExists(const std::string& path);
bool IsDirectory(const std::string& path);
std::string JoinPath(std::string_view folder, std::string_view name);

// Entry names, sorted.
std::vector<std::string> ListDirectory(const std::string& path);
void MakeDirectories(const std::string& path);

// Reads at most `limit` bytes.
std::string ReadFile(const std::string& path, size_t limit = std::string::npos);

// Maps a regular file read-only.
SharedBytes MapFile(const std::string& path);

// Writes under a temporary name and renames on Commit, so that a reader never sees half a file
// and a mapping of the old file stays valid. Missing parent folders are made.
class FileWriter {
 public:
  explicit FileWriter(std::string path);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void Append(std::string_view bytes);
  void Commit();

 private:
  std::string path_;
  std::string temporary_path_;
  int descriptor_ = -1;
};

void WriteFile(const std::string& path, std::string_view bytes);

// Fails with the code that matches errno: "cannot <action> '<path>': <reason>".
[[noreturn]] void FailWithErrno(std::string_view action, const std::string& path);

}  // namespace tailrace
