#include "base/crc32c.h"

#include <array>
#include <cstring>

#if defined(__SSE4_2__)
#include <nmmintrin.h>
#elif defined(__ARM_FEATURE_CRC32)
#include <arm_acle.h>
#endif

namespace tailrace {
namespace {

// A remainder is a polynomial over GF(2), with the coefficient of x^0 in the highest bit.
constexpr uint32_t kPolynomial = 0x82f63b78;
constexpr uint32_t kOne = 0x80000000;

constexpr uint32_t TimesX(uint32_t a) { return (a >> 1) ^ (kPolynomial & -(a & 1)); }

constexpr uint32_t Multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = TimesX(b)) product ^= b & -(a >> 31);
  return product;
}

// What `bytes` zero bytes multiply a remainder by.
uint32_t ShiftFactor(size_t bytes) {
  static constexpr auto kSquares = [] {
    std::array<uint32_t, 64> squares = {kOne >> 8};
    for (int i = 1; i < 64; ++i) squares[i] = Multiply(squares[i - 1], squares[i - 1]);
    return squares;
  }();
  uint32_t factor = kOne;
  for (; bytes != 0; bytes &= bytes - 1) {
    factor = Multiply(factor, kSquares[std::countr_zero(bytes)]);
  }
  return factor;
}

// kTables[k][byte] is the remainder of that byte followed by k zero bytes.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = TimesX(remainder);
      table[byte] = remainder;
    }
  }
  return tables;
}();

uint64_t TableStep(uint64_t remainder, uint64_t word) {
  word ^= remainder;
  remainder = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) remainder ^= kTables[7 - i][(word >> (8 * i)) & 0xff];
  return remainder;
}

uint64_t FastestStep(uint64_t remainder, uint64_t word) {
#if defined(__SSE4_2__)
  return _mm_crc32_u64(remainder, word);
#elif defined(__ARM_FEATURE_CRC32)
  return __crc32cd(remainder, word);
#else
  return TableStep(remainder, word);
#endif
}

uint64_t LoadWord(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  return word;
}

template <uint64_t (*kStep)(uint64_t, uint64_t)>
uint32_t Checksum(std::string_view bytes, uint32_t previous) {
  // Each step waits for the last, so independent streams are needed to keep the processor busy.
  constexpr int kStreams = 4;
  constexpr size_t kShortestStream = 512;
  uint64_t remainder = ~previous;
  if (const size_t length = bytes.size() / (8 * kStreams) * 8; length >= kShortestStream) {
    uint64_t streams[kStreams] = {remainder};
    for (const char* at = bytes.data(); at != bytes.data() + length; at += 8) {
#pragma GCC unroll 4
      for (int s = 0; s < kStreams; ++s) streams[s] = kStep(streams[s], LoadWord(at + s * length));
    }
    const uint32_t factor = ShiftFactor(length);
    remainder = 0;
#pragma GCC unroll 4
    for (uint64_t stream : streams) remainder = Multiply(remainder, factor) ^ stream;
    bytes.remove_prefix(kStreams * length);
  }
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    remainder = kStep(remainder, LoadWord(bytes.data()));
  }
  for (char byte : bytes) remainder = (remainder >> 8) ^ kTables[0][(remainder ^ byte) & 0xff];
  return ~static_cast<uint32_t>(remainder);
}

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t previous) {
  return Checksum<FastestStep>(bytes, previous);
}

uint32_t PortableCrc32c(std::string_view bytes, uint32_t previous) {
  return Checksum<TableStep>(bytes, previous);
}

uint32_t JoinCrc32c(uint32_t first, uint32_t second, size_t second_size) {
  return Multiply(first, ShiftFactor(second_size)) ^ second;
}

}  // namespace tailrace
