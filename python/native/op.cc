// The Op type: an op of the tables as a Python function.

#include <algorithm>

#include "kernels/registry.h"
#include "python/native/operand.h"
// After Python.h, which it needs.
#include "structmember.h"

namespace tailrace::python {
namespace {

// As in TensorFlow: the inputs, the attributes that they do not imply (those without defaults
// first), and a name, which eager execution has no use for.
struct Parameters {
  const OpSchema& schema;
  bool keywords_only;
  std::vector<const AttrSchema*> attrs;
  std::vector<nb::object> names;
  // Where the op's definition has another name for a parameter, that is accepted too.
  std::vector<nb::object> defined_names;
  size_t required = 0;
  // For several outputs: makes their named tuple.
  nb::object make_result;
};

struct Op {
  PyObject ob_base;
  vectorcallfunc call;
  Parameters* parameters;
};

const Parameters& ParametersOf(PyObject* self) { return *reinterpret_cast<Op*>(self)->parameters; }

// The name that TensorFlow's Python gives an input or attribute.
std::string PythonName(std::string_view op, const std::string& name) {
  if (name == "lambda" || name == "from" || name == "in") return name + "_";
  if (name == "reduction_indices") {
    for (const std::string_view reduction : {"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"}) {
      if (op == reduction) return "axis";
    }
  }
  constexpr std::string_view kRenamed[][3] = {
      {"ExpandDims", "dim", "axis"},
      {"Select", "t", "x"},
      {"Select", "e", "y"},
      {"Split", "split_dim", "axis"},
      {"SplitV", "split_dim", "axis"},
      {"Squeeze", "squeeze_dims", "axis"},
      {"Where", "input", "condition"},
  };
  for (const auto& [renamed_op, defined, python] : kRenamed) {
    if (op == renamed_op && name == defined) return std::string(python);
  }
  return name;
}

bool IsImplied(const OpSchema& schema, const std::string& name) {
  return std::any_of(schema.inputs.begin(), schema.inputs.end(), [&](const ArgSchema& input) {
    return input.type_attr == name || input.type_list_attr == name || input.number_attr == name;
  });
}

int64_t ToInt(nb::handle value) {
  const int64_t result = PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError);
  if (result == -1 && PyErr_Occurred()) throw nb::python_error();
  return result;
}

float ToFloat(nb::handle value) {
  const double result = PyFloat_AsDouble(value.ptr());
  if (result == -1 && PyErr_Occurred()) throw nb::python_error();
  return static_cast<float>(result);
}

bool ToBool(nb::handle value) {
  if (PyUnicode_Check(value.ptr())) Raise(PyExc_TypeError, "expected a bool, not a str");
  const int result = PyObject_IsTrue(value.ptr());
  if (result < 0) throw nb::python_error();
  return result != 0;
}

std::string ToOwnedText(nb::handle value) { return std::string(ToText(value)); }

FunctionAttr ToFunction(nb::handle value) { return {ToOwnedText(value), nullptr}; }

template <class T>
AttrValue ToList(nb::handle values, T (*convert)(nb::handle)) {
  std::vector<T> items;
  for (nb::handle value : values) items.push_back(convert(value));
  return items;
}

AttrValue ToAttr(nb::handle value, const AttrSchema& attr) {
  switch (attr.kind) {
    case AttrKind::kInt:
      return ToInt(value);
    case AttrKind::kFloat:
      return ToFloat(value);
    case AttrKind::kBool:
      return ToBool(value);
    case AttrKind::kType:
      return ToDType(value);
    case AttrKind::kString:
      return ToOwnedText(value);
    case AttrKind::kShape:
      return ToShape(value);
    case AttrKind::kTensor:
      return ToTensor(value);
    case AttrKind::kFunction:
      return ToFunction(value);
    case AttrKind::kInts:
      return ToList(value, ToInt);
    case AttrKind::kFloats:
      return ToList(value, ToFloat);
    case AttrKind::kBools:
      return ToList(value, ToBool);
    case AttrKind::kTypes:
      return ToList(value, ToDType);
    case AttrKind::kStrings:
      return ToList(value, ToOwnedText);
    case AttrKind::kShapes:
      return ToList(value, ToShape);
    case AttrKind::kFunctions:
      return ToList(value, ToFunction);
    default:
      Raise(PyExc_TypeError, Format("Python cannot give a {} attribute", attr.kind));
  }
}

using Arguments = SmallVector<PyObject*, 16>;

// The index of a keyword's parameter, or the number of parameters.
size_t FindParameter(const Parameters& parameters, nb::handle keyword) {
  const size_t count = parameters.names.size();
  for (size_t i = 0; i < count; ++i) {
    if (parameters.names[i].is(keyword)) return i;
  }
  for (size_t i = 0; i < count; ++i) {
    if (parameters.names[i].equal(keyword) || parameters.defined_names[i].equal(keyword)) return i;
  }
  return count;
}

// One entry for each parameter, null where none was given.
Arguments Match(const Parameters& parameters, PyObject* const* values, size_t positional,
                PyObject* keywords) {
  const std::vector<nb::object>& names = parameters.names;
  const auto fail = [&](std::string_view problem, nb::handle name) {
    Raise(PyExc_TypeError,
          Format("{}() {} {}", parameters.schema.name, problem, Quote(ToText(name))));
  };
  if (positional > (parameters.keywords_only ? 0 : names.size())) {
    fail("takes only keyword arguments, such as", names[0]);
  }
  Arguments arguments(std::span(values, positional));
  arguments.resize(names.size());
  for (Py_ssize_t k = 0; keywords && k < PyTuple_GET_SIZE(keywords); ++k) {
    const nb::handle keyword = PyTuple_GET_ITEM(keywords, k);
    const size_t index = FindParameter(parameters, keyword);
    if (index == names.size()) fail("has no argument", keyword);
    PyObject*& argument = arguments[index];
    if (argument) fail("got two values for", keyword);
    argument = values[positional + k];
  }
  for (size_t i = 0; i < parameters.required; ++i) {
    if (!arguments[i]) fail("needs the argument", names[i]);
  }
  return arguments;
}

// Converts inputs so that those that share a type attribute get one dtype: a tensor's if there is
// one among them, or else the first value's.
class InputConverter {
 public:
  explicit InputConverter(const OpSchema& schema) : schema_(schema) {}

