// Arithmetic and comparison operators. They are native so that small tensors pay for no frames.

#include "op/attr_value.h"
#include "python/native/operand.h"

namespace tailrace::python {
namespace {

struct Operands {
  Ref<TensorHandle> x;
  Ref<TensorHandle> y;

  DType dtype() const { return x->tensor.dtype(); }
};

// A value that is not yet a tensor takes the other side's dtype.
Operands Convert(PyObject* x, PyObject* y, bool must_fit = true) {
  Operands pair;
  if (const Operand* operand = AsOperand(x)) pair.x = ValueOf(*operand);
  if (const Operand* operand = AsOperand(y)) pair.y = ValueOf(*operand);
  if (pair.x && pair.y) return pair;
  const auto convert = must_fit ? ToTensor : ToTensorPreferring;
  const DType dtype = (pair.x ? pair.x : pair.y)->tensor.dtype();
  Tensor other = convert(pair.x ? y : x, dtype, Copy::kIfNeeded);
  (pair.x ? pair.y : pair.x) = MakeRef<TensorHandle>(std::move(other));
  return pair;
}

nb::object Apply(OpCall& call, Operands pair) {
  call.AddInput(std::move(pair.x));
  call.AddInput(std::move(pair.y));
  return ToPython(std::move(call.Run()[0]));
}

nb::object Apply(std::string_view op_name, Operands pair) {
  OpCall call(op_name);
  return Apply(call, std::move(pair));
}

PyObject* Binary(std::string_view op_name, PyObject* x, PyObject* y) {
  return Guard([&] { return Apply(op_name, Convert(x, y)); });
}

Ref<TensorHandle> Cast(Ref<TensorHandle> value, DType dtype) {
  OpCall call("Cast");
  call.attrs().Set("DstT", dtype);
  call.AddInput(std::move(value));
  return MakeRef<TensorHandle>(std::move(call.Run()[0]));
}

PyObject* Add(PyObject* x, PyObject* y) {
  return Guard([&] {
    Operands pair = Convert(x, y, /*must_fit=*/!AsOperand(x));
    const std::string_view op_name = pair.dtype() == DType::kString ? "Add" : "AddV2";
    return Apply(op_name, std::move(pair));
  });
}

PyObject* Divide(PyObject* x, PyObject* y) {
  return Guard([&] {
    Operands pair = Convert(x, y);
    if (pair.dtype() != pair.y->tensor.dtype()) {
      Raise(PyExc_TypeError, Format("cannot divide {} by {}: the dtypes must be the same",
                                    pair.dtype(), pair.y->tensor.dtype()));
    }
    if (kIntegerTypes.contains(pair.dtype())) {
      const DType real = SizeOf(pair.dtype()) <= 2 ? DType::kFloat32 : DType::kFloat64;
      pair = {Cast(pair.x, real), Cast(pair.y, real)};
    }
    return Apply("RealDiv", std::move(pair));
  });
}

PyObject* Subtract(PyObject* x, PyObject* y) { return Binary("Sub", x, y); }
PyObject* Multiply(PyObject* x, PyObject* y) { return Binary("Mul", x, y); }
PyObject* FloorDivide(PyObject* x, PyObject* y) { return Binary("FloorDiv", x, y); }
PyObject* Remainder(PyObject* x, PyObject* y) { return Binary("FloorMod", x, y); }

PyObject* Power(PyObject* x, PyObject* y, PyObject* modulus) {
  return modulus == Py_None ? Binary("Pow", x, y) : Py_NewRef(Py_NotImplemented);
}

PyObject* Compare(PyObject* x, PyObject* y, int relation) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr std::string_view kOps[] = {"Less",     "LessEqual", "Equal",
                                       "NotEqual", "Greater",   "GreaterEqual"};
  if (relation != Py_EQ && relation != Py_NE) return Binary(kOps[relation], x, y);
  if (y == Py_None) return PyBool_FromLong(relation == Py_NE);
  return Guard([&] {
    Operands pair = Convert(x, y);
    OpCall call(kOps[relation]);
    call.attrs().Set("incompatible_shape_error", false);
    return Apply(call, std::move(pair));
  });
}

}  // namespace

void AddOperatorSlots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(),
               {Slot(Py_nb_add, Add), Slot(Py_nb_subtract, Subtract),
                Slot(Py_nb_multiply, Multiply), Slot(Py_nb_true_divide, Divide),
                Slot(Py_nb_floor_divide, FloorDivide), Slot(Py_nb_remainder, Remainder),
                Slot(Py_nb_power, Power), Slot(Py_tp_richcompare, Compare)});
}

}  // namespace tailrace::python
