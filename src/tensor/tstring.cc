#include "tensor/tstring.h"

#include <cstdlib>

#include "base/error.h"

namespace tailrace {

TString& TString::operator=(std::string_view text) {
  if (text.size() <= kSmallCapacity && kind() == Kind::kSmall) {
    char* bytes = reinterpret_cast<char*>(this) + 1;
    if (!text.empty()) std::memmove(bytes, text.data(), text.size());
    bytes[text.size()] = '\0';
    bytes[-1] = static_cast<char>(text.size() << 2);
    return *this;
  }
  // Built apart, as `text` may lie inside this string.
  TString copy;
  char* bytes = copy.Allocate(text.size());
  if (!text.empty()) std::memcpy(bytes, text.data(), text.size());
  return *this = static_cast<TString&&>(copy);
}

TString& TString::operator=(TString&& other) noexcept {
  if (this == &other) return *this;
  if (other.kind() == Kind::kOffset) return *this = other.view();
  Clear();
  header_ = std::exchange(other.header_, 0);
  second_ = other.second_;
  large_ = other.large_;
  return *this;
}

void TString::AssignView(std::string_view text) {
  Clear();
  header_ = text.size() << 2 | static_cast<int>(Kind::kView);
  second_ = reinterpret_cast<uintptr_t>(text.data());
}

char* TString::Allocate(size_t size) {
  Clear();
  char* bytes = reinterpret_cast<char*>(this) + 1;
  if (size <= kSmallCapacity) {
    header_ = size << 2;
  } else {
    // Callers' inline TF_TString functions free and resize this block, so it must be malloc's.
    bytes = size >> 60 ? nullptr : static_cast<char*>(std::malloc(size + 1));
    TR_CHECK(bytes, kResourceExhausted, "out of memory for a string of {} bytes", size);
    header_ = size << 2 | static_cast<int>(Kind::kLarge);
    second_ = size;
    large_ = bytes;
  }
  bytes[size] = '\0';
  return bytes;
}

void TString::FreeLarge() { std::free(large_); }

}  // namespace tailrace
