// Prints the op tables as JSON, for the manual's list of ops and the tests that check them.

#include <cstdio>

#include "kernels/registry.h"
#include "op/bound_op.h"

namespace tailrace {
namespace {

// The tables hold only printable ASCII.
std::string JsonString(std::string_view text) {
  std::string json = "\"";
  for (char c : text) json += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return json + '"';
}

template <class Range, class Describe>
std::string JsonList(const Range& items, Describe describe) {
  std::vector<std::string> texts;
  for (const auto& item : items) texts.push_back(describe(item));
  return "[" + Join(texts) + "]";
}

std::string JsonTypes(DTypeSet dtypes) {
  std::vector<std::string> names;
  for (int code = 1; code <= static_cast<int>(DType::kUInt4); ++code) {
    if (dtypes.contains(static_cast<DType>(code)))
      names.push_back(ToString(static_cast<DType>(code)));
  }
  return JsonList(names, JsonString);
}

// The allowed dtypes, less those that no tensor holds or that the kernel's constructor refuses.
DTypeSet RunnableTypes(const OpSchema& op, const AttrSchema& attr) {
  DTypeSet runnable;
  for (int code = 1; SizeOf(static_cast<DType>(code)) > 0; ++code) {
    const auto dtype = static_cast<DType>(code);
    if (!attr.allowed_types.contains(dtype)) continue;
    try {
      BoundOp(op, Attrs().Set(attr.name, dtype));
    } catch (const Error& error) {
      if (error.code() == Code::kNotFound) continue;
    }
    runnable = runnable | dtype;
  }
  return runnable;
}

std::string DescribeArg(const ArgSchema& arg) {
  std::string json = "{\"name\": " + JsonString(arg.name);
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) json += Format(", \"{}\": {}", key, JsonString(value));
  };
  add("type", arg.dtype == DType::kInvalid ? "" : ToString(arg.dtype));
  add("type_attr", arg.type_attr);
  add("type_list_attr", arg.type_list_attr);
  add("number_attr", arg.number_attr);
  return json + (arg.is_ref ? ", \"is_ref\": true}" : "}");
}

std::string DescribeAttr(const OpSchema& op, const AttrSchema& attr) {
  std::string json = Format(R"({{"name": "{}", "type": "{}")", attr.name, attr.kind);
  if (attr.default_value.kind() != AttrKind::kNone)
    json += ", \"default\": " + JsonString(ToString(attr.default_value));
  if (attr.minimum) json += Format(", \"minimum\": {}", *attr.minimum);
  if (!attr.allowed_strings.empty())
    json += ", \"allowed\": " + JsonList(attr.allowed_strings, JsonString);
  if (!attr.allowed_types.empty()) {
    json += Format(R"(, "allowed": {}, "runnable": {})", JsonTypes(attr.allowed_types),
                   JsonTypes(RunnableTypes(op, attr)));
  }
  return json + "}";
}

std::string DescribeOp(const OpSchema* op) {
  return Format(
      R"({{"name": "{}", "inputs": {}, "outputs": {}, "attrs": {}, "is_stateful": {}, )"
      R"("reads_files": {}, "writes_files": {}, "note": {}}})",
      op->name, JsonList(op->inputs, DescribeArg), JsonList(op->outputs, DescribeArg),
      JsonList(op->attrs, [&](const AttrSchema& attr) { return DescribeAttr(*op, attr); }),
      op->has(kStateful), op->has(kReadsFiles), op->has(kWritesFiles), JsonString(op->def->note));
}

}  // namespace
}  // namespace tailrace

int main() {
  std::vector<const tailrace::OpSchema*> ops = tailrace::AllOps();
  std::erase_if(ops, [](const tailrace::OpSchema* op) { return op->name.starts_with('_'); });
  std::puts(tailrace::JsonList(ops, tailrace::DescribeOp).c_str());
}
