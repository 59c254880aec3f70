// Importing a GraphDef.
#include "capi/buffer.h"
#include "capi/graph.h"
#include "capi/ownership.h"
#include "graph/import.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TF_ImportGraphDefOptions {
  ImportOptions options;
  DeferredError mistake;
};

struct TF_ImportGraphDefResults {
  ImportResults results;
  std::vector<const char*> missing_names;
  std::vector<int> missing_indexes;
};

namespace {

void Change(TF_ImportGraphDefOptions* options, FunctionRef<void(ImportOptions&)> change) {
  if (options) options->mistake.Guard([&] { change(options->options); });
}

ImportResults Import(TF_Graph* graph, const TF_Buffer* graph_def,
                     const TF_ImportGraphDefOptions* options) {
  if (options) options->mistake.Raise();
  const SharedBytes proto{std::string(BufferBytes(graph_def, "the GraphDef"))};
  const Lock lock(Unwrap(graph).mutex());
  return ImportGraphDef(*graph->graph, proto, options ? options->options : ImportOptions());
}

template <class Item, class Stored>
void Lend(std::vector<Stored>* items, int* count, Item** array) {
  if (count) *count = items ? static_cast<int>(items->size()) : 0;
  if (array) *array = items ? reinterpret_cast<Item*>(items->data()) : nullptr;
}

}  // namespace

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return HandOut({"TF_ImportGraphDefOptions"}, new (std::nothrow) TF_ImportGraphDefOptions,
                 __func__);
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) {
  TakeBack({"TF_ImportGraphDefOptions"}, options, __func__);
}

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  Change(options, [&](ImportOptions& o) { o.prefix = Text(prefix, "the prefix"); });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  Change(options, [&](ImportOptions& o) { o.default_device = Text(device, "the default device"); });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char enable) {
  if (options) options->options.uniquify_names = enable;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char enable) {
  if (options) options->options.uniquify_prefix = enable;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement) {
  Change(options, [&](ImportOptions& o) {
    o.input_map[StoredOutput(Text(name, "a mapped input's name"), index)] = ToEndpoint(replacement);
  });
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* name, TF_Operation* replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, Use::kControl, {replacement, 0});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* oper) {
  Change(options, [&](ImportOptions& o) { o.control_inputs.push_back(ToNode(oper)); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index) {
  Change(options, [&](ImportOptions& o) {
    o.return_outputs.emplace_back(Text(name, "the name of an output to return"), index);
  });
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name) {
  Change(options, [&](ImportOptions& o) {
    o.return_nodes.emplace_back(Text(name, "the name of an operation to return"));
  });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return options ? static_cast<int>(options->options.return_outputs.size()) : 0;
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return options ? static_cast<int>(options->options.return_nodes.size()) : 0;
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) {
  Lend(results ? &results->results.outputs : nullptr, count, outputs);
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** opers) {
  Lend(results ? &results->results.nodes : nullptr, count, opers);
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* count, const char*** names,
                                                        int** indexes) {
  Lend(results ? &results->missing_names : nullptr, count, names);
  Lend(results ? &results->missing_indexes : nullptr, count, indexes);
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) {
  TakeBack({"TF_ImportGraphDefResults"}, results, __func__);
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  Guard(status, [&] { Import(graph, graph_def, options); });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return Guard(status, [&] {
    auto made = std::make_unique<TF_ImportGraphDefResults>();
    made->results = Import(graph, graph_def, options);
    for (const auto& [name, index] : made->results.missing_inputs) {
      made->missing_names.push_back(name.c_str());
      made->missing_indexes.push_back(index);
    }
    return HandOut({"TF_ImportGraphDefResults"}, made.release(),
                   "TF_GraphImportGraphDefWithResults");
  });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int count, TF_Status* status) {
  Guard(status, [&] {
    const int wanted = TF_ImportGraphDefOptionsNumReturnOutputs(options);
    TR_REQUIRE(Array(outputs, count, "outputs").size() == wanted,
               "the options ask for {} outputs, but there is room for {}", wanted, count);
    for (Endpoint output : Import(graph, graph_def, options).outputs) *outputs++ = Wrap(output);
  });
}
