// Loads a library of custom ops, and describes them for tailrace._op_library.

#include "plugin/library.h"
#include "python/native/tensor.h"

namespace tailrace::python {
namespace {

std::string DescribeType(const ArgSchema& arg) {
  if (!arg.type_list_attr.empty()) return "a list of tensors";
  const std::string type = arg.type_attr.empty() ? ToString(arg.dtype) : arg.type_attr;
  return Format("{} of {}", arg.is_list() ? "a list of tensors" : "a tensor", type);
}

std::string DescribeType(const AttrSchema& attr) {
  std::string text(ToString(attr.kind));
  if (!attr.allowed_types.empty()) text += Format(", among {}", attr.allowed_types);
  if (!attr.allowed_strings.empty()) text += Format(", among {}", Join(attr.allowed_strings));
  if (attr.minimum)
    text += Format(", {}at least {}", IsList(attr.kind) ? "of length " : "", *attr.minimum);
  if (attr.default_value.kind() != AttrKind::kNone)
    text += Format(". The default is {}", attr.default_value);
  return text;
}

template <class Part>
nb::dict DescribeEach(const std::vector<Part>& parts) {
  nb::dict described;
  for (const Part& part : parts) described[part.name.c_str()] = ToPythonText(DescribeType(part));
  return described;
}

// The library's real path, and for each op its name, text, inputs, attributes and outputs.
nb::tuple Load(nb::handle path) {
  const OpLibrary& library = LoadOpLibrary(std::string(ToText(path)));
  nb::list ops;
  for (const auto& [op, doc] : library.ops) {
    ops.append(nb::make_tuple(ToPythonText(op->name), ToPythonText(doc), DescribeEach(op->inputs),
                              DescribeEach(op->attrs), DescribeEach(op->outputs)));
  }
  return nb::make_tuple(nb::bytes(library.path.data(), library.path.size()), ops);
}

}  // namespace

void BindOpLibrary(nb::module_& module) { module.def("load_op_library", Load); }

}  // namespace tailrace::python
