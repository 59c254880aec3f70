// Python values as tensors. Python's own scalars, lists of them and plain arrays are converted
// here; tailrace/_conversion.py reduces everything else to those.

#include <cmath>
#include <optional>

#include "python/native/operand.h"
#include "tensor/dispatch.h"

namespace tailrace::python {
namespace {

constexpr int kMostDTypeCodes = 31;

// An array's memory, lent to a tensor.
class LentBuffer final : public Buffer {
 public:
  explicit LentBuffer(const Py_buffer& view) : Buffer(Kind::kForeign, view.buf), view_(view) {}
  ~LentBuffer() override {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    PyBuffer_Release(&view_);
  }

 private:
  Py_buffer view_;
};

DType DTypeOfFormat(std::string_view format) {
  if (format == "q") return DType::kInt64;
  if (format == "Q") return DType::kUInt64;
  for (int code = 1; code < kMostDTypeCodes; ++code) {
    const char* known = BufferFormat(static_cast<DType>(code));
    if (known && format == known) return static_cast<DType>(code);
  }
  return DType::kInvalid;
}

// Nothing unless the array is contiguous, aligned, in the machine's byte order and of the dtype.
std::optional<Tensor> Borrow(nb::handle array, DType wanted) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  Ref<Buffer> buffer = MakeRef<LentBuffer>(view);
  const DType dtype = DTypeOfFormat(view.format);
  if (dtype == DType::kInvalid || (wanted != DType::kInvalid && wanted != dtype) ||
      reinterpret_cast<uintptr_t>(view.buf) % SizeOf(dtype) != 0) {
    return std::nullopt;
  }
  const Shape shape(std::span<const int64_t>(view.shape, view.ndim));
  if (view.len == 0) return Tensor(dtype, shape);
  return Tensor::Over(dtype, shape, view.buf, std::move(buffer));
}

bool IsSequence(PyObject* value) { return PyList_Check(value) || PyTuple_Check(value); }

// The scalars of nested lists. No Python code runs while they are borrowed.
class Leaves {
 public:
  // False if there is something else in the lists.
  bool Collect(PyObject* value) {
    for (PyObject* first = value; IsSequence(first); first = PySequence_Fast_ITEMS(first)[0]) {
      if (shape_.rank() == kMaxRank) Raise(PyExc_ValueError, "the lists are nested too deeply");
      shape_.Append(Py_SIZE(first));
      if (Py_SIZE(first) == 0) break;
    }
    return Visit(value, 0);
  }

  DType NaturalDType() const {
    if (kinds_ & kText) return DType::kString;
    if (kinds_ & kComplex) return DType::kComplex128;
    if (kinds_ & kWideFloat) Raise(PyExc_ValueError, "a number is out of range for float32");
    if (kinds_ == 0 || (kinds_ & kFloat)) return DType::kFloat32;
    if (kinds_ == kBool) return DType::kBool;
    return kinds_ & kWideInt ? DType::kInt64 : DType::kInt32;
  }

  bool IsMixed() const {
    return ((kinds_ & kText) && kinds_ != kText) || ((kinds_ & kBool) && (kinds_ & ~kBool));
  }

  bool Fits(DType dtype) const {
    constexpr int kInts = kBool | kInt | kWideInt;
    const int allowed = dtype == DType::kString         ? kText
                        : dtype == DType::kBool         ? kBool
                        : kIntegerTypes.contains(dtype) ? kInts
                        : kFloatTypes.contains(dtype)   ? kInts | kFloat | kWideFloat
                        : kComplexTypes.contains(dtype) ? kInts | kFloat | kWideFloat | kComplex
                                                        : 0;
    return allowed != 0 && (kinds_ & ~allowed) == 0;
  }

