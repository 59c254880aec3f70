// What every binding needs: tensors to and from Python, errors, the GIL and the eager context.
// Functions bound with nanobind may take and return Tensor, DType and Shape, and throw Error.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <string>
#include <string_view>

#include "op/interruption.h"
#include "tensor/tensor.h"

namespace tailrace {
class EagerContext;
}

namespace tailrace::python {

namespace nb = nanobind;

// The context of all the process's eager ops.
EagerContext& Context();

enum class Copy {
  kAlways,
  // A suitable array lends its memory, so later writes to the array show in the tensor.
  kIfNeeded,
};

// Converts by TensorFlow's rules. With a dtype, NumPy values are cast, Python values must fit it
// (else TypeError), and tensors and variables must have it (else ValueError).
Tensor ToTensor(nb::handle value, DType dtype = DType::kInvalid, Copy copy = Copy::kAlways);
// As ToTensor, but a value that cannot have the dtype keeps its own.
Tensor ToTensorPreferring(nb::handle value, DType dtype, Copy copy = Copy::kAlways);
// A tailrace.Tensor. Elements that their lender or a plan may still write are copied.
nb::object ToPython(Tensor tensor);

// Accepts what tailrace.as_dtype does. None gives kInvalid.
DType ToDType(nb::handle value);
nb::object ToPython(DType dtype);
// Accepts what tailrace.TensorShape does.
Shape ToShape(nb::handle value);
nb::object ToPython(const Shape& shape);

// The bytes of a str (as UTF-8) or bytes object, valid for as long as it lives.
std::string_view ToText(nb::handle value);
// A str. Invalid UTF-8 is escaped.
nb::object ToPythonText(std::string_view text);

// Throws a Python exception, such as PyExc_TypeError.
[[noreturn]] void Raise(PyObject* type, std::string_view message);
// Takes a new reference from Python's C API, and throws the pending exception if it is null.
nb::object Checked(PyObject* result);
// Inside a catch block: makes the exception Python's. An Error becomes one of tailrace.errors.
void SetPythonError() noexcept;

// Runs the body of a function that Python's C API calls.
template <class Body>
PyObject* Guard(const Body& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    SetPythonError();
    return nullptr;
  }
}

// Releases the GIL for a scope. Loops within it run Python's signal handlers now and then, and an
// exception from one, such as KeyboardInterrupt, ends the run and reaches the caller.
class ReleasedGil final : Interruption {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ~ReleasedGil() { Reacquire(); }

 private:
  void Poll() override;
  void Reacquire() noexcept;

  PyThreadState* thread_;
  std::chrono::nanoseconds next_poll_{0};
};

}  // namespace tailrace::python

#define TR_PYTHON_CASTER(Type, name, convert)                               \
  template <>                                                               \
  struct nanobind::detail::type_caster<tailrace::Type> {                    \
    NB_TYPE_CASTER(tailrace::Type, const_name(name))                        \
    bool from_python(handle source, uint32_t, cleanup_list*) {              \
      value = tailrace::python::convert(source);                            \
      return true;                                                          \
    }                                                                       \
    static handle from_cpp(const Value& source, rv_policy, cleanup_list*) { \
      return tailrace::python::ToPython(source).release();                  \
    }                                                                       \
  };
TR_PYTHON_CASTER(Tensor, "Tensor", ToTensor)
TR_PYTHON_CASTER(DType, "DType", ToDType)
TR_PYTHON_CASTER(Shape, "TensorShape", ToShape)
#undef TR_PYTHON_CASTER
