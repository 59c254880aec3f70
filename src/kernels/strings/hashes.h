// The hashes that trained models depend on. They match TensorFlow's bit for bit.
#pragma once

#include <cstdint>
#include <string_view>

namespace tailrace {

// FarmHash's 64-bit fingerprint.
uint64_t Fingerprint(std::string_view text);
// One fingerprint for two, in order.
uint64_t ChainFingerprints(uint64_t first, uint64_t second);

// MurmurHash64A with TensorFlow's seed.
uint64_t MurmurHash(std::string_view text);

// SipHash-2-4.
uint64_t SipHash(std::string_view text, uint64_t key0, uint64_t key1);

}  // namespace tailrace
