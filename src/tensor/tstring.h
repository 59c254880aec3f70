#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tailrace {

// An element of a string tensor, laid out as TF_TString. All zero bytes is the empty string.
class TString {
 public:
  enum class Kind { kSmall = 0, kLarge = 1, kOffset = 2, kView = 3 };
  static constexpr size_t kSmallCapacity = 22;

  TString() = default;
  explicit TString(std::string_view text) { *this = text; }
  // A copy always owns its bytes, even when the source is a view.
  TString(const TString& other) { *this = other.view(); }
  TString(TString&& other) noexcept { *this = static_cast<TString&&>(other); }
  ~TString() { Clear(); }

  TString& operator=(std::string_view text);
  TString& operator=(const TString& other) { return *this = other.view(); }
  TString& operator=(TString&& other) noexcept;

  // Points at bytes that the caller keeps alive.
  void AssignView(std::string_view text);
  // Discards the contents and returns `size` bytes to fill.
  char* Allocate(size_t size);
  void Clear() {
    if (kind() == Kind::kLarge) FreeLarge();
    header_ = 0;
  }

  Kind kind() const { return static_cast<Kind>(header_ & 3); }
  size_t capacity() const {
    return kind() == Kind::kSmall ? kSmallCapacity : kind() == Kind::kLarge ? second_ : 0;
  }
  std::string_view view() const {
    const char* self = reinterpret_cast<const char*>(this);
    switch (kind()) {
      case Kind::kSmall:
        return {self + 1, (header_ & 0xff) >> 2};
      case Kind::kLarge:
        return {large_, header_ >> 2};
      case Kind::kOffset:
        return {self + (header_ >> 32), (header_ & 0xffffffff) >> 2};
      case Kind::kView:
        break;
    }
    const char* viewed = nullptr;
    std::memcpy(&viewed, &second_, sizeof(viewed));
    return {viewed, header_ >> 2};
  }
  operator std::string_view() const { return view(); }
  const char* data() const { return view().data(); }
  size_t size() const { return view().size(); }
  bool empty() const { return view().empty(); }

  friend bool operator==(const TString& a, const TString& b) { return a.view() == b.view(); }
  friend auto operator<=>(const TString& a, const TString& b) { return a.view() <=> b.view(); }

 private:
  void FreeLarge();

  // Size << 2 | kind. A small string has it in the first byte, and its text in the rest.
  uint64_t header_ = 0;
  uint64_t second_ = 0;  // A large string's capacity, or a view's pointer.
  char* large_ = nullptr;
};
static_assert(sizeof(TString) == 24);

inline std::string_view ToString(const TString& text) { return text.view(); }

}  // namespace tailrace
