// CRC-32C (Castagnoli), the checksum of checkpoints and record files.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tailrace {

// The checksum of `bytes`, following bytes whose checksum is `previous`.
uint32_t Crc32c(std::string_view bytes, uint32_t previous = 0);
// The same without the processor's instruction.
uint32_t PortableCrc32c(std::string_view bytes, uint32_t previous = 0);

// The checksum of two adjoining pieces, from the checksum of each.
uint32_t JoinCrc32c(uint32_t first, uint32_t second, size_t second_size);

// The form in which files store a checksum.
constexpr uint32_t MaskCrc32c(uint32_t crc) { return std::rotr(crc, 15) + 0xa282ead8; }

}  // namespace tailrace