  void Notice(const ArgSchema& input, nb::handle value) {
    const Operand* operand = input.type_attr.empty() ? nullptr : AsOperand(value);
    if (operand && Chosen(input) == DType::kInvalid) {
      chosen_.push_back({&input.type_attr, ValueOf(*operand)->tensor.dtype()});
    }
  }

  Ref<TensorHandle> Convert(const ArgSchema& input, nb::handle value) {
    if (const Operand* operand = AsOperand(value)) {
      const bool wants_handle = input.dtype == DType::kResource && operand->is_variable;
      return wants_handle ? Ref<TensorHandle>::Share(operand->handle) : ValueOf(*operand);
    }
    const DType dtype = input.type_attr.empty() ? input.dtype : Chosen(input);
    if (dtype != DType::kInvalid || input.type_attr.empty()) {
      return MakeRef<TensorHandle>(ToTensor(value, dtype, Copy::kIfNeeded));
    }
    Tensor tensor = ConvertFreely(*schema_.FindAttr(input.type_attr), value);
    chosen_.push_back({&input.type_attr, tensor.dtype()});
    return MakeRef<TensorHandle>(std::move(tensor));
  }

 private:
  struct Choice {
    const std::string* attr;
    DType dtype;
  };

  DType Chosen(const ArgSchema& input) const {
    for (const Choice& choice : chosen_) {
      if (*choice.attr == input.type_attr) return choice.dtype;
    }
    return DType::kInvalid;
  }

  // The value's own dtype if the op allows it, or else the attribute's default.
  static Tensor ConvertFreely(const AttrSchema& attr, nb::handle value) {
    Tensor tensor = ToTensor(value, DType::kInvalid, Copy::kIfNeeded);
    const DTypeSet allowed = attr.allowed_types;
    if (allowed.empty() || allowed.contains(tensor.dtype())) return tensor;
    const DType* fallback = attr.default_value.get_if<DType>();
    if (fallback) return ToTensorPreferring(value, *fallback, Copy::kIfNeeded);
    const bool is_empty_indices = tensor.size() == 0 && allowed.contains(DType::kInt32);
    return is_empty_indices ? Tensor(DType::kInt32, tensor.shape()) : tensor;
  }

  const OpSchema& schema_;
  SmallVector<Choice, 4> chosen_;
};

void AddInputs(const OpSchema& schema, const Arguments& arguments, OpCall& call) {
  InputConverter converter(schema);
  std::vector<nb::object> lists;
  for (size_t i = 0; i < schema.inputs.size(); ++i) {
    if (!schema.inputs[i].is_list()) {
      converter.Notice(schema.inputs[i], arguments[i]);
      continue;
    }
    lists.push_back(Checked(PySequence_Tuple(arguments[i])));
    for (nb::handle item : lists.back()) converter.Notice(schema.inputs[i], item);
  }
  auto list = lists.begin();
  for (size_t i = 0; i < schema.inputs.size(); ++i) {
    if (!schema.inputs[i].is_list()) {
      call.AddInput(converter.Convert(schema.inputs[i], arguments[i]));
      continue;
    }
    std::vector<Ref<TensorHandle>> items;
    for (nb::handle item : *list++) items.push_back(converter.Convert(schema.inputs[i], item));
    call.AddInputList(items);
  }
}

nb::object ToPythonList(std::span<Tensor> tensors) {
  nb::list list;
  for (Tensor& tensor : tensors) list.append(ToPython(std::move(tensor)));
  return list;
}

nb::object Results(const Parameters& parameters, const OpCall& call, std::span<Tensor> tensors) {
  const std::vector<ArgSchema>& outputs = parameters.schema.outputs;
  if (outputs.empty()) return nb::none();
  if (outputs.size() == 1) {
    return outputs[0].is_list() ? ToPythonList(tensors) : ToPython(std::move(tensors[0]));
  }
  nb::list results;
  for (const ArgSchema& output : outputs) {
    const size_t count = output.is_list() ? output.Length(call.CompleteAttrs()) : 1;
    results.append(output.is_list() ? ToPythonList(tensors.first(count))
                                    : ToPython(std::move(tensors[0])));
    tensors = tensors.subspan(count);
  }
  return parameters.make_result(results);
}

PyObject* Call(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  return Guard([&] {
    const Parameters& parameters = ParametersOf(self);
    const OpSchema& schema = parameters.schema;
    const Arguments arguments = Match(parameters, values, PyVectorcall_NARGS(count), keywords);
    OpCall call(schema.name);
    AddInputs(schema, arguments, call);
    for (size_t i = 0; i < parameters.attrs.size(); ++i) {
      const AttrSchema& attr = *parameters.attrs[i];
      const size_t position = schema.inputs.size() + i;
      PyObject* value = arguments[position];
      if (!value || (value == Py_None && position >= parameters.required)) continue;
      try {
        call.attrs().Set(attr.name, ToAttr(value, attr));
      } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_TypeError)) throw;
        Raise(PyExc_TypeError, Format("the argument {} of {}() must be a {}: {}", Quote(attr.name),
                                      schema.name, attr.kind, ToText(nb::str(error.value()))));
      }
    }
    return Results(parameters, call, call.Run());
  });
}

