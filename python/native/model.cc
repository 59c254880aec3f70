// The parts of a loaded model that tailrace.saved_model puts together, and the calls into it.

#include "model/model.h"

#include "base/file.h"
#include "model/model_files.h"
#include "model/object_graph.h"
#include "model/restore.h"
#include "python/native/operand.h"
#include "wire/reader.h"

namespace tailrace::python {
namespace {

std::string ToStdString(nb::handle text) { return std::string(ToText(text)); }
nb::bytes ToBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

// (key, tensor name, dtype, shape, whether it is optional, default value or None).
nb::tuple SpecToPython(const TensorSpec& spec) {
  return nb::make_tuple(
      ToPythonText(spec.key), ToPythonText(spec.tensor_name),
      spec.dtype == DType::kInvalid ? nb::none() : ToPython(spec.dtype), ToPython(spec.shape),
      spec.is_optional(),
      spec.default_value.is_allocated() ? ToPython(spec.default_value) : nb::none());
}

struct LoadedModel {
  LoadedModel(nb::bytes path_bytes, nb::object tags) {
    const std::string path = ToStdString(path_bytes);
    LoadOptions options{.caller_restores_objects = true};
    if (!tags.is_none()) {
      options.tags.emplace();
      for (nb::handle tag : tags) options.tags->push_back(ToStdString(tag));
    }
    const ReleasedGil released;
    model = Model::Load(path, options);
    const std::string prefix = CheckpointPrefix(model->path());
    if (model->object_graph().empty()) return;
    if (!PathExists(prefix + ".index")) {
      // Loading has found that the signatures need no checkpoint, but the objects would.
      options.caller_restores_objects = false;
      model = Model::Load(path, options);
      return;
    }
    checkpoint = std::make_unique<BundleReader>(prefix);
    objects = std::make_unique<ObjectGraph>(model->object_graph(), *checkpoint);
  }

  nb::tuple Describe() const {
    nb::list assets;
    for (const std::string& path : model->assets()) assets.append(ToBytes(path));
    return nb::make_tuple(ToBytes(model->path()), ToBytes(model->graph_file()), assets,
                          ToPythonText(model->tensorflow_version()), objects != nullptr);
  }

  nb::dict Signatures() const {
    nb::dict signatures;
    for (const Signature& signature : model->signatures()) {
      nb::list inputs, outputs;
      for (const TensorSpec& spec : signature.inputs) inputs.append(SpecToPython(spec));
      for (const TensorSpec& spec : signature.outputs) outputs.append(SpecToPython(spec));
      signatures[ToPythonText(signature.key)] = nb::make_tuple(inputs, outputs);
    }
    return signatures;
  }

  // None for the name of a node that has no outputs.
  nb::object FindTensor(nb::str name) const {
    const Node* node = model->graph().Find(ToText(name));
    if (node && node->schema && node->output_types.empty()) return nb::none();
    return SpecToPython(SpecOf(model->graph().GetTensor(ToText(name))));
  }

  nb::bytes Collection(nb::str name) const {
    for (wire::Reader r(model->meta_graph().view()); r.Next();) {
      if (r.field() != 4) continue;
      const auto [key, collection] = wire::ReadMapEntry(r.Bytes());
      if (key == ToText(name)) return ToBytes(collection);
    }
    return ToBytes("");
  }

  nb::list GraphVariables() const {
    nb::list variables;
    for (int id = 0; id < model->graph().size(); ++id) {
      const Node& node = *model->graph().node(id);
      const Ref<Variable> variable = VariableOf(node, *model->session());
      const Tensor value = variable ? variable->Peek() : Tensor();
      if (!value.is_allocated()) continue;
      variables.append(nb::make_tuple(Tensor::OfObject(DType::kResource, variable), value.dtype(),
                                      value.shape(), ToPythonText(node.name)));
    }
    return variables;
  }

  Tensor Constant(nb::str name) const {
    return model->graph().GetTensor(ToText(name)).node->attrs.GetTensor("value");
  }

  // The rest need an object graph.

  nb::list ObjectsWithState() const {
    nb::list ids;
    for (int id = 0; objects && id < objects->size(); ++id) {
      const SavedObject& object = objects->object(id);
      if (object.kind == SavedObject::Kind::kVariable ||
          object.kind == SavedObject::Kind::kResource || !object.checkpoint_keys.empty()) {
        ids.append(id);
      }
    }
    return ids;
  }

  nb::tuple Object(int64_t id) const {
    const SavedObject& object = objects->object(id);
    nb::dict children, keys;
    for (const SavedObject::Child& child : object.children) {
      children[ToPythonText(child.name)] = child.id;
    }
    for (const auto& [name, key] : object.checkpoint_keys) keys[ToPythonText(name)] = ToBytes(key);
    return nb::make_tuple(static_cast<int>(object.kind), ToBytes(object.details), children, keys,
                          ToBytes(object.proto));
  }

