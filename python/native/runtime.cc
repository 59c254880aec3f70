// The process's state: the context, threads, the GIL and errors.

#include <cxxabi.h>
#include <unistd.h>

#include <ctime>

#include "base/parallel.h"
#include "base/version.h"
#include "op/file_access.h"
#include "python/native/operand.h"

namespace tailrace::python {
namespace {

constexpr std::chrono::milliseconds kPollInterval(50);

std::chrono::nanoseconds CoarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void SetError(const Error& error) noexcept {
  // A signal handler's exception ended the run.
  if (PyErr_Occurred()) return;
  const std::string& text = error.message();
  PyObject* exception = PyObject_CallFunction(
      parts.make_error, "iN", static_cast<int>(error.code()),
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  if (!exception) return;
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(exception)), exception);
  Py_DECREF(exception);
}

void RegisterParts(nb::handle tensor, nb::handle dtype, nb::handle ndarray, nb::handle tensor_shape,
                   nb::handle dtypes_by_code, nb::handle as_dtype, nb::handle convert_other,
                   nb::handle make_error) {
  const auto keep_type = [](nb::handle type) {
    return reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  };
  parts.tensor = keep_type(tensor);
  parts.dtype = keep_type(dtype);
  parts.ndarray = keep_type(ndarray);
  parts.tensor_shape = tensor_shape.inc_ref().ptr();
  parts.dtypes_by_code = dtypes_by_code.inc_ref().ptr();
  parts.as_dtype = as_dtype.inc_ref().ptr();
  parts.convert_other = convert_other.inc_ref().ptr();
  parts.make_error = make_error.inc_ref().ptr();
}

}  // namespace

EagerContext& Context() {
  static EagerContext& context = *new EagerContext;
  return context;
}

nb::object ToPythonText(std::string_view text) {
  return Checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void Raise(PyObject* type, std::string_view message) {
  PyErr_SetObject(type, ToPythonText(message).ptr());
  throw nb::python_error();
}

nb::object Checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

void SetPythonError() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const std::bad_cast&) {
    PyErr_SetString(PyExc_TypeError, "an argument has the wrong type");
  } catch (...) {
    SetError(CurrentError());
  }
}

void ReleasedGil::Reacquire() noexcept {
  try {
    PyEval_RestoreThread(thread_);
  } catch (abi::__forced_unwind&) {
    // At exit, Python ends a daemon thread that asks for the GIL by unwinding its stack. Our
    // destructors need the GIL, so the thread waits for the process to end instead.
    while (true) pause();
  }
}

void ReleasedGil::Poll() {
  const std::chrono::nanoseconds now = CoarseNow();
  if (now < next_poll_) return;
  const bool is_first = next_poll_.count() == 0;
  next_poll_ = now + kPollInterval;
  if (is_first) return;
  Reacquire();
  const bool interrupted = PyErr_Occurred() || PyErr_CheckSignals() != 0;
  thread_ = PyEval_SaveThread();
  TR_CHECK(!interrupted, kCancelled, "the run was interrupted");
}

void BindRuntime(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      SetError(error);
    }
  });
  module.attr("VERSION") = Version();
  module.def("register_parts", RegisterParts);
  module.def("set_allow_file_access", SetAllowFileAccess);
  module.def("set_thread_count", SetDefaultThreadCount);
}

}  // namespace tailrace::python
