// ApiDef messages: what generators of wrappers know about an op beyond its definition.
#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "base/mutex.h"
#include "capi/buffer.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "tensorflow/c/c_api.h"
#include "wire/reader.h"
#include "wire/text_format.h"
#include "wire/writer.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

constexpr std::string_view kMessages = R"(
message ApiDefs op=1:ApiDef;
message ApiDef graph_op_name=1:bytes visibility=2:Visibility endpoint=3:Endpoint in_arg=4:Arg
  out_arg=5:Arg attr=6:Attr summary=7:bytes description=8:bytes description_prefix=9:bytes
  description_suffix=10:bytes arg_order=11:bytes deprecation_message=12:bytes
  deprecation_version=13:int;
enum Visibility DEFAULT_VISIBILITY=0 VISIBLE=1 SKIP=2 HIDDEN=3;
message Endpoint name=1:bytes deprecated=3:bool deprecation_version=4:int;
message Arg name=1:bytes rename_to=2:bytes description=3:bytes;
message Attr name=1:bytes rename_to=2:bytes default_value=3:Value description=4:bytes;
message Value s=2:bytes i=3:int f=4:float b=5:bool;
)";

enum Field : uint32_t {
  kName = 1,
  kVisibility = 2,
  kEndpoint = 3,
  kInput = 4,
  kOutput = 5,
  kAttr = 6,
  kSummary = 7,
  kDescription = 8,
  kDescriptionPrefix = 9,
  kDescriptionSuffix = 10,
  kArgOrder = 11,
};

// A message as its fields' stored forms, by number.
class Message {
 public:
  Message() = default;
  explicit Message(std::string_view proto) {
    for (wire::Reader r(proto); r.Next();) fields_[r.field()].emplace_back(r.raw());
  }

  std::vector<std::string>& operator[](uint32_t field) { return fields_[field]; }
  std::string Get(uint32_t field) {
    return fields_[field].empty() ? "" : std::string(wire::FindBytes(fields_[field].back(), field));
  }
  // An empty value adds nothing.
  Message& Add(uint32_t field, std::string_view value) {
    if (value.empty()) return *this;
    wire::Writer writer(fields_[field].emplace_back());
    wire::AddBytes(writer, field, value);
    return *this;
  }
  // The fields that `changes` has replace ours.
  Message& Override(const Message& changes) {
    for (const auto& [field, values] : changes.fields_) {
      if (!values.empty()) fields_[field] = values;
    }
    return *this;
  }
  std::string Encode() const {
    std::string proto;
    for (const auto& [field, values] : fields_) proto += Join(values, "");
    return proto;
  }

 private:
  std::map<uint32_t, std::vector<std::string>> fields_;
};

// What an OpDef implies when nothing overrides it.
Message DefaultApiDef(std::string_view op_def) {
  Message api;
  wire::Writer(api[kVisibility].emplace_back()).add_enum(kVisibility, 1);
  for (wire::Reader r(op_def); r.Next();) {
    if (r.field() == 1) {
      api.Add(kName, r.Bytes()).Add(kEndpoint, Message().Add(1, r.Bytes()).Encode());
    } else if (r.field() >= 2 && r.field() <= 4) {
      Message source(r.Bytes()), part;
      part.Add(1, source.Get(1)).Add(2, source.Get(1));
      if (r.field() == 4) {
        api.Add(kAttr, part.Add(3, source.Get(3)).Add(4, source.Get(4)).Encode());
      } else {
        api.Add(r.field() == 2 ? kInput : kOutput, part.Add(3, source.Get(2)).Encode());
      }
      if (r.field() == 2) api.Add(kArgOrder, source.Get(1));
    } else if (r.field() == 5 || r.field() == 6) {
      api.Add(r.field() == 5 ? kSummary : kDescription, r.Bytes());
    }
  }
  return api;
}

