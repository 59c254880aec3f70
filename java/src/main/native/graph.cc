// Graphs, their operations, while loops and the op registry.
#include <algorithm>

#include "support.h"

using namespace tailrace::jni;

namespace {

// Each output is an operation and then an index.
std::vector<TF_Output> Outputs(const jlong* pairs, size_t count) {
  std::vector<TF_Output> outputs(count);
  for (size_t i = 0; i < count; ++i) outputs[i] = OutputOf(pairs[2 * i], pairs[2 * i + 1]);
  return outputs;
}

void Append(Longs& pairs, const TF_Output* outputs, int count) {
  for (int i = 0; i < count; ++i) {
    pairs.push_back(Handle(outputs[i].oper));
    pairs.push_back(outputs[i].index);
  }
}

// OpDescription.java describes the encoding.
void AddInputs(TF_OperationDescription* description, const Longs& inputs) {
  for (size_t i = 0; i < inputs.size();) {
    const auto count = static_cast<int>(inputs[i++]);
    const std::vector<TF_Output> outputs = Outputs(inputs.data() + i, count < 0 ? 1 : count);
    if (count < 0) {
      TF_AddInput(description, outputs[0]);
    } else {
      TF_AddInputList(description, outputs.data(), count);
    }
    i += 2 * outputs.size();
  }
}

}  // namespace

TR_TENSORFLOW_JNI(jbyteArray, version) {
  return Guard(env, [&] { return NewBytes(env, TF_Version()); });
}

TR_TENSORFLOW_JNI(jbyteArray, allOps) {
  return Guard(env, [&] {
    const OwnedBuffer ops(TF_GetAllOpList());
    if (!ops) throw std::bad_alloc();
    return NewBytes(env, *ops);
  });
}

TR_TENSORFLOW_JNI(jbyteArray, loadLibrary, jbyteArray path) {
  return Guard(env, [&] {
    const Status status(env);
    const Owned<TF_Library, TF_DeleteLibraryHandle> library(
        TF_LoadLibrary(ReadBytes(env, path).c_str(), status));
    status.Check();
    return NewBytes(env, TF_GetOpList(library.get()));
  });
}

TR_TENSORFLOW_JNI(jlong, newGraph) { return Handle(TF_NewGraph()); }

TR_TENSORFLOW_JNI(void, deleteGraph, jlong graph) { TF_DeleteGraph(Pointer<TF_Graph>(graph)); }

TR_TENSORFLOW_JNI(jlong, findOperation, jlong graph, jbyteArray name) {
  return Guard(env, [&] {
    return Handle(TF_GraphOperationByName(Pointer<TF_Graph>(graph), ReadBytes(env, name).c_str()));
  });
}

TR_TENSORFLOW_JNI(jlongArray, nextOperation, jlong graph, jlong position) {
  return Guard(env, [&] {
    auto next = static_cast<size_t>(position);
    const jlong operation = Handle(TF_GraphNextOperation(Pointer<TF_Graph>(graph), &next));
    return NewLongs(env, {operation, static_cast<jlong>(next)});
  });
}

TR_TENSORFLOW_JNI(void, importGraphDef, jlong graph, jbyteArray graph_def, jbyteArray prefix) {
  Guard(env, [&] {
    const Status status(env);
    const Owned<TF_ImportGraphDefOptions, TF_DeleteImportGraphDefOptions> options(
        TF_NewImportGraphDefOptions());
    TF_ImportGraphDefOptionsSetPrefix(options.get(), ReadBytes(env, prefix).c_str());
    const std::string proto = ReadBytes(env, graph_def);
    const TF_Buffer buffer = {proto.data(), proto.size()};
    TF_GraphImportGraphDef(Pointer<TF_Graph>(graph), &buffer, options.get(), status);
    status.Check();
  });
}

TR_TENSORFLOW_JNI(jbyteArray, toGraphDef, jlong graph) {
  return Guard(env, [&] {
    const Status status(env);
    const OwnedBuffer buffer(TF_NewBuffer());
    TF_GraphToGraphDef(Pointer<TF_Graph>(graph), buffer.get(), status);
    status.Check();
    return NewBytes(env, *buffer);
  });
}

