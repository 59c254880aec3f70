#include "python/native/leak_watch.h"

#include "base/live_objects.h"
#include "op/variable.h"

namespace tailrace::python {
namespace {

LiveObjects& Watched() {
  static LiveObjects& objects = *new LiveObjects;
  return objects;
}

// The innermost line outside this package.
std::string CallersLine() {
  nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  for (; frame.is_valid() && !frame.is_none(); frame = frame.attr("f_back")) {
    const nb::str module(frame.attr("f_globals").attr("get")("__name__"));
    if (ToText(module).starts_with("tailrace.")) continue;
    const nb::object file = frame.attr("f_code").attr("co_filename");
    return Format("{}:{}", ToText(file.attr("encode")("utf-8", "backslashreplace")),
                  nb::cast<int>(frame.attr("f_lineno")));
  }
  return "an unknown line";
}

// A variable lives as long as its handle does.
std::string Describe(const Tensor& value) {
  const bool is_handle = value.dtype() == DType::kResource && value.size() == 1;
  const auto* variable =
      is_handle ? dynamic_cast<const Variable*>(value.data<ObjectRef>()->get()) : nullptr;
  return variable ? Format("{} variable {}", variable->dtype(), Quote(variable->name()))
                  : Format("tensor {}", value);
}

}  // namespace

void NoteNewTensor(const PyObject* object, const Tensor& value) {
  Watched().Add(object, Format("{} made at {}", Describe(value), CallersLine()));
}

void NoteDeadTensor(const PyObject* object) { Watched().Remove(object); }

void BindLeakWatch(nb::module_& module) {
  module.def("start_watching_tensors", [] { return ++tensor_watchers, Watched().Mark(); });
  module.def("stop_watching_tensors", [] {
    if (--tensor_watchers == 0) Watched().Clear();
  });
  module.def("watched_tensors", [](uint64_t mark) {
    const LiveObjects::Summary summary = Watched().Summarise(mark);
    return nb::make_tuple(summary.count, ToPythonText(summary.lines));
  });
}

}  // namespace tailrace::python
