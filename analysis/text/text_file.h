// Reads a text file through a window, so that its size does not matter.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tailrace {

// Is told of each block's size as it is read. It may be null.
using ByteCounter = std::function<void(int64_t bytes)>;

class TextFile {
 public:
  // A byte order mark is removed, and the UTF-16 that one announces becomes UTF-8.
  TextFile(const std::string& path, ByteCounter counter);

  // A NUL follows it.
  std::string_view window() const { return {buffer_.data(), size_}; }
  bool has_more() const { return has_more_; }
  // Keeps the window's last `kept` bytes, and reads on.
  void Advance(size_t kept);

 private:
  std::string path_;
  ByteCounter counter_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::string buffer_;
  size_t size_ = 0;
  bool has_more_ = true;
};

// Fails unless the path leads to a regular file: opening a pipe could wait for ever.
int64_t RegularFileSize(const std::string& path);

}  // namespace tailrace
