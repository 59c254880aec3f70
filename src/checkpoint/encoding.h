// The two ways in which checkpoints store a bare number.
#pragma once

#include <protozero/varint.hpp>

#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>

namespace tailrace {

inline void AppendVarint(std::string& out, uint64_t value) {
  protozero::write_varint(std::back_inserter(out), value);
}

inline void AppendFixed32(std::string& out, uint32_t value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline uint32_t LoadFixed32(const char* at) {
  uint32_t value = 0;
  std::memcpy(&value, at, sizeof(value));
  return value;
}

}  // namespace tailrace
