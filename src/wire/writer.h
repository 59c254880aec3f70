// Writes protobuf messages.
#pragma once

#include <protozero/pbf_writer.hpp>

#include <string>
#include <string_view>

namespace tailrace::wire {

// std::string out; Writer w(out); w.add_int64(1, value);
using Writer = protozero::pbf_writer;

// Adds a string or an encoded message. Unlike a nested Writer, it keeps an empty message.
inline void AddBytes(Writer& writer, uint32_t field, std::string_view bytes) {
  writer.add_bytes(field, bytes.data(), bytes.size());
}

inline void AddMapEntry(Writer& writer, uint32_t field, std::string_view key,
                        std::string_view value) {
  Writer entry(writer, field);
  AddBytes(entry, 1, key);
  AddBytes(entry, 2, value);
}

}  // namespace tailrace::wire
