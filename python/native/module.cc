#include <nanobind/nanobind.h>

namespace tailrace::python {
#define TR_BINDING(name) void Bind##name(nanobind::module_& module);
#include "python/native/bindings.def"
#undef TR_BINDING
}  // namespace tailrace::python

NB_MODULE(_core, module) {
  // The module keeps the package's classes for as long as the process lives.
  nanobind::set_leak_warnings(false);
#define TR_BINDING(name) tailrace::python::Bind##name(module);
#include "python/native/bindings.def"
#undef TR_BINDING
}
