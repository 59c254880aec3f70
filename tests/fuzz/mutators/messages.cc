#include "fuzz/mutators/messages.h"

#include <vector>

#include "base/error.h"
#include "fuzz/targets/targets.h"
#include "wire/reader.h"
#include "wire/writer.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tailrace::fuzz {
namespace {

constexpr size_t kMostAddedBytes = 32;

// Each stands at one field.
std::vector<wire::Reader> Fields(std::string_view message) {
  std::vector<wire::Reader> fields;
  for (wire::Reader r(message); r.Next();) fields.push_back(r);
  return fields;
}

std::string Replace(std::string_view message, std::string_view part, std::string_view with) {
  return std::string(message).replace(part.data() - message.data(), part.size(), with);
}

std::string BytesField(uint32_t field, std::string_view bytes) {
  std::string encoded;
  wire::Writer writer(encoded);
  wire::AddBytes(writer, field, bytes);
  return encoded;
}

std::string NumberField(uint32_t field, protozero::pbf_wire_type type, Random& random) {
  std::string encoded;
  wire::Writer writer(encoded);
  if (type == protozero::pbf_wire_type::fixed32) {
    writer.add_float(field, static_cast<float>(random.HostileReal()));
  } else if (type == protozero::pbf_wire_type::fixed64) {
    writer.add_double(field, random.HostileReal());
  } else {
    writer.add_int64(field, random.HostileInteger());
  }
  return encoded;
}

}  // namespace

std::string MutateBytes(std::string_view bytes) {
  std::string result(bytes);
  result.resize(bytes.size() + kMostAddedBytes);
  result.resize(
      LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(result.data()), bytes.size(), result.size()));
  return result;
}

std::string MutateMessage(std::string_view message, Random& random) {
  const std::vector<wire::Reader> fields = Fields(message);
  if (fields.empty() || random.OneIn(24)) {
    const auto number = static_cast<uint32_t>(1 + random.Below(17));
    return std::string(message) +
           (random.OneIn(2) ? BytesField(number, MutateBytes(""))
                            : NumberField(number, protozero::pbf_wire_type::varint, random));
  }
  // Half of the time, larger fields are likelier.
  wire::Reader field = random.Pick(fields);
  if (random.OneIn(2)) {
    const char* place = message.data() + random.Below(message.size());
    for (const wire::Reader& other : fields) {
      if (other.raw().data() <= place) field = other;
    }
  }
  if (random.OneIn(20)) return Replace(message, field.raw(), "");
  if (random.OneIn(20))
    return Replace(message, random.Pick(fields).raw().substr(0, 0), field.raw());
  if (!field.is_bytes()) {
    const auto type = static_cast<protozero::pbf_wire_type>(field.raw()[0] & 7);
    return Replace(message, field.raw(), NumberField(field.field(), type, random));
  }
  std::string bytes;
  if (random.OneIn(16) || !Attempt([&] { bytes = MutateMessage(field.Bytes(), random); })) {
    bytes = MutateBytes(field.Bytes());
  }
  return Replace(message, field.raw(), BytesField(field.field(), bytes));
}

std::string MutateField(std::string_view message, uint32_t field, Random& random,
                        FunctionRef<std::string(std::string_view)> change) {
  std::vector<wire::Reader> fields = Fields(message);
  std::erase_if(fields, [&](const wire::Reader& r) { return r.field() != field; });
  TR_REQUIRE(!fields.empty(), "there is no field {}", field);
  const wire::Reader chosen = random.Pick(fields);
  return Replace(message, chosen.raw(), BytesField(field, change(chosen.Bytes())));
}

}  // namespace tailrace::fuzz