  Tensor Build(DType dtype) const {
    Tensor tensor(dtype, shape_);
    Dispatch<kNumberTypes | DType::kBool | DType::kString>(dtype, [&]<class T>() {
      T* element = tensor.data<T>();
      for (PyObject* item : items_) *element++ = Read<T>(item);
    });
    if (PyErr_Occurred()) {
      PyErr_Clear();
      Raise(PyExc_ValueError, Format("an integer is out of range for {}", dtype));
    }
    return tensor;
  }

 private:
  enum Kind {
    kBool = 1,
    kInt = 2,
    kWideInt = 4,
    kWideFloat = 8,
    kFloat = 16,
    kComplex = 32,
    kText = 64
  };

  // 0 for anything else, such as NumPy's scalars, some of which derive from Python's.
  static int KindOf(PyObject* item) {
    if (PyFloat_CheckExact(item)) {
      const double value = PyFloat_AS_DOUBLE(item);
      const bool overflows = std::isfinite(value) && std::isinf(static_cast<float>(value));
      return overflows ? kFloat | kWideFloat : kFloat;
    }
    if (PyBool_Check(item)) return kBool;
    if (PyLong_Check(item)) {
      int overflow = 0;
      const int64_t value = PyLong_AsLongLongAndOverflow(item, &overflow);
      return overflow || value != int32_t(value) ? kWideInt : kInt;
    }
    if (PyUnicode_Check(item) || PyBytes_Check(item)) return kText;
    return PyComplex_CheckExact(item) ? kComplex : 0;
  }

  static double ReadReal(PyObject* item) {
    return PyFloat_Check(item) ? PyFloat_AS_DOUBLE(item) : PyLong_AsDouble(item);
  }

  template <class T>
  static T Read(PyObject* item) {
    if constexpr (std::is_same_v<T, TString>) {
      return TString(ToText(item));
    } else if constexpr (kIsComplex<T>) {
      if (!PyComplex_Check(item)) return T(ReadReal(item));
      return T(PyComplex_RealAsDouble(item), PyComplex_ImagAsDouble(item));
    } else if constexpr (kIsFloat<T>) {
      return T(static_cast<Wide<T>>(ReadReal(item)));
    } else if constexpr (std::is_same_v<T, uint64_t>) {
      return PyLong_AsUnsignedLongLong(item);
    } else {
      return static_cast<T>(PyLong_AsLongLong(item));
    }
  }

  bool Visit(PyObject* value, int depth) {
    const bool is_sequence = IsSequence(value);
    const int kind = is_sequence ? 0 : KindOf(value);
    if (!is_sequence && kind == 0) return false;
    if (is_sequence && depth == shape_.rank() && kinds_ == 0) return false;
    if (is_sequence != (depth < shape_.rank()) ||
        (is_sequence && Py_SIZE(value) != shape_[depth])) {
      Raise(PyExc_ValueError, "cannot convert a non-rectangular sequence to a tensor");
    }
    if (!is_sequence) {
      kinds_ |= kind;
      items_.push_back(value);
      return true;
    }
    for (PyObject* item : std::span(PySequence_Fast_ITEMS(value), Py_SIZE(value))) {
      if (!Visit(item, depth + 1)) return false;
    }
    return true;
  }

