// Whole graphs: finding operations, shapes, and export.
#include "capi/graph.h"

#include "capi/buffer.h"
#include "capi/ownership.h"
#include "capi/tensor.h"
#include "graph/export.h"
#include "graph/op_def_proto.h"
#include "kernels/registry.h"
#include "wire/reader.h"

namespace tailrace::capi {

std::span<const Endpoint> Endpoints(const TF_Output* outputs, int count, const char* what) {
  const auto endpoints = Array(reinterpret_cast<const Endpoint*>(outputs), count, what);
  for (int i = 0; i < count; ++i) {
    TR_REQUIRE(endpoints[i].node, "the operation of {}[{}] is null", what, i);
  }
  return endpoints;
}

std::span<Node* const> Nodes(const TF_Operation* const* opers, int count, const char* what) {
  const auto nodes =
      Array(reinterpret_cast<Node* const*>(const_cast<TF_Operation* const*>(opers)), count, what);
  for (int i = 0; i < count; ++i) TR_REQUIRE(nodes[i], "{}[{}] is null", what, i);
  return nodes;
}

}  // namespace tailrace::capi

using namespace tailrace;
using namespace tailrace::capi;

TF_Graph* TF_NewGraph() {
  return Guard(nullptr, [] { return HandOut(kGraphKind, new TF_Graph, "TF_NewGraph"); });
}

void TF_DeleteGraph(TF_Graph* graph) { TakeBack(kGraphKind, graph, __func__); }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  if (!graph || !name) return nullptr;
  const Lock lock(graph->graph->mutex());
  return Wrap(graph->graph->Find(name));
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  if (!graph || !position) return nullptr;
  const Lock lock(graph->graph->mutex());
  if (*position >= static_cast<size_t>(graph->graph->size())) return nullptr;
  return Wrap(graph->graph->node(static_cast<int>((*position)++)));
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Guard(status, [&] {
    const Lock lock(Unwrap(graph).mutex());
    FillBuffer(graph_def, EncodeGraphDef(*graph->graph));
  });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status) {
  Guard(status, [&] {
    const Lock lock(Unwrap(graph).mutex());
    FillBuffer(version_def, EncodeVersionDef(graph->graph->versions()));
  });
}

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_name, TF_Buffer* op_def, TF_Status* status) {
  Guard(status, [&] {
    if (const auto function = Unwrap(graph).library()->Find(Text(op_name, "the op's name"))) {
      FillBuffer(op_def, wire::FindBytes(function->proto().view(), 1));
    } else {
      FillBuffer(op_def, EncodeOpDef(GetOp(op_name)));
    }
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  return Guard(status, -1, [&] {
    const Lock lock(Unwrap(graph).mutex());
    return graph->shapes.ShapeOf(ToEndpoint(output)).rank();
  });
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guard(status, [&] {
    const Lock lock(Unwrap(graph).mutex());
    const Shape shape = graph->shapes.ShapeOf(ToEndpoint(output));
    TR_REQUIRE(num_dims == shape.rank(), "{} has the shape {}, whose rank is not {}",
               ToEndpoint(output), shape, num_dims);
    Array(dims, std::ssize(shape.dims()), "the array of dimensions");
    std::copy(shape.dims().begin(), shape.dims().end(), dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guard(status, [&] {
    const Lock lock(Unwrap(graph).mutex());
    graph->shapes.Refine(ToEndpoint(output), ShapeFrom(dims, num_dims));
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  return Guard(status, [&] {
    Deref(result, "the place for the result") = nullptr;
    const Lock lock(Unwrap(graph).mutex());
    std::optional<Tensor> value = graph->shapes.Evaluate(ToEndpoint(output));
    if (value) *result = Export(std::move(*value), "TF_TryEvaluateConstant");
    return value.has_value();
  });
}
