#include "wire/reader.h"

#include "base/error.h"

namespace tailrace::wire {

bool Reader::Next() {
  const protozero::data_view rest = reader_.data();
  try {
    if (!reader_.next()) return false;
    field_ = reader_.tag();
    type_ = reader_.wire_type();
    if (type_ == Type::varint) {
      number_ = reader_.get_uint64();
    } else if (type_ == Type::fixed32) {
      number_ = reader_.get_fixed32();
    } else if (type_ == Type::fixed64) {
      number_ = reader_.get_fixed64();
    } else {
      // protozero would cut a 64-bit length down to 32 bits.
      std::string_view after(reader_.data().data(), reader_.length());
      const uint64_t length = TakeVarint(after);
      if (length > after.size()) {
        FailMalformed(Format("field {} needs {} bytes but only {} remain, so the data is cut short",
                             field_, length, after.size()));
      }
      bytes_ = after.substr(0, length);
      reader_ = protozero::pbf_reader(after.data() + length, after.size() - length);
    }
  } catch (const protozero::end_of_buffer_exception&) {
    FailMalformed("the data is cut short");
  } catch (const protozero::exception&) {
    FailMalformed("a field's tag or number is not valid");
  }
  raw_ = {rest.data(), rest.size() - reader_.length()};
  return true;
}

uint64_t Reader::TakeVarint(std::string_view& bytes) {
  const char* at = bytes.data();
  try {
    const uint64_t value = protozero::decode_varint(&at, at + bytes.size());
    bytes.remove_prefix(at - bytes.data());
    return value;
  } catch (const protozero::exception&) {
    FailMalformed("a number is cut short or too long");
  }
}

void Reader::FailWrongType() const {
  FailMalformed(Format("field {} has the wrong wire type", field_));
}

void Reader::FailMalformed(std::string_view reason) {
  Fail(Code::kInvalidArgument, "malformed protobuf: {}", reason);
}

std::string_view FindBytes(std::string_view message, uint32_t field) {
  std::string_view found;
  for (Reader r(message); r.Next();) {
    if (r.field() == field) found = r.Bytes();
  }
  return found;
}

MapEntry ReadMapEntry(std::string_view entry) {
  MapEntry result;
  for (Reader r(entry); r.Next();) {
    if (r.field() == 1) result.key = r.Bytes();
    if (r.field() == 2) result.value = r.Bytes();
  }
  return result;
}

}  // namespace tailrace::wire