  nb::tuple Function(nb::str name) const {
    nb::list captures;
    for (int64_t id : objects->Captures(ToText(name))) captures.append(id);
    return nb::make_tuple(ToBytes(objects->FindFunction(ToText(name))), captures);
  }

  Tensor RestoreVariable(int64_t id, nb::str name, DType dtype) const {
    const auto variable = MakeRef<Variable>(ToStdString(name), dtype);
    const ReleasedGil released;
    objects->Restore(id, *variable);
    return Tensor::OfObject(DType::kResource, variable);
  }

  Tensor ReadCheckpoint(nb::bytes key) const { return checkpoint->Read(ToText(key)); }

  Ref<Model> model;
  // Both are null for a model that runs from its top-level graph.
  std::unique_ptr<BundleReader> checkpoint;
  std::unique_ptr<ObjectGraph> objects;
};

// Takes tensors by position or by key, and gives a list or a dict of tensors. It runs a function of
// the model's library, or else a part of its graph.
class FlatFunction {
 public:
  // Each input is (its keys, tensor name, dtype, shape, default value or None).
  FlatFunction(const LoadedModel& loaded, nb::str label, nb::list inputs, size_t max_positional,
               nb::object output_keys)
      : model_(loaded.model),
        label_(ToText(label)),
        max_positional_(std::min(max_positional, inputs.size())),
        output_keys_(std::move(output_keys)) {
    for (nb::handle input : inputs) {
      for (nb::handle key : nb::object(input[0])) positions_[key] = inputs_.size();
      TensorSpec& spec = inputs_.emplace_back(TensorSpec{
          ToStdString(input[0][0]), ToStdString(input[1]), ToDType(input[2]), ToShape(input[3])});
      if (!input[4].is_none()) spec.default_value = ToTensor(input[4]);
    }
  }

  void UseFunction(nb::str name, nb::list captures) {
    for (nb::handle capture : captures) captures_.push_back(ToTensor(capture));
    std::vector<Tensor> bound(inputs_.size());
    bound.insert(bound.end(), captures_.begin(), captures_.end());
    function_ = &model_->session()->FindFunction(ToStdString(name), std::move(bound));
  }

  void UseGraph(nb::list fetches, nb::list targets) {
    const Graph& graph = model_->graph();
    for (TensorSpec& input : inputs_) input.endpoint = graph.GetTensor(input.tensor_name);
    for (nb::handle name : fetches) fetches_.push_back(graph.GetTensor(ToText(name)));
    for (nb::handle name : targets) targets_.push_back(graph.Find(ToText(name)));
  }

  // Whether these are tensors or variables that fit the inputs as they are.
  bool Accepts(nb::tuple values) const {
    if (values.size() != inputs_.size()) return false;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Operand* operand = AsOperand(values[i]);
      if (!operand || !Fits(inputs_[i], ValueOf(*operand)->tensor)) return false;
    }
    return true;
  }

  // `own` lists the positions of the arguments that come from the model, not from the caller.
  nb::object CallWithOwn(nb::tuple values, nb::list own) const {
    std::vector<bool> is_own(values.size());
    for (nb::handle position : own) is_own.at(nb::cast<size_t>(position)) = true;
    return Call(values.ptr(), nullptr, is_own);
  }

