#include "eager/input_signature.h"

#include <bit>

namespace tailrace {

void InputSignature::StartWord() {
  full_words_.push_back(last_word_);
  last_word_ = 0;
}

bool InputSignature::HasSameFullWords(const InputSignature& other) const {
  return full_words_ == other.full_words_;
}

SmallVector<uint8_t, 16> InputSignature::Bytes() const {
  SmallVector<uint8_t, 16> bytes;
  for (size_t i = 0; i <= full_words_.size(); ++i) {
    for (uint64_t word = i < full_words_.size() ? full_words_[i] : last_word_; word; word <<= 8) {
      word <<= std::countl_zero(word) & ~7;
      bytes.push_back(word >> 56);
    }
  }
  return bytes;
}

SmallVector<InputSignature::Argument, 8> InputSignature::Arguments() const {
  SmallVector<Argument, 8> arguments;
  bool is_in_list = false;
  for (uint8_t byte : Bytes()) {
    if (!is_in_list) arguments.push_back({.is_list = byte == kListBegin});
    if (byte < kListBegin) {
      ++arguments.back().length;
    } else {
      is_in_list = byte == kListBegin;
    }
  }
  return arguments;
}

Attrs InputSignature::CompleteAttrs(const OpSchema& op, Attrs attrs) const {
  SmallVector<int, 8> lengths;
  for (const Argument& argument : Arguments()) lengths.push_back(argument.length);
  op.InferAttrs(Types(), lengths, attrs);
  op.CompleteAttrs(attrs);
  return attrs;
}

std::vector<DType> InputSignature::Types() const {
  std::vector<DType> types;
  for (uint8_t byte : Bytes()) {
    if (byte < kListBegin) types.push_back(static_cast<DType>(byte - 1));
  }
  return types;
}

size_t InputSignature::CountWholeArguments(const OpSchema& op) const {
  size_t count = 0;
  for (const auto [is_list, length] : Arguments()) {
    if (count == op.inputs.size() || op.inputs[count].is_list() != is_list || length == 0) break;
    ++count;
  }
  return count;
}

}  // namespace tailrace
