// Numerics checks and dumps, and the Python stack that they record.

#include <algorithm>

#include "debug/debugger.h"
#include "debug/host_stack.h"
#include "python/native/tensor.h"

namespace tailrace::python {
namespace {

constexpr size_t kMostFrames = 256;

std::string_view TextOrEmpty(PyObject* text) {
  Py_ssize_t size = 0;
  const char* bytes = text && PyUnicode_Check(text) ? PyUnicode_AsUTF8AndSize(text, &size) : "";
  if (!bytes) PyErr_Clear();
  return bytes ? std::string_view(bytes, size) : "";
}

bool IsInPackage(PyFrameObject* frame) {
  static PyObject* const name = PyUnicode_InternFromString("__name__");
  const nb::object globals = nb::steal(PyFrame_GetGlobals(frame));
  return TextOrEmpty(PyDict_GetItem(globals.ptr(), name)).starts_with("tailrace.");
}

// The package's own frames tell the user nothing, and are left out.
void AddPythonFrames(Stack& stack) {
  if (!Py_IsInitialized()) return;
  const nb::gil_scoped_acquire gil;
  nb::object next = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  while (next && stack.size() < kMostFrames) {
    auto* frame = reinterpret_cast<PyFrameObject*>(next.ptr());
    if (!IsInPackage(frame)) {
      const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
      const auto* code = reinterpret_cast<PyCodeObject*>(owner.ptr());
      stack.push_back({std::string(TextOrEmpty(code->co_filename)), PyFrame_GetLineNumber(frame),
                       std::string(TextOrEmpty(code->co_name))});
    }
    next = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
  }
  std::reverse(stack.begin(), stack.end());
}

void EnableCheck(nb::handle ignore, bool nan_only, int stack_height_limit, int path_length_limit) {
  debug::EnableCheckNumerics(
      {std::string(ToText(ignore)), nan_only, stack_height_limit, path_length_limit});
}

void EnableDump(nb::handle root, nb::handle mode, int64_t ring_size, nb::handle op_regex,
                nb::handle dtypes, nb::handle run_id) {
  debug::DumpOptions options{.root = std::string(ToText(root)),
                             .mode = debug::ParseDumpMode(ToText(mode)),
                             .ring_size = ring_size,
                             .op_regex = std::string(ToText(op_regex)),
                             .run_id = std::string(ToText(run_id))};
  if (!dtypes.is_none()) {
    options.dtypes.emplace();
    for (nb::handle dtype : dtypes) options.dtypes = *options.dtypes | ToDType(dtype);
  }
  debug::EnableDump(options);
}

}  // namespace

void BindDebugging(nb::module_& module) {
  debug::SetStackProvider(AddPythonFrames);
  module.def("enable_check_numerics", EnableCheck);
  module.def("disable_check_numerics", debug::DisableCheckNumerics);
  module.def("enable_dump", EnableDump, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("flush_dump", debug::FlushDump);
  module.def("disable_dump", debug::DisableDump);
}

}  // namespace tailrace::python
