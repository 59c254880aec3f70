#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iosfwd>
#include <new>
#include <string>
#include <string_view>
#include <utility>

namespace tensorflow {

// An element of a string tensor. Its layout is TF_TString's, and the host frees it with free().
class tstring {
 public:
  tstring() = default;
  tstring(const char* bytes, size_t size) { assign(bytes, size); }
  tstring(const char* text) : tstring(text, std::strlen(text)) {}
  tstring(const std::string& text) : tstring(text.data(), text.size()) {}
  explicit tstring(std::string_view text) : tstring(text.data(), text.size()) {}
  tstring(const tstring& other) : tstring(other.data(), other.size()) {}
  ~tstring() { clear(); }

  tstring& operator=(const tstring& other) { return assign(other.data(), other.size()); }
  tstring& operator=(std::string_view text) { return assign(text.data(), text.size()); }
  tstring& operator=(const std::string& text) { return assign(text.data(), text.size()); }
  tstring& operator=(const char* text) { return assign(text, std::strlen(text)); }

  operator std::string() const { return {data(), size()}; }
  operator std::string_view() const { return {data(), size()}; }

  size_t size() const {
    return (kind() == kSmall    ? header_ & 0xff
            : kind() == kOffset ? header_ & 0xffffffff
                                : header_) >>
           2;
  }
  size_t length() const { return size(); }
  bool empty() const { return size() == 0; }
  const char* data() const {
    const char* self = reinterpret_cast<const char*>(this);
    if (kind() == kSmall) return self + 1;
    if (kind() == kOffset) return self + (header_ >> 32);
    return kind() == kLarge ? large_ : reinterpret_cast<const char*>(capacity_or_view_);
  }
  const char* c_str() const { return data(); }
  const char* begin() const { return data(); }
  const char* end() const { return data() + size(); }
  const char& back() const { return end()[-1]; }
  const char& operator[](size_t i) const { return data()[i]; }
  char& operator[](size_t i) { return mdata()[i]; }
  char* mdata() { return Grow(size(), size()); }
  char* data() { return mdata(); }

  void clear() {
    if (kind() == kLarge) std::free(large_);
    header_ = 0;
  }
  tstring& assign(const char* bytes, size_t count) {
    // Built apart, as `bytes` may lie inside this string.
    tstring copy;
    if (count > 0) std::memcpy(copy.Grow(count, 0), bytes, count);
    Swap(copy);
    return *this;
  }
  tstring& assign(const char* text) { return *this = text; }
  tstring& append(const char* bytes, size_t count) {
    const tstring tail(bytes, count);
    const size_t old_size = size();
    std::memcpy(Grow(old_size + count, old_size) + old_size, tail.data(), count);
    return *this;
  }
  tstring& append(const tstring& tail) { return append(tail.data(), tail.size()); }
  tstring& operator+=(const tstring& tail) { return append(tail); }
  void push_back(char c) { append(&c, 1); }
  void resize_uninitialized(size_t count) { Grow(count, count < size() ? count : size()); }
  void resize(size_t count, char fill = '\0') {
    const size_t old_size = size();
    resize_uninitialized(count);
    if (count > old_size) std::memset(mdata() + old_size, fill, count - old_size);
  }

  friend bool operator==(const tstring& a, const tstring& b) { return a.View() == b.View(); }
  friend bool operator!=(const tstring& a, const tstring& b) { return a.View() != b.View(); }
  friend bool operator<(const tstring& a, const tstring& b) { return a.View() < b.View(); }
  friend bool operator>(const tstring& a, const tstring& b) { return a.View() > b.View(); }
  friend tstring operator+(const tstring& a, const tstring& b) { return tstring(a).append(b); }
  template <class Char>
  friend std::basic_ostream<Char>& operator<<(std::basic_ostream<Char>& out, const tstring& text) {
    return out << text.View();
  }

 private:
  enum Kind { kSmall, kLarge, kOffset, kView };
  static constexpr size_t kSmallCapacity = 22;

  Kind kind() const { return static_cast<Kind>(header_ & 3); }
  std::string_view View() const { return {data(), size()}; }
  void Swap(tstring& other) {
    std::swap(header_, other.header_);
    std::swap(capacity_or_view_, other.capacity_or_view_);
    std::swap(large_, other.large_);
  }

  // Makes the string own `count` bytes, of which the first `kept` stay as they were.
  __attribute__((noinline)) char* Grow(size_t count, size_t kept) {
    const bool fits =
        kind() == kLarge ? count <= capacity_or_view_ : kind() == kSmall && count <= kSmallCapacity;
    if (!fits) {
      tstring larger;
      larger.capacity_or_view_ = count + kept;
      larger.large_ = static_cast<char*>(count >> 60 ? nullptr : std::malloc(count + kept + 1));
      if (!larger.large_) throw std::bad_alloc();
      larger.header_ = kLarge;
      if (kept > 0) std::memcpy(larger.large_, View().data(), kept);
      Swap(larger);
    }
    header_ = kind() == kLarge ? count << 2 | kLarge : (header_ & ~uint64_t{0xff}) | count << 2;
    char* bytes = kind() == kLarge ? large_ : reinterpret_cast<char*>(this) + 1;
    bytes[count] = '\0';
    return bytes;
  }

  // Size << 2 | kind. A small string has that in the first byte, and its text in the rest.
  uint64_t header_ = 0;
  uint64_t capacity_or_view_ = 0;
  char* large_ = nullptr;
};

}  // namespace tensorflow
