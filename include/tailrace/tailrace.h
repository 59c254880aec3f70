// Tailrace for C++20: a thin layer over the C API, all in this header. Failures throw Error.
//
//   tailrace::Model model("path/to/model");
//   tailrace::Tensor scores = model(tailrace::Tensor({1, 8, 8, 1}, pixels));
//   for (float score : scores.span<float>()) ...
#ifndef TAILRACE_TAILRACE_H_
#define TAILRACE_TAILRACE_H_

#include <algorithm>
#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tailrace/c_api.h"

// The inline namespace keeps these classes apart from the runtime's own, which have the same names.
namespace tailrace {
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(TF_Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  TF_Code code() const { return code_; }

 private:
  TF_Code code_;
};

using Shape = std::vector<int64_t>;

// The dtype whose elements are of type T. Half-precision elements are reached through bytes().
template <class T>
inline constexpr TF_DataType kDType = [] {
  if (std::is_same_v<T, float>) return TF_FLOAT;
  if (std::is_same_v<T, double>) return TF_DOUBLE;
  if (std::is_same_v<T, bool>) return TF_BOOL;
  if (std::is_same_v<T, std::complex<float>>) return TF_COMPLEX64;
  if (std::is_same_v<T, std::complex<double>>) return TF_COMPLEX128;
  if (!std::is_integral_v<T> || std::is_same_v<T, char>) return TF_DataType{};
  if (sizeof(T) == 1) return std::is_signed_v<T> ? TF_INT8 : TF_UINT8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? TF_INT16 : TF_UINT16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? TF_INT32 : TF_UINT32;
  return sizeof(T) != 8 ? TF_DataType{} : std::is_signed_v<T> ? TF_INT64 : TF_UINT64;
}();

template <class T>
concept Element = kDType<T>
!= TF_DataType{};

// "float32", "int64" and so on.
inline std::string DTypeName(TF_DataType dtype) {
  static constexpr const char* kNames[] = {
      "invalid",   "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
      "complex64", "int64",   "bool",       "qint8",   "quint8",   "qint32",  "bfloat16", "qint16",
      "quint16",   "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};
  const auto index = static_cast<size_t>(dtype);
  return index < std::size(kNames) ? kNames[index] : "dtype " + std::to_string(index);
}

namespace detail {

template <auto Delete>
struct Deleter {
  void operator()(auto* object) const { Delete(object); }
};
template <class T, auto Delete>
using Owned = std::unique_ptr<T, Deleter<Delete>>;

// Calls a C function, with a status for its last argument.
template <class Function, class... Args>
auto Call(Function function, Args... args) {
  const Owned<TF_Status, TF_DeleteStatus> status(TF_NewStatus());
  const auto check = [&] {
    const TF_Code code = TF_GetCode(status.get());
    if (code != TF_OK) throw Error(code, TF_Message(status.get()));
  };
  if constexpr (std::is_void_v<decltype(function(args..., status.get()))>) {
    function(args..., status.get());
    check();
  } else {
    auto result = function(args..., status.get());
    check();
    return result;
  }
}

inline std::string ToString(const Shape& shape) {
  std::string text = "[";
  for (int64_t dim : shape) text.append(text.size() > 1 ? "," : "").append(std::to_string(dim));
  return text + "]";
}

template <class Range>
using ItemOf = std::remove_cvref_t<decltype(*std::begin(std::declval<const Range&>()))>;

template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view>;

template <class T>
concept Item = Element<T> || Text<T>;

}  // namespace detail

// A dense row-major array. Copies share their elements.
class Tensor {
 public:
  // Zeros, or empty strings.
  Tensor(TF_DataType dtype, const Shape& shape) : tensor_(Allocate(dtype, shape)) {
    if (dtype != TF_STRING) std::fill_n(bytes().data(), bytes().size(), std::byte{0});
  }
  // Copies numbers or strings, which must fill the shape.
  template <class Range>
  requires detail::Item<detail::ItemOf<Range>> Tensor(const Shape& shape, const Range& values)
      : tensor_(Copy(shape, values)) {}
  template <detail::Item T>
  Tensor(const Shape& shape, std::initializer_list<T> values) : tensor_(Copy(shape, values)) {}
  // Takes over a tensor from the C API.
  explicit Tensor(TF_Tensor* tensor) : tensor_(tensor, TF_DeleteTensor) {}

  template <detail::Item T>
  static Tensor Scalar(const T& value) {
    return Tensor(Shape(), std::span(&value, 1));
  }

  // Uses the values where they are. They must outlive the tensor, and Tailrace never writes them.
  template <class Range, Element T = detail::ItemOf<Range>>
  static Tensor Borrow(const Shape& shape, Range& values) {
    const std::span<const T> view(values);
    CheckCount(shape, view.size());
    return Tensor(
        Made(TF_NewTensor(kDType<T>, shape.data(), static_cast<int>(shape.size()),
                          const_cast<T*>(view.data()), view.size_bytes(), nullptr, nullptr),
             kDType<T>, shape));
  }

  TF_DataType dtype() const { return TF_TensorType(get()); }
  Shape shape() const {
    Shape dims;
    for (int i = 0; i < TF_NumDims(get()); ++i) dims.push_back(TF_Dim(get(), i));
    return dims;
  }
  size_t size() const { return static_cast<size_t>(TF_TensorElementCount(get())); }

  // The elements, for as long as the tensor or a copy lives. T must be the tensor's own type. A
  // temporary gives none, since it would be gone before they were read: use values().
  template <Element T>
  std::span<T> span() & {
    return Elements<T>(kDType<T>);
  }
  template <Element T>
  std::span<const T> span() const& {
    return Elements<T>(kDType<T>);
  }
  template <Element T>
  void span() && = delete;

  std::span<std::byte> bytes() & { return Bytes(); }
  std::span<const std::byte> bytes() const& { return Bytes(); }
  void bytes() && = delete;

  // A copy of the elements. T is the tensor's own type, or std::string.
  template <class T>
  requires Element<T> || std::same_as<T, std::string> std::vector<T> values()
  const {
    if constexpr (Element<T>) {
      const std::span<const T> elements = span<T>();
      return std::vector<T>(elements.begin(), elements.end());
    } else {
      std::vector<T> strings;
      for (const TF_TString& string : Elements<TF_TString>(TF_STRING)) {
        strings.emplace_back(TF_StringGetDataPointer(&string), TF_StringGetSize(&string));
      }
      return strings;
    }
  }

  // The only element.
  template <class T>
  T value() const {
    if (size() == 1) return values<T>()[0];
    throw Error(TF_INVALID_ARGUMENT,
                "a tensor of shape " + detail::ToString(shape()) + " is not a single value");
  }

  TF_Tensor* get() const { return tensor_.get(); }

 private:
  using Pointer = std::shared_ptr<TF_Tensor>;

  // It may wrap around, but the library then refuses the shape.
  static size_t Count(const Shape& shape) {
    size_t count = 1;
    for (int64_t dim : shape) count *= static_cast<size_t>(dim);
    return count;
  }

  static void CheckCount(const Shape& shape, size_t count) {
    if (count == Count(shape)) return;
    throw Error(TF_INVALID_ARGUMENT,
                std::to_string(count) + " values do not fit the shape " + detail::ToString(shape));
  }

  static TF_Tensor* Made(TF_Tensor* tensor, TF_DataType dtype, const Shape& shape) {
    if (tensor) return tensor;
    throw Error(TF_INVALID_ARGUMENT,
                "cannot make a tensor of " + DTypeName(dtype) + detail::ToString(shape));
  }

  static Pointer Allocate(TF_DataType dtype, const Shape& shape) {
    const size_t count = Count(shape);
    const size_t width = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
    const auto rank = static_cast<int>(shape.size());
    return Pointer(Made(TF_AllocateTensor(dtype, shape.data(), rank, count * width), dtype, shape),
                   [strings = dtype == TF_STRING ? count : 0](TF_Tensor* tensor) {
                     auto* first = static_cast<TF_TString*>(TF_TensorData(tensor));
                     for (size_t i = 0; i < strings; ++i) TF_StringDealloc(first + i);
                     TF_DeleteTensor(tensor);
                   });
  }

  template <class Range, class T = detail::ItemOf<Range>>
  static Pointer Copy(const Shape& shape, const Range& values) {
    CheckCount(shape, std::size(values));
    Pointer tensor = Allocate(Element<T> ? kDType<T> : TF_STRING, shape);
    void* data = TF_TensorData(tensor.get());
    if constexpr (Element<T>) {
      std::copy(std::begin(values), std::end(values), static_cast<T*>(data));
    } else {
      auto* string = static_cast<TF_TString*>(data);
      for (std::string_view text : values) TF_StringCopy(string++, text.data(), text.size());
    }
    return tensor;
  }

  template <class T>
  std::span<T> Elements(TF_DataType wanted) const {
    if (dtype() == wanted) return {static_cast<T*>(TF_TensorData(get())), size()};
    throw Error(TF_INVALID_ARGUMENT,
                "the tensor holds " + DTypeName(dtype()) + ", not " + DTypeName(wanted));
  }

  std::span<std::byte> Bytes() const {
    const size_t width = TF_DataTypeSize(dtype());
    if (width > 0) return {static_cast<std::byte*>(TF_TensorData(get())), size() * width};
    throw Error(TF_INVALID_ARGUMENT, "a tensor of " + DTypeName(dtype()) + " is not plain bytes");
  }

  Pointer tensor_;
};

using NamedTensors = std::map<std::string, Tensor, std::less<>>;

struct TensorSpec {
  std::string key;
  TF_DataType dtype;
  // Unset if the rank is unknown. An unknown dimension is -1.
  std::optional<Shape> shape;
  // Whether a run may leave this input out.
  bool is_optional;
};

struct Signature {
  std::string key;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

// The TR_ModelOptions setters describe these.
struct ModelOptions {
  std::optional<std::vector<std::string>> tags = {};
  int threads = 0;
  int64_t timeout_ms = 0;
};

// Copies share one loaded model, which many threads may run at once. An empty signature key means
// the only signature, or else "serving_default".
class Model {
 public:
  // Takes a SavedModel, a folder of numbered versions, or a frozen graph.
  explicit Model(const std::string& path, const ModelOptions& options = {}) {
    const detail::Owned<TR_ModelOptions, TR_DeleteModelOptions> settings(TR_NewModelOptions());
    if (options.tags) {
      std::vector<const char*> tags;
      for (const std::string& tag : *options.tags) tags.push_back(tag.c_str());
      detail::Call(TR_ModelOptionsSetTags, settings.get(), tags.data(),
                   static_cast<int>(tags.size()));
    }
    detail::Call(TR_ModelOptionsSetThreads, settings.get(), options.threads);
    detail::Call(TR_ModelOptionsSetTimeout, settings.get(), options.timeout_ms);
    model_.reset(detail::Call(TR_LoadModel, path.c_str(), settings.get()), TR_DeleteModel);
  }

  std::vector<Signature> signatures() const {
    std::vector<Signature> all;
    for (int i = 0; i < TR_ModelNumSignatures(get()); ++i) {
      all.push_back(Describe(TR_ModelSignature(get(), i)));
    }
    return all;
  }
  Signature signature(const std::string& key = "") const { return Describe(Find(key)); }

  // Gives every output.
  NamedTensors Run(const NamedTensors& inputs, const std::string& signature_key = "") const {
    std::vector<const char*> input_keys, output_keys;
    std::vector<TF_Tensor*> input_values;
    for (const auto& [key, tensor] : inputs) {
      input_keys.push_back(key.c_str());
      input_values.push_back(tensor.get());
    }
    const TR_Signature* signature = Find(signature_key);
    for (int i = 0; i < TR_SignatureNumOutputs(signature); ++i) {
      output_keys.push_back(TR_TensorSpecKey(TR_SignatureOutput(signature, i)));
    }
    std::vector<TF_Tensor*> output_values(output_keys.size());
    detail::Call(TR_ModelRun, get(), signature_key.c_str(), input_keys.data(), input_values.data(),
                 static_cast<int>(inputs.size()), output_keys.data(), output_values.data(),
                 static_cast<int>(output_values.size()));
    NamedTensors outputs;
    for (size_t i = 0; i < output_keys.size(); ++i) {
      outputs.emplace(output_keys[i], Tensor(output_values[i]));
    }
    return outputs;
  }

  // For a signature with one input and one output.
  Tensor operator()(const Tensor& input, const std::string& signature_key = "") const {
    const TR_Signature* signature = Find(signature_key);
    const int inputs = TR_SignatureNumInputs(signature);
    const int outputs = TR_SignatureNumOutputs(signature);
    if (inputs != 1 || outputs != 1) {
      throw Error(TF_INVALID_ARGUMENT, "the signature has " + std::to_string(inputs) +
                                           " inputs and " + std::to_string(outputs) +
                                           " outputs: use Model::Run, which names them");
    }
    const char* input_key = TR_TensorSpecKey(TR_SignatureInput(signature, 0));
    const char* output_key = TR_TensorSpecKey(TR_SignatureOutput(signature, 0));
    TF_Tensor* const value = input.get();
    TF_Tensor* result = nullptr;
    detail::Call(TR_ModelRun, get(), signature_key.c_str(), &input_key, &value, 1, &output_key,
                 &result, 1);
    return Tensor(result);
  }

  TR_Model* get() const { return model_.get(); }

 private:
  const TR_Signature* Find(const std::string& key) const {
    return detail::Call(TR_ModelFindSignature, get(), key.c_str());
  }

  static TensorSpec Describe(const TR_TensorSpec* spec) {
    TensorSpec result{TR_TensorSpecKey(spec), TR_TensorSpecType(spec), std::nullopt,
                      TR_TensorSpecIsOptional(spec)};
    if (const int rank = TR_TensorSpecNumDims(spec); rank >= 0) {
      result.shape.emplace(TR_TensorSpecDims(spec), TR_TensorSpecDims(spec) + rank);
    }
    return result;
  }

  static Signature Describe(const TR_Signature* signature) {
    Signature result{TR_SignatureKey(signature), {}, {}};
    for (int i = 0; i < TR_SignatureNumInputs(signature); ++i) {
      result.inputs.push_back(Describe(TR_SignatureInput(signature, i)));
    }
    for (int i = 0; i < TR_SignatureNumOutputs(signature); ++i) {
      result.outputs.push_back(Describe(TR_SignatureOutput(signature, i)));
    }
    return result;
  }

  std::shared_ptr<TR_Model> model_;
};

// One call of an op, with the names that tf.raw_ops gives to it and to its attributes.
//
//   Tensor product = Op("MatMul", a, b).Attr("transpose_b", true).Run();
class Op {
 public:
  // Each input is a Tensor, or a std::vector<Tensor> where the op takes a list.
  template <class... Inputs>
  explicit Op(const char* name, const Inputs&... inputs)
      : op_(detail::Call(TFE_NewOp, Context(), name)) {
    (Add(inputs), ...);
  }

  // Takes a number, a bool, a string, a dtype or a tensor.
  template <class T>
  Op& Attr(const char* name, const T& value) {
    if constexpr (std::is_same_v<T, Tensor>) {
      detail::Call(TFE_OpSetAttrTensor, get(), name, value.get());
    } else if constexpr (std::is_same_v<T, TF_DataType>) {
      TFE_OpSetAttrType(get(), name, value);
    } else if constexpr (std::is_same_v<T, bool>) {
      TFE_OpSetAttrBool(get(), name, value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      if (std::is_floating_point_v<T> || TypeOf(name) == TF_ATTR_FLOAT) {
        TFE_OpSetAttrFloat(get(), name, static_cast<float>(value));
      } else {
        TFE_OpSetAttrInt(get(), name, static_cast<int64_t>(value));
      }
    } else {
      const std::string_view text = value;
      TFE_OpSetAttrString(get(), name, text.data(), text.size());
    }
    return *this;
  }

  // Takes a shape, or a list of numbers, strings or dtypes.
  template <class T = int64_t>
  Op& Attr(const char* name, std::initializer_list<T> values) {
    return Attr(name, std::vector<T>(values));
  }
  template <class T>
  Op& Attr(const char* name, const std::vector<T>& values) {
    const auto count = static_cast<int>(values.size());
    if constexpr (std::is_same_v<T, TF_DataType>) {
      TFE_OpSetAttrTypeList(get(), name, values.data(), count);
    } else if constexpr (detail::Text<T>) {
      std::vector<const void*> starts;
      std::vector<size_t> lengths;
      for (std::string_view text : values) {
        starts.push_back(text.data());
        lengths.push_back(text.size());
      }
      TFE_OpSetAttrStringList(get(), name, starts.data(), lengths.data(), count);
    } else if (std::is_floating_point_v<T> || TypeOf(name) == TF_ATTR_FLOAT) {
      const std::vector<float> floats(values.begin(), values.end());
      TFE_OpSetAttrFloatList(get(), name, floats.data(), count);
    } else if (const Shape ints(values.begin(), values.end()); TypeOf(name) == TF_ATTR_SHAPE) {
      detail::Call(TFE_OpSetAttrShape, get(), name, ints.data(), count);
    } else {
      TFE_OpSetAttrIntList(get(), name, ints.data(), count);
    }
    return *this;
  }

  // For an op with one output.
  Tensor Run() {
    const int count = detail::Call(TR_OpNumOutputs, get());
    if (count == 1) return Execute(1)[0];
    throw Error(TF_INVALID_ARGUMENT, std::string(detail::Call(TFE_OpGetName, get())) + " has " +
                                         std::to_string(count) + " outputs: use Op::RunAll");
  }
  std::vector<Tensor> RunAll() { return Execute(detail::Call(TR_OpNumOutputs, get())); }

  TFE_Op* get() const { return op_.get(); }

 private:
  using Handle = detail::Owned<TFE_TensorHandle, TFE_DeleteTensorHandle>;

  // Never deleted, so that ops work while the program exits.
  static TFE_Context* Context() {
    static TFE_Context* const context = detail::Call(TFE_NewContext, nullptr);
    return context;
  }

  TF_AttrType TypeOf(const char* name) const {
    unsigned char is_list = 0;
    return detail::Call(TFE_OpGetAttrType, get(), name, &is_list);
  }

  void Add(const Tensor& input) {
    const Handle handle(detail::Call(TFE_NewTensorHandle, input.get()));
    detail::Call(TFE_OpAddInput, get(), handle.get());
  }

  void Add(const std::vector<Tensor>& inputs) {
    std::vector<Handle> owners;
    std::vector<TFE_TensorHandle*> handles;
    for (const Tensor& input : inputs) {
      handles.push_back(owners.emplace_back(detail::Call(TFE_NewTensorHandle, input.get())).get());
    }
    detail::Call(TFE_OpAddInputList, get(), handles.data(), static_cast<int>(handles.size()));
  }

  std::vector<Tensor> Execute(int count) {
    std::vector<TFE_TensorHandle*> handles(static_cast<size_t>(count));
    detail::Call(TFE_Execute, get(), handles.data(), &count);
    const std::vector<Handle> owners(handles.begin(), handles.end());
    std::vector<Tensor> results;
    for (const Handle& handle : owners) {
      results.emplace_back(detail::Call(TFE_TensorHandleResolve, handle.get()));
    }
    return results;
  }

  detail::Owned<TFE_Op, TFE_DeleteOp> op_;
};

// Element by element, with broadcasting. Both sides must have one dtype.
inline Tensor operator+(const Tensor& x, const Tensor& y) { return Op("AddV2", x, y).Run(); }
inline Tensor operator-(const Tensor& x, const Tensor& y) { return Op("Sub", x, y).Run(); }
inline Tensor operator*(const Tensor& x, const Tensor& y) { return Op("Mul", x, y).Run(); }
inline Tensor operator/(const Tensor& x, const Tensor& y) { return Op("Div", x, y).Run(); }
inline Tensor operator-(const Tensor& x) { return Op("Neg", x).Run(); }

}  // namespace v1
}  // namespace tailrace

#endif