TR_TENSORFLOW_JNI(jlong, addOperation, jlong graph, jbyteArray type, jbyteArray name,
                  jlongArray inputs, jlongArray controls, jobjectArray attrs, jbyteArray device) {
  return Guard(env, [&] {
    const Status status(env);
    const std::vector<std::string> pairs = ReadByteArrays(env, attrs);
    TF_OperationDescription* description = TF_NewOperation(
        Pointer<TF_Graph>(graph), ReadBytes(env, type).c_str(), ReadBytes(env, name).c_str());
    AddInputs(description, ReadLongs(env, inputs));
    for (jlong control : ReadLongs(env, controls)) {
      TF_AddControlInput(description, Pointer<TF_Operation>(control));
    }
    if (device) TF_SetDevice(description, ReadBytes(env, device).c_str());
    for (size_t i = 0; i < pairs.size(); i += 2) {
      const std::string& value = pairs[i + 1];
      TF_SetAttrValueProto(description, pairs[i].c_str(), value.data(), value.size(), status);
      if (TF_GetCode(status) != TF_OK) {
        // Only finishing deletes a description, and a null input makes sure that it fails.
        TF_AddControlInput(description, nullptr);
        TF_FinishOperation(description, nullptr);
        status.Check();
      }
    }
    return Handle(status.Check(TF_FinishOperation(description, status)));
  });
}

TR_TENSORFLOW_JNI(jbyteArray, operationName, jlong operation) {
  return Guard(env,
               [&] { return NewBytes(env, TF_OperationName(Pointer<TF_Operation>(operation))); });
}

TR_TENSORFLOW_JNI(jbyteArray, operationType, jlong operation) {
  return Guard(env,
               [&] { return NewBytes(env, TF_OperationOpType(Pointer<TF_Operation>(operation))); });
}

TR_TENSORFLOW_JNI(jint, numOutputs, jlong operation) {
  return TF_OperationNumOutputs(Pointer<TF_Operation>(operation));
}

TR_TENSORFLOW_JNI(jint, graphListLength, jlong operation, jbyteArray name, jboolean is_input) {
  return Guard(env, [&] {
    const Status status(env);
    const auto length = is_input ? TF_OperationInputListLength : TF_OperationOutputListLength;
    return status.Check(
        length(Pointer<TF_Operation>(operation), ReadBytes(env, name).c_str(), status));
  });
}

TR_TENSORFLOW_JNI(jint, outputType, jlong operation, jint index) {
  return TF_OperationOutputType(OutputOf(operation, index));
}

TR_TENSORFLOW_JNI(jlongArray, outputShape, jlong handle, jlong operation, jint index) {
  return Guard(env, [&]() -> jlongArray {
    const Status status(env);
    auto* graph = Pointer<TF_Graph>(handle);
    const TF_Output output = OutputOf(operation, index);
    const int rank = status.Check(TF_GraphGetTensorNumDims(graph, output, status));
    if (rank < 0) return nullptr;
    Longs dims;
    dims.resize(rank);
    TF_GraphGetTensorShape(graph, output, dims.data(), rank, status);
    status.Check();
    return NewLongs(env, dims);
  });
}

TR_TENSORFLOW_JNI(jlong, newWhile, jlong graph, jlongArray inputs) {
  return Guard(env, [&] {
    const Status status(env);
    const Longs pairs = ReadLongs(env, inputs);
    std::vector<TF_Output> values = Outputs(pairs.data(), pairs.size() / 2);
    const TF_WhileParams loop =
        TF_NewWhile(Pointer<TF_Graph>(graph), values.data(), int(values.size()), status);
    status.Check();
    return Handle(new TF_WhileParams(loop));
  });
}

// The subgraph's inputs, and then the subgraph.
TR_TENSORFLOW_JNI(jlongArray, whileSubgraph, jlong handle, jboolean is_body) {
  return Guard(env, [&] {
    const TF_WhileParams& loop = *Pointer<TF_WhileParams>(handle);
    Longs reply;
    Append(reply, is_body ? loop.body_inputs : loop.cond_inputs, loop.ninputs);
    reply.push_back(Handle(is_body ? loop.body_graph : loop.cond_graph));
    return NewLongs(env, reply);
  });
}

TR_TENSORFLOW_JNI(jlongArray, finishWhile, jlong handle, jlongArray condition, jlongArray body,
                  jbyteArray name) {
  return Guard(env, [&] {
    const Status status(env);
    const std::unique_ptr<TF_WhileParams> loop(Pointer<TF_WhileParams>(handle));
    const std::string loop_name = ReadBytes(env, name);
    const int count = loop->ninputs;
    std::vector<TF_Output> outputs = Outputs(ReadLongs(env, body).data(), count);
    std::copy(outputs.begin(), outputs.end(), loop->body_outputs);
    loop->cond_output = Outputs(ReadLongs(env, condition).data(), 1)[0];
    loop->name = loop_name.c_str();
    TF_FinishWhile(loop.get(), status, outputs.data());
    status.Check();
    Longs reply;
    Append(reply, outputs.data(), count);
    return NewLongs(env, reply);
  });
}

TR_TENSORFLOW_JNI(void, abortWhile, jlong handle) {
  const std::unique_ptr<TF_WhileParams> loop(Pointer<TF_WhileParams>(handle));
  TF_AbortWhile(loop.get());
}