PyObject* Describe(PyObject* self) {
  return Guard([&] {
    const Parameters& parameters = ParametersOf(self);
    std::vector<std::string_view> names;
    for (const nb::object& name : parameters.names) names.push_back(ToText(name));
    return ToPythonText(Format("<op {}({})>", parameters.schema.name, Join(names)));
  });
}

PyObject* GetName(PyObject* self, void*) {
  return Guard([&] { return ToPythonText(ParametersOf(self).schema.name); });
}

void Deallocate(PyObject* self) {
  delete reinterpret_cast<Op*>(self)->parameters;
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

PyTypeObject* op_type = nullptr;

// `result_maker` takes the op's name and its outputs' names, and gives Parameters::make_result.
nb::object FindPythonOp(nb::handle name, bool keywords_only, nb::handle result_maker) {
  const OpSchema* schema = FindOp(ToText(name));
  if (!schema || schema->name.starts_with('_')) return nb::none();
  auto parameters = std::make_unique<Parameters>(Parameters{*schema, keywords_only});
  const auto add_name = [&](const std::string& text) {
    const std::string python_name = PythonName(schema->name, text);
    parameters->names.push_back(Checked(PyUnicode_InternFromString(python_name.c_str())));
    parameters->defined_names.push_back(ToPythonText(text));
  };
  for (const ArgSchema& input : schema->inputs) add_name(input.name);
  for (const bool optional : {false, true}) {
    parameters->required = parameters->names.size();
    for (const AttrSchema& attr : schema->attrs) {
      const bool has_default = attr.default_value.kind() != AttrKind::kNone;
      if (has_default != optional || IsImplied(*schema, attr.name)) continue;
      parameters->attrs.push_back(&attr);
      add_name(attr.name);
    }
  }
  add_name("name");
  if (schema->outputs.size() > 1) {
    nb::list fields;
    for (const ArgSchema& output : schema->outputs) fields.append(ToPythonText(output.name));
    parameters->make_result = result_maker(name, fields);
  }
  nb::object op = Checked(op_type->tp_alloc(op_type, 0));
  reinterpret_cast<Op*>(op.ptr())->call = Call;
  reinterpret_cast<Op*>(op.ptr())->parameters = parameters.release();
  return op;
}

// The names, and how many of them must be given.
nb::tuple OpParameters(nb::handle op) {
  if (Py_TYPE(op.ptr()) != op_type) Raise(PyExc_TypeError, "expected an op");
  nb::list names;
  for (const nb::object& name : ParametersOf(op.ptr()).names) names.append(name);
  return nb::make_tuple(names, ParametersOf(op.ptr()).required);
}

nb::list OpNames() {
  nb::list names;
  for (const OpSchema* schema : AllOps()) {
    if (!schema->name.starts_with('_')) names.append(ToPythonText(schema->name));
  }
  return names;
}

}  // namespace

void BindOp(nb::module_& module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Op, call), READONLY}, {}};
  static PyGetSetDef properties[] = {{"__name__", GetName}, {}};
  PyType_Slot slots[] = {Slot(Py_tp_dealloc, Deallocate), Slot(Py_tp_call, PyVectorcall_Call),
                         Slot(Py_tp_repr, Describe),      Slot(Py_tp_members, members),
                         Slot(Py_tp_getset, properties),  {}};
  PyType_Spec spec = {
      "tailrace._core.Op", sizeof(Op), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  op_type = reinterpret_cast<PyTypeObject*>(Checked(PyType_FromSpec(&spec)).release().ptr());
  module.def("find_op", FindPythonOp);
  module.def("op_parameters", OpParameters);
  module.def("op_names", OpNames);
}

}  // namespace tailrace::python
