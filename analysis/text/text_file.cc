#include "analysis/text/text_file.h"

#include <sys/stat.h>

#include <cstring>

#include "analysis/text/encoding.h"
#include "base/error.h"
#include "base/file.h"

namespace tailrace {

int64_t RegularFileSize(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("open", path);
  TR_REQUIRE(S_ISREG(status.st_mode), "it is not a regular file");
  return status.st_size;
}

TextFile::TextFile(const std::string& path, ByteCounter counter)
    : path_(path), counter_(std::move(counter)), file_(nullptr, std::fclose) {
  constexpr int64_t kWindowSize = 512 << 10;
  const int64_t size = RegularFileSize(path);
  TR_REQUIRE(size > 0, "it is empty");
  file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file_) FailWithErrno("open", path);
  buffer_.resize(kWindowSize);
  Advance(0);
  if (window().starts_with("\xef\xbb\xbf")) {
    Advance(size_ - 3);
  } else if (window().starts_with("\xff\xfe") || window().starts_with("\xfe\xff")) {
    // Only editors and spreadsheets write UTF-16, and they held the whole file too.
    buffer_ = DecodeTextFile(ReadFile(path));
    size_ = buffer_.size();
    has_more_ = false;
  }
}

void TextFile::Advance(size_t kept) {
  std::memmove(buffer_.data(), buffer_.data() + size_ - kept, kept);
  const size_t got = std::fread(buffer_.data() + kept, 1, buffer_.size() - kept, file_.get());
  if (std::ferror(file_.get())) FailWithErrno("read", path_);
  size_ = kept + got;
  buffer_[size_] = '\0';
  has_more_ = size_ == buffer_.size();
  if (counter_) counter_(static_cast<int64_t>(got));
}

}  // namespace tailrace
