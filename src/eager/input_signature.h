#pragma once

#include <cstdint>
#include <vector>

#include "op/schema.h"

namespace tailrace {

// The dtypes of a call's inputs, and which of them were given together as lists. It is a string of
// bytes, packed so that most signatures are one word to hash and compare.
class InputSignature {
 public:
  void Add(DType dtype) { Append(static_cast<uint8_t>(dtype) + 1); }
  void BeginList() { Append(kListBegin); }
  void EndList() { Append(kListEnd); }
  void Clear() {
    last_word_ = 0;
    full_words_.clear();
  }

  uint64_t Hash() const { return last_word_ + full_words_.size(); }
  bool operator==(const InputSignature& other) const {
    return last_word_ == other.last_word_ &&
           ((full_words_.empty() && other.full_words_.empty()) || HasSameFullWords(other));
  }

  // `attrs`, with the values that the inputs imply and the defaults.
  Attrs CompleteAttrs(const OpSchema& op, Attrs attrs) const;
  std::vector<DType> Types() const;
  // How many of the op's first arguments were each given whole. An empty list ends the count.
  size_t CountWholeArguments(const OpSchema& op) const;

 private:
  // No byte is 0.
  static constexpr uint8_t kListBegin = 0xfe;
  static constexpr uint8_t kListEnd = 0xff;

  struct Argument {
    bool is_list;
    int length;
  };

  void Append(uint8_t byte) {
    if (last_word_ >> 56) [[unlikely]] {
      StartWord();
    }
    last_word_ = last_word_ << 8 | byte;
  }
  void StartWord();
  bool HasSameFullWords(const InputSignature& other) const;
  SmallVector<uint8_t, 16> Bytes() const;
  SmallVector<Argument, 8> Arguments() const;

  uint64_t last_word_ = 0;
  SmallVector<uint64_t, 2> full_words_;
};

}  // namespace tailrace