  Shape shape_;
  SmallVector<PyObject*, 16> items_;
  int kinds_ = 0;
};

Tensor Convert(nb::handle value, DType dtype, bool must_fit, Copy copy) {
  const bool has_dtype = dtype != DType::kInvalid;
  if (const Operand* operand = AsOperand(value)) {
    Tensor tensor = ValueOf(*operand)->tensor;
    if (must_fit && has_dtype && tensor.dtype() != dtype) {
      Raise(PyExc_ValueError, Format("expected a {} tensor, not {}; use cast", dtype, tensor));
    }
    return tensor;
  }
  if (Py_TYPE(value.ptr()) == parts.ndarray) {
    if (std::optional<Tensor> tensor = Borrow(value, dtype)) {
      return copy == Copy::kAlways ? tensor->Clone() : *std::move(tensor);
    }
  } else if (Leaves leaves; leaves.Collect(value.ptr())) {
    if (has_dtype && leaves.Fits(dtype)) return leaves.Build(dtype);
    if (leaves.IsMixed()) Raise(PyExc_ValueError, "cannot convert a sequence of mixed types");
    if (!has_dtype || !must_fit) return leaves.Build(leaves.NaturalDType());
    if (!kQuantizedTypes.contains(dtype)) {
      Raise(PyExc_TypeError,
            Format("cannot convert {} values to {}", leaves.NaturalDType(), dtype));
    }
  }
  const nb::object simpler = nb::handle(parts.convert_other)(value, ToPython(dtype), must_fit);
  if (AsOperand(simpler)) return Convert(simpler, dtype, must_fit, copy);
  const std::optional<Tensor> tensor = Borrow(simpler, DType::kInvalid);
  if (!tensor) Raise(PyExc_ValueError, "cannot convert an array of this dtype to a tensor");
  return copy == Copy::kAlways ? tensor->Clone() : *tensor;
}

int64_t ToDim(nb::handle value) {
  if (value.is_none()) return kUnknownDim;
  const int64_t dim = PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError);
  if (dim == -1 && PyErr_Occurred()) throw nb::python_error();
  if (dim < kUnknownDim) Raise(PyExc_ValueError, Format("the dimension {} is negative", dim));
  return dim;
}

}  // namespace

Tensor ToTensor(nb::handle value, DType dtype, Copy copy) {
  return Convert(value, dtype, /*must_fit=*/true, copy);
}

Tensor ToTensorPreferring(nb::handle value, DType dtype, Copy copy) {
  return Convert(value, dtype, /*must_fit=*/false, copy);
}

DType ToDType(nb::handle value) {
  if (value.is_none()) return DType::kInvalid;
  const nb::object dtype =
      Py_TYPE(value.ptr()) == parts.dtype ? nb::borrow(value) : nb::handle(parts.as_dtype)(value);
  static PyObject* const code = PyUnicode_InternFromString("_code");
  return static_cast<DType>(nb::cast<int>(nb::getattr(dtype, code)));
}

nb::object ToPython(DType dtype) {
  if (dtype == DType::kInvalid) return nb::none();
  const nb::int_ code(static_cast<int>(WithoutRef(dtype)));
  return Checked(PyObject_GetItem(parts.dtypes_by_code, code.ptr()));
}

Shape ToShape(nb::handle value) {
  const nb::object dims = IsSequence(value.ptr())
                              ? nb::borrow(value)
                              : nb::getattr(nb::handle(parts.tensor_shape)(value), "_dims");
  if (dims.is_none()) return Shape::Unknown();
  Shape shape;
  for (nb::handle dim : dims) shape.Append(ToDim(dim));
  return shape;
}

nb::object ToPython(const Shape& shape) {
  if (!shape.has_rank()) return nb::handle(parts.tensor_shape)(nb::none());
  nb::list dims;
  for (int64_t dim : shape.dims()) dims.append(dim < 0 ? nb::object(nb::none()) : nb::int_(dim));
  return nb::handle(parts.tensor_shape)(dims);
}

std::string_view ToText(nb::handle value) {
  if (PyBytes_Check(value.ptr())) {
    return {PyBytes_AS_STRING(value.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(value.ptr()))};
  }
  if (!PyUnicode_Check(value.ptr())) {
    Raise(PyExc_TypeError, Format("expected str or bytes, not {}", Py_TYPE(value.ptr())->tp_name));
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (!text) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

void BindConversion(nb::module_& module) {
  module.def(
      "convert",
      [](nb::handle value, nb::handle dtype, bool must_fit) {
        return ToPython(Convert(value, ToDType(dtype), must_fit, Copy::kAlways));
      },
      nb::arg().none(), nb::arg().none(), nb::arg());
}

}  // namespace tailrace::python