  nb::object Call(PyObject* positional, PyObject* keywords,
                  const std::vector<bool>& is_own = {}) const {
    std::vector<Tensor> values(inputs_.size());
    const auto count = static_cast<size_t>(PyTuple_GET_SIZE(positional));
    if (count > max_positional_) {
      Refuse(Format("{} arguments are given by position, but at most {} can be", count,
                    max_positional_));
    }
    for (size_t i = 0; i < count; ++i) Bind(i, PyTuple_GET_ITEM(positional, i), values[i]);
    PyObject *key, *value;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &key, &value);) {
      PyObject* position = PyDict_GetItem(positions_.ptr(), key);
      if (!position) Refuse(Format("there is no input {}", Quote(ToText(key))));
      const size_t i = PyLong_AsSize_t(position);
      Bind(i, value, values[i]);
    }
    std::vector<Tensor> callers_strings;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].dtype() == DType::kString && !(i < is_own.size() && is_own[i]))
        callers_strings.push_back(values[i]);
      if (values[i].dtype() != DType::kInvalid) continue;
      if (!inputs_[i].is_optional()) Refuse(Format("input {} is missing", Quote(inputs_[i].key)));
      values[i] = inputs_[i].default_value;
    }
    return Pack(Run(values, callers_strings));
  }

 private:
  static bool Fits(const TensorSpec& input, const Tensor& value) {
    return value.dtype() == input.dtype && input.shape.IsCompatibleWith(value.shape());
  }

  [[noreturn]] void Refuse(const std::string& reason) const {
    Raise(PyExc_TypeError,
          Format("{}: {}; its inputs are: {}", label_, reason, DescribeSpecs(inputs_)));
  }

  void Bind(size_t i, nb::handle given, Tensor& value) const {
    const TensorSpec& input = inputs_[i];
    if (value.dtype() != DType::kInvalid)
      Refuse(Format("input {} is given twice", Quote(input.key)));
    try {
      value = ToTensorPreferring(given, input.dtype, Copy::kIfNeeded);
    } catch (nb::python_error& error) {
      if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_ValueError)) throw;
      Refuse(Format("input {} cannot be made from this {} ({})", Quote(input.key),
                    Py_TYPE(given.ptr())->tp_name, ToText(nb::str(error.value()))));
    }
    if (!Fits(input, value) && input.dtype != DType::kInvalid) CheckInput(input, value);
  }

  // `values` outlives the run, so that borrowed arrays are let go of under the GIL.
  std::vector<Tensor> Run(const std::vector<Tensor>& values,
                          std::span<const Tensor> callers_values) const {
    const ReleasedGil released;
    std::vector<Tensor> arguments;
    arguments.reserve(values.size() + captures_.size());
    if (function_) {
      arguments.insert(arguments.end(), values.begin(), values.end());
      arguments.insert(arguments.end(), captures_.begin(), captures_.end());
      return model_->session()->Call(*function_, arguments, callers_values);
    }
    SmallVector<Endpoint, 8> feeds;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i].dtype() == DType::kInvalid) continue;
      feeds.push_back(inputs_[i].endpoint);
      arguments.push_back(values[i]);
    }
    std::vector<Tensor> results(fetches_.size());
    model_->session()->Run({feeds, fetches_, targets_}, arguments, results,
                           {.callers_values = callers_values});
    return results;
  }

  nb::object Pack(std::vector<Tensor> results) const {
    if (output_keys_.is_none()) {
      nb::list list;
      for (Tensor& result : results) list.append(ToPython(std::move(result)));
      return list;
    }
    TR_CHECK(nb::len(output_keys_) == results.size(), kDataLoss,
             "{} is saved with {} outputs, but gives {}", label_, nb::len(output_keys_),
             results.size());
    nb::dict dict;
    for (size_t i = 0; i < results.size(); ++i) {
      dict[nb::object(output_keys_[i])] = ToPython(std::move(results[i]));
    }
    return dict;
  }

  Ref<Model> model_;
  std::string label_;
  std::vector<TensorSpec> inputs_;
  nb::dict positions_;
  size_t max_positional_;
  nb::object output_keys_;

  const Callable* function_ = nullptr;
  std::vector<Tensor> captures_;
  std::vector<Endpoint> fetches_;
  std::vector<Node*> targets_;
};

PyObject* CallFlatFunction(PyObject* self, PyObject* positional, PyObject* keywords) {
  return Guard([&] {
    if (!nb::inst_ready(self)) Raise(PyExc_TypeError, "this function was never initialised");
    return nb::inst_ptr<FlatFunction>(self)->Call(positional, keywords);
  });
}

}  // namespace

void BindModel(nb::module_& module) {
  nb::class_<LoadedModel>(module, "Model")
      .def(nb::init<nb::bytes, nb::object>(), nb::arg(), nb::arg().none())
      .def("describe", &LoadedModel::Describe)
      .def("signatures", &LoadedModel::Signatures)
      .def("find_tensor", &LoadedModel::FindTensor)
      .def("collection", &LoadedModel::Collection)
      .def("graph_variables", &LoadedModel::GraphVariables)
      .def("constant", &LoadedModel::Constant)
      .def("objects_with_state", &LoadedModel::ObjectsWithState)
      .def("object", &LoadedModel::Object)
      .def("function", &LoadedModel::Function)
      .def("restore_variable", &LoadedModel::RestoreVariable)
      .def("read_checkpoint", &LoadedModel::ReadCheckpoint);

  static const PyType_Slot kSlots[] = {Slot(Py_tp_call, CallFlatFunction), {}};
  nb::class_<FlatFunction>(module, "FlatFunction", nb::type_slots(kSlots))
      .def(nb::init<const LoadedModel&, nb::str, nb::list, size_t, nb::object>(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("_use_function", &FlatFunction::UseFunction)
      .def("_use_graph", &FlatFunction::UseGraph)
      .def("_call_with_own", &FlatFunction::CallWithOwn)
      .def("_accepts", &FlatFunction::Accepts);

  nb::class_<SharedBytes>(module, "MappedFile").def("read", [](const SharedBytes& file) {
    return ToBytes(file.view());
  });
  module.def("map_file", [](nb::bytes path) { return MapFile(ToStdString(path)); });
  module.def("variable_version",
             [](const Tensor& handle) { return ObjectAs<Variable>(handle).version(); });
}

}  // namespace tailrace::python
