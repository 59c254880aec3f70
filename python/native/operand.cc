// The Operand type: its lifetime, its description and the buffer protocol.

#include "python/native/operand.h"

#include "op/variable.h"
#include "python/native/leak_watch.h"

namespace tailrace::python {
namespace {

Ref<TensorHandle> Value(PyObject* self) { return ValueOf(*reinterpret_cast<Operand*>(self)); }

void Deallocate(PyObject* self) {
  if (tensor_watchers) NoteDeadTensor(self);
  if (const TensorHandle* handle = reinterpret_cast<Operand*>(self)->handle) handle->Release();
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* GetDType(PyObject* self, void*) {
  return Guard([&] { return ToPython(Value(self)->tensor.dtype()); });
}

PyObject* GetDims(PyObject* self, void*) {
  return Guard([&] {
    const Ref<TensorHandle> value = Value(self);
    nb::object dims = Checked(PyTuple_New(value->tensor.rank()));
    for (int i = 0; i < value->tensor.rank(); ++i) {
      PyTuple_SET_ITEM(dims.ptr(), i, nb::int_(value->tensor.dim(i)).release().ptr());
    }
    return dims;
  });
}

// A view keeps the value that it saw, as a variable may get another.
struct Export {
  Tensor tensor;
  Dims byte_strides;
};

int GetBuffer(PyObject* self, Py_buffer* view, int flags) try {
  view->obj = nullptr;
  auto exported = std::make_unique<Export>(Export{Value(self)->tensor, {}});
  Tensor& tensor = exported->tensor;
  const char* format = BufferFormat(tensor.dtype());
  const bool wants_columns = (flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS;
  if (!format || (flags & PyBUF_WRITABLE) || (wants_columns && tensor.rank() > 1)) {
    Raise(PyExc_BufferError, format ? "a tensor is read-only and row-major; .numpy() gives a copy"
                                    : Format("a {} tensor has no buffer", tensor.dtype()));
  }
  const auto item_size = static_cast<Py_ssize_t>(SizeOf(tensor.dtype()));
  exported->byte_strides = tensor.shape().Strides();
  for (int64_t& stride : exported->byte_strides) stride *= item_size;
  const bool has_shape = flags & PyBUF_ND;
  *view = {
      .buf = tensor.bytes(),
      .obj = Py_NewRef(self),
      .len = static_cast<Py_ssize_t>(tensor.byte_size()),
      .itemsize = item_size,
      .readonly = 1,
      .ndim = has_shape ? tensor.rank() : 1,
      .format = flags & PyBUF_FORMAT ? const_cast<char*>(format) : nullptr,
      .shape = has_shape ? const_cast<Py_ssize_t*>(tensor.shape().dims().data()) : nullptr,
      .strides = (flags & PyBUF_STRIDES) == PyBUF_STRIDES ? exported->byte_strides.data() : nullptr,
      .suboffsets = nullptr,
      .internal = exported.release()};
  return 0;
} catch (...) {
  SetPythonError();
  return -1;
}

void ReleaseBuffer(PyObject*, Py_buffer* view) { delete static_cast<Export*>(view->internal); }

void BindVariable(nb::handle self, const Tensor& handle) {
  Operand* operand = AsOperand(self);
  if (!operand || operand->handle) Raise(PyExc_TypeError, "expected a new variable");
  ObjectAs<Variable>(handle);
  operand->handle = MakeRef<TensorHandle>(handle).release();
  operand->is_variable = true;
}

nb::object Retype(const Tensor& tensor, nb::type_object subclass) {
  auto* type = reinterpret_cast<PyTypeObject*>(subclass.ptr());
  if (!PyType_IsSubtype(type, parts.tensor)) Raise(PyExc_TypeError, "expected a kind of Tensor");
  return Wrap(tensor, type);
}

nb::list Strings(const Tensor& tensor) {
  TR_REQUIRE(tensor.dtype() == DType::kString, "expected strings, not {}", tensor);
  nb::list strings;
  for (const TString& text : tensor.span<TString>()) {
    strings.append(nb::bytes(text.data(), text.size()));
  }
  return strings;
}

}  // namespace

const char* BufferFormat(DType dtype) {
  constexpr const char* kFormats[] = {nullptr, "f",     "d",     "i",     "B",     "h",
                                      "b",     nullptr, "Zf",    "l",     "?",     nullptr,
                                      nullptr, nullptr, nullptr, nullptr, nullptr, "H",
                                      "Zd",    "e",     nullptr, nullptr, "I",     "L"};
  const auto code = static_cast<size_t>(dtype);
  return code < std::size(kFormats) ? kFormats[code] : nullptr;
}

Ref<TensorHandle> ValueOf(const Operand& operand) {
  if (!operand.handle) Raise(PyExc_ValueError, "this object was never given a value");
  if (!operand.is_variable) return Ref<TensorHandle>::Share(operand.handle);
  return MakeRef<TensorHandle>(ObjectAs<Variable>(operand.handle->tensor).Read());
}

nb::object Wrap(Tensor tensor, PyTypeObject* type) {
  nb::object object = Checked(type->tp_alloc(type, 0));
  if (tensor_watchers) NoteNewTensor(object.ptr(), tensor);
  reinterpret_cast<Operand*>(object.ptr())->handle = new TensorHandle(std::move(tensor));
  return object;
}

nb::object ToPython(Tensor tensor) {
  const Buffer* buffer = tensor.buffer();
  if (tensor.is_transient() || (buffer && buffer->kind() == Buffer::Kind::kForeign)) {
    tensor = tensor.Clone();
  }
  return Wrap(std::move(tensor), parts.tensor);
}

void BindOperand(nb::module_& module) {
  static PyGetSetDef properties[] = {{"dtype", GetDType}, {"_dims", GetDims}, {}};
  std::vector<PyType_Slot> slots = {Slot(Py_tp_dealloc, Deallocate), Slot(Py_tp_getset, properties),
                                    Slot(Py_bf_getbuffer, GetBuffer),
                                    Slot(Py_bf_releasebuffer, ReleaseBuffer)};
  AddOperatorSlots(slots);
  slots.push_back({});
  PyType_Spec spec = {"tailrace._core.Operand", sizeof(Operand), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  nb::object type = Checked(PyType_FromSpec(&spec));
  module.attr("Operand") = type;
  parts.operand = reinterpret_cast<PyTypeObject*>(type.release().ptr());
  module.def("bind_variable", BindVariable);
  module.def("retype", Retype);
  module.def("strings", Strings);
}

}  // namespace tailrace::python
