// Functions: making them, and adding them to graphs and eager contexts.
#include "capi/attr_args.h"
#include "capi/buffer.h"
#include "capi/eager.h"
#include "capi/graph.h"
#include "capi/ownership.h"
#include "graph/make_function.h"
#include "wire/reader.h"
#include "wire/writer.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

constexpr uint32_t kFunctionAttrField = 5;

const std::shared_ptr<const Function>& Definition(const TF_Function* function) {
  return Deref(function, "the function").function;
}

std::shared_ptr<const Function> DecodeFunction(const void* proto, size_t length) {
  auto function =
      std::make_shared<Function>(SharedBytes(std::string(Bytes(proto, length, "the FunctionDef"))));
  function->signature();
  return function;
}

template <class Item>
std::vector<std::remove_const_t<Item>> ToVector(std::span<Item> items) {
  return {items.begin(), items.end()};
}

std::vector<std::string> OptionalNames(const char* const* names, int count) {
  std::vector<std::string> copies;
  for (int i = 0; names && i < count; ++i) copies.emplace_back(Text(names[i], "an output's name"));
  return copies;
}

// A FunctionDefLibrary field that holds one GradientDef.
std::string EncodeGradientField(const std::string& function, const std::string& gradient) {
  std::string field;
  wire::Writer writer(field);
  wire::AddMapEntry(writer, 2, function, gradient);
  return field;
}

}  // namespace

TF_Function* TF_GraphToFunction(const TF_Graph* graph, const char* name,
                                unsigned char append_hash_to_name, int num_opers,
                                const TF_Operation* const* opers, int num_inputs,
                                const TF_Output* inputs, int num_outputs, const TF_Output* outputs,
                                const char* const* output_names, const TF_FunctionOptions* options,
                                const char* description, TF_Status* status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, append_hash_to_name, num_opers, opers, num_inputs, inputs, num_outputs, outputs,
      output_names, 0, nullptr, nullptr, options, description, status);
}

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* graph, const char* name, unsigned char append_hash_to_name, int num_opers,
    const TF_Operation* const* opers, int num_inputs, const TF_Output* inputs, int num_outputs,
    const TF_Output* outputs, const char* const* output_names, int num_control_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions*, const char* description, TF_Status* status) {
  return Guard(status, [&] {
    const auto controls = Nodes(control_outputs, num_control_outputs, "control_outputs");
    FunctionOutline outline{
        .name = std::string(Text(name, "the function's name")),
        .append_hash = append_hash_to_name != 0,
        .description = description ? description : "",
        .inputs = ToVector(Endpoints(inputs, num_inputs, "inputs")),
        .outputs = ToVector(Endpoints(outputs, num_outputs, "outputs")),
        .control_outputs = {controls.begin(), controls.end()},
        .output_names = OptionalNames(output_names, num_outputs),
        .control_output_names = OptionalNames(control_output_names, num_control_outputs)};
    if (num_opers != -1) {
      const auto body = Nodes(opers, num_opers, "opers");
      outline.body.emplace(body.begin(), body.end());
    }
    const Lock lock(Unwrap(graph).mutex());
    return HandOut(kFunctionKind, new TF_Function(MakeFunction(*graph->graph, outline)),
                   "TF_GraphToFunction");
  });
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) {
  return Guard(status, [&] {
    return HandOut(kFunctionKind, new TF_Function(DecodeFunction(proto, length)),
                   "TF_FunctionImportFunctionDef");
  });
}

void TF_DeleteFunction(TF_Function* function) { TakeBack(kFunctionKind, function, __func__); }

const char* TF_FunctionName(TF_Function* function) {
  return function ? function->name.c_str() : "";
}

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) {
  Guard(status, [&] { FillBuffer(function_def, Definition(function)->proto().view()); });
}

void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                  size_t length, TF_Status* status) {
  Guard(status, [&] {
    const std::string_view key = Text(name, "the attribute's name");
    ProtoArg(proto, length);  // Refuses malformed bytes.
    std::string changed;
    for (wire::Reader r(Definition(function)->proto().view()); r.Next();) {
      if (r.field() != kFunctionAttrField || wire::ReadMapEntry(r.Bytes()).key != key) {
        changed += r.raw();
      }
    }
    wire::Writer writer(changed);
    wire::AddMapEntry(writer, kFunctionAttrField, key, Bytes(proto, length, "the AttrValue"));
    function->function = DecodeFunction(changed.data(), changed.size());
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* attr_value,
                                  TF_Status* status) {
  Guard(status, [&] {
    const std::string_view key = Text(name, "the attribute's name");
    for (wire::Reader r(Definition(function)->proto().view()); r.Next();) {
      if (r.field() != kFunctionAttrField) continue;
      const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
      if (entry.key == key) return FillBuffer(attr_value, entry.value);
    }
    Fail(Code::kInvalidArgument, "the function {} has no attribute named {}", Quote(function->name),
         Quote(key));
  });
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) {
  Guard(status, [&] {
    Graph& target = Unwrap(graph);
    const Lock lock(target.mutex());
    target.library()->Add(Definition(function));
    if (!gradient) return;
    target.library()->Add(gradient->function);
    target.other_library_fields().insert(EncodeGradientField(function->name, gradient->name));
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) {
  return Guard(nullptr, [&] { return static_cast<int>(Unwrap(graph).library()->All().size()); });
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int capacity,
                         TF_Status* status) {
  return Guard(status, [&] {
    const auto all = Unwrap(graph).library()->All();
    const int count = std::min<int>(all.size(), Array(functions, capacity, "functions").size());
    for (int i = 0; i < count; ++i) {
      functions[i] = HandOut(kFunctionKind, new TF_Function(all[i]), "TF_GraphGetFunctions");
    }
    return count;
  });
}

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status) {
  Guard(status, [&] { Unwrap(context).library()->Add(Definition(function)); });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto, size_t length,
                               TF_Status* status) {
  Guard(status, [&] { Unwrap(context).library()->Add(DecodeFunction(proto, length)); });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status) {
  Guard(status, [&] { Unwrap(context).RemoveFunction(Text(name, "the function's name")); });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) {
  return context && name && Unwrap(context).library()->Find(name);
}
