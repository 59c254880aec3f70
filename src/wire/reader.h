// Reads protobuf messages in place. Malformed bytes raise INVALID_ARGUMENT.
#pragma once

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tailrace::wire {

// Nested messages deeper than this are refused, as in libprotobuf.
inline constexpr int kMaxNesting = 100;

// for (Reader r(bytes); r.Next();) if (r.field() == 1) name = r.Bytes();
// A field that is not read is skipped. Reading one as the wrong wire type is an error.
class Reader {
 public:
  explicit Reader(std::string_view message) : reader_(message.data(), message.size()) {}

  bool Next();
  uint32_t field() const { return field_; }
  // The current field as stored, tag included.
  std::string_view raw() const { return raw_; }

  int64_t Int() const { return Expect(Type::varint), static_cast<int64_t>(number_); }
  int32_t Int32() const { return static_cast<int32_t>(Int()); }
  bool Bool() const { return Int() != 0; }
  uint32_t Fixed32() const { return Expect(Type::fixed32), static_cast<uint32_t>(number_); }
  uint64_t Fixed64() const { return Expect(Type::fixed64), number_; }
  float Float() const { return std::bit_cast<float>(Fixed32()); }
  double Double() const { return std::bit_cast<double>(Fixed64()); }
  // A string, or a nested message.
  std::string_view Bytes() const { return Expect(Type::length_delimited), bytes_; }
  bool is_bytes() const { return type_ == Type::length_delimited; }

  // Repeated fields, packed or not.
  template <class Visit>
  void ForEachInt(Visit visit) const {
    if (!is_bytes()) return void(visit(Int()));
    for (std::string_view rest = bytes_; !rest.empty();) {
      visit(static_cast<int64_t>(TakeVarint(rest)));
    }
  }
  template <class Real, class Visit>
  void ForEachReal(Visit visit) const {
    if (!is_bytes()) return void(visit(static_cast<Real>(sizeof(Real) == 4 ? Float() : Double())));
    if (bytes_.size() % sizeof(Real) != 0) FailMalformed("a packed array is cut short");
    for (size_t at = 0; at < bytes_.size(); at += sizeof(Real)) {
      Real value;
      std::memcpy(&value, bytes_.data() + at, sizeof(Real));
      visit(value);
    }
  }

  // Removes a varint from the front of `bytes`.
  static uint64_t TakeVarint(std::string_view& bytes);

 private:
  using Type = protozero::pbf_wire_type;

  void Expect(Type type) const {
    if (type_ != type) [[unlikely]] {
      FailWrongType();
    }
  }
  [[noreturn]] void FailWrongType() const;
  [[noreturn]] static void FailMalformed(std::string_view reason);

  protozero::pbf_reader reader_;
  uint32_t field_ = 0;
  Type type_ = Type::unknown;
  uint64_t number_ = 0;
  std::string_view bytes_;
  std::string_view raw_;
};

// The last occurrence of a string or message field; empty if there is none.
std::string_view FindBytes(std::string_view message, uint32_t field);

// An entry of a map<string, Message> field.
struct MapEntry {
  std::string_view key;
  std::string_view value;
};
MapEntry ReadMapEntry(std::string_view entry);

}  // namespace tailrace::wire