// Arguments and attributes are matched by name, and merged field by field.
void MergeParts(Message& api, Message& changes, Field field) {
  std::vector<Message> parts;
  for (const std::string& stored : api[field]) parts.emplace_back(wire::FindBytes(stored, field));
  for (const std::string& stored : std::exchange(changes[field], {})) {
    Message change(wire::FindBytes(stored, field));
    const auto part = std::find_if(parts.begin(), parts.end(),
                                   [&](Message& known) { return known.Get(1) == change.Get(1); });
    TR_CHECK(part != parts.end(), kFailedPrecondition, "{} has no argument or attribute named {}",
             api.Get(kName), Quote(change.Get(1)));
    part->Override(change);
  }
  for (const Message& part : parts) changes.Add(field, part.Encode());
}

void Merge(Message& api, Message changes) {
  for (Field field : {kInput, kOutput, kAttr}) MergeParts(api, changes, field);
  api.Override(changes);
  std::vector<std::string> lines;
  for (Field field : {kDescriptionPrefix, kDescription, kDescriptionSuffix}) {
    if (std::string text = api.Get(field); !text.empty()) lines.push_back(std::move(text));
    api[field].clear();
  }
  api.Add(kDescription, Join(lines, "\n"));
}

// Turns `field: <<END`, and the lines up to END, into a quoted string.
std::string QuoteMultilineStrings(std::string_view text) {
  const auto take_line = [&] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    return line;
  };
  std::string quoted;
  while (!text.empty()) {
    std::string_view line = take_line();
    const size_t colon = line.find(':');
    const size_t value = colon == line.npos ? colon : line.find_first_not_of(' ', colon + 1);
    if (value != line.npos && line.substr(value).starts_with("<<")) {
      const std::string_view end = line.substr(value + 2);
      quoted += Format("{}\"", line.substr(0, value));
      for (const char* separator = ""; !(line = take_line()).starts_with(end); separator = "\\n") {
        TR_REQUIRE(!text.empty(), "no line ends the text that starts with <<{}", end);
        quoted += separator;
        for (char c : line) quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
      }
      quoted += '"';
      line.remove_prefix(end.size());
    }
    quoted += Format("{}\n", line);
  }
  return quoted;
}

}  // namespace

struct TF_ApiDefMap {
  Mutex mutex;
  std::map<std::string, Message> ops;
  bool has_been_read = false;
};

TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list, TF_Status* status) {
  return Guard(status, [&] {
    auto map = std::make_unique<TF_ApiDefMap>();
    for (wire::Reader r(BufferBytes(op_list, "the OpList")); r.Next();) {
      if (r.field() != 1) continue;
      map->ops[std::string(wire::FindBytes(r.Bytes(), 1))] = DefaultApiDef(r.Bytes());
    }
    return HandOut({"TF_ApiDefMap"}, map.release(), "TF_NewApiDefMap");
  });
}

void TF_DeleteApiDefMap(TF_ApiDefMap* map) { TakeBack({"TF_ApiDefMap"}, map, __func__); }

void TF_ApiDefMapPut(TF_ApiDefMap* map, const char* text, size_t length, TF_Status* status) {
  Guard(status, [&] {
    static const wire::TextSchema& schema = *new wire::TextSchema(kMessages);
    const std::string proto = wire::TextToBinary(
        QuoteMultilineStrings(Bytes(text, length, "the text")), schema, "ApiDefs");
    const Lock lock(Deref(map, "the map").mutex);
    TR_CHECK(!map->has_been_read, kFailedPrecondition,
             "TF_ApiDefMapPut must come before the first TF_ApiDefMapGet");
    for (wire::Reader r(proto); r.Next();) {
      Message changes(r.Bytes());
      const auto found = map->ops.find(changes.Get(kName));
      if (found != map->ops.end()) Merge(found->second, std::move(changes));
    }
  });
}

TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap* map, const char* name, size_t length, TF_Status* status) {
  return Guard(status, [&]() -> TF_Buffer* {
    const Lock lock(Deref(map, "the map").mutex);
    map->has_been_read = true;
    const auto found = map->ops.find(std::string(Bytes(name, length, "the op's name")));
    return found == map->ops.end() ? nullptr : NewBuffer(found->second.Encode(), "TF_ApiDefMapGet");
  });
}
