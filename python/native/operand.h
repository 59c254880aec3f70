// The native base of tailrace.Tensor and tailrace.Variable, and what its parts share.
#pragma once

#include <span>

#include "eager/eager_op.h"
#include "python/native/tensor.h"

namespace tailrace::python {

struct Operand {
  PyObject ob_base;
  // A counted reference to a tensor's value or a variable's resource handle. Null until __init__.
  TensorHandle* handle;
  bool is_variable;
};

// The parts of the package that are written in Python, which it names as it is imported.
struct PythonParts {
  PyTypeObject* operand;
  PyTypeObject* tensor;
  PyTypeObject* dtype;
  PyTypeObject* ndarray;
  PyObject* tensor_shape;
  PyObject* dtypes_by_code;
  PyObject* as_dtype;
  PyObject* convert_other;
  PyObject* make_error;
};
inline PythonParts parts;

// Null unless it is a tensor or a variable.
inline Operand* AsOperand(nb::handle value) {
  const bool is_operand =
      Py_TYPE(value.ptr()) == parts.tensor || PyType_IsSubtype(Py_TYPE(value.ptr()), parts.operand);
  return is_operand ? reinterpret_cast<Operand*>(value.ptr()) : nullptr;
}

// A tensor's value, or a variable's present one.
Ref<TensorHandle> ValueOf(const Operand& operand);

// An instance of Tensor or a subclass, which shares the elements whoever owns them.
nb::object Wrap(Tensor tensor, PyTypeObject* type);

// The buffer protocol's format, or null if it has none for the dtype.
const char* BufferFormat(DType dtype);

// One eager op, which reuses the memory of an earlier one.
class OpCall {
 public:
  explicit OpCall(std::string_view op_name);
  ~OpCall();
  OpCall(const OpCall&) = delete;
  OpCall& operator=(const OpCall&) = delete;

  Attrs& attrs() { return op_->attrs(); }
  void AddInput(Ref<TensorHandle> input);
  void AddInputList(std::span<const Ref<TensorHandle>> inputs);
  Attrs CompleteAttrs() const { return op_->CompleteAttrs(); }

  // Releases the GIL unless the op is sure to be brief. The results last as long as the call.
  std::span<Tensor> Run();

 private:
  void Count(const Tensor& input);

  std::unique_ptr<EagerOp> op_;
  int64_t elements_ = 0;
};

// Appends the slots of the arithmetic and comparison operators.
void AddOperatorSlots(std::vector<PyType_Slot>& slots);

template <class Function>
PyType_Slot Slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

}  // namespace tailrace::python
