#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace tailrace {

// Immutable bytes that keep their backing storage (a string or a mapped file) alive.
class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(std::string_view bytes, std::shared_ptr<const void> owner)
      : bytes_(bytes), owner_(std::move(owner)) {}
  explicit SharedBytes(std::string bytes) {
    auto owner = std::make_shared<const std::string>(std::move(bytes));
    bytes_ = *owner;
    owner_ = std::move(owner);
  }

  std::string_view view() const { return bytes_; }
  size_t size() const { return bytes_.size(); }

  // `part` must lie inside view().
  SharedBytes Part(std::string_view part) const { return {part, owner_}; }

 private:
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
};

}  // namespace tailrace
