#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace tailrace {

// A vector of trivially copyable items that needs no heap memory for up to N of them.
template <class T, size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() {}
  explicit SmallVector(size_t size, T value = T()) { resize(size, value); }
  SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
  explicit SmallVector(std::span<const T> items) { append(items); }
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector(SmallVector&& other) noexcept { Steal(other); }
  ~SmallVector() { FreeHeap(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    if (on_heap() || other.on_heap()) [[unlikely]] {
      size_ = 0;
      append(other);
    } else {
      CopyInline(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      FreeHeap();
      Steal(other);
    }
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return on_heap() ? heap_ : inline_; }
  const T* data() const { return on_heap() ? heap_ : inline_; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T item) {
    Reserve(size_ + size_t{1});
    data()[size_++] = item;
  }
  void resize(size_t size, T value = T()) {
    Reserve(size);
    for (size_t i = size_; i < size; ++i) data()[i] = value;
    size_ = size;
  }
  // `items` must not lie inside this vector.
  void append(std::span<const T> items) {
    Reserve(size_ + items.size());
    for (const T& item : items) data()[size_++] = item;
  }
  void insert_at(size_t index, T item) {
    push_back(item);
    std::memmove(data() + index + 1, data() + index, (size_ - 1 - index) * sizeof(T));
    data()[index] = item;
  }
  void erase_at(size_t index) {
    std::memmove(data() + index, data() + index + 1, (--size_ - index) * sizeof(T));
  }

  bool operator==(const SmallVector& other) const {
    if (size_ != other.size_) return false;
    for (size_t i = 0; i < size_; ++i) {
      if (!(data()[i] == other[i])) return false;
    }
    return true;
  }

 private:
  bool on_heap() const { return capacity_ > N; }
  void FreeHeap() {
    if (on_heap()) [[unlikely]] {
      delete[] heap_;
    }
  }
  void Reserve(size_t capacity) {
    if (capacity > capacity_) [[unlikely]] {
      Grow(capacity * 2);
    }
  }
  [[gnu::noinline]] void Grow(size_t capacity) {
    T* grown = new T[capacity];
    std::memcpy(grown, data(), size_ * sizeof(T));
    FreeHeap();
    heap_ = grown;
    capacity_ = capacity;
  }
  // A fixed-size copy is a few vector moves, and carries the heap pointer too.
  void CopyInline(const SmallVector& other) {
    std::memcpy(static_cast<void*>(inline_), other.inline_, sizeof(inline_));
    size_ = other.size_;
  }
  void Steal(SmallVector& other) {
    CopyInline(other);
    capacity_ = other.capacity_;
    other.size_ = 0;
    other.capacity_ = N;
  }

  union {
    T inline_[N] = {};
    T* heap_;
  };
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
};

}  // namespace tailrace
