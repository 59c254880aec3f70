// The ops and kernels that the library has, and the things that it lacks.
#include "capi/buffer.h"
#include "capi/guard.h"
#include "graph/op_def_proto.h"
#include "kernels/registry.h"
#include "tensorflow/c/c_api_experimental.h"
#include "wire/writer.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

// An OpList or a KernelList. The planner's own ops are left out.
TF_Buffer* NewList(const std::vector<const OpSchema*>& ops, std::string (*encode)(const OpSchema&),
                   const char* call) {
  std::string list;
  wire::Writer writer(list);
  for (const OpSchema* op : ops) {
    if (op && !op->name.starts_with('_')) writer.add_bytes(1, encode(*op));
  }
  return NewBuffer(list, call);
}

// One kernel serves all of an op's dtypes.
std::string EncodeKernelDef(const OpSchema& op) {
  std::string proto;
  wire::Writer writer(proto);
  writer.add_string(1, op.name);
  writer.add_string(2, "CPU");
  return proto;
}

std::nullptr_t Unsupported(TF_Status* status, std::string_view what) {
  Guard(status, [&] { Fail(Code::kUnimplemented, "Tailrace does not support {}", what); });
  return nullptr;
}

}  // namespace

TF_Buffer* TF_GetAllOpList() {
  return Guard(nullptr, [] { return NewList(AllOps(), EncodeOpDef, "TF_GetAllOpList"); });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return Guard(status,
               [] { return NewList(AllOps(), EncodeKernelDef, "TF_GetAllRegisteredKernels"); });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* name, TF_Status* status) {
  return Guard(status, [&] {
    return NewList({FindOp(Text(name, "the op's name"))}, EncodeKernelDef,
                   "TF_GetRegisteredKernelsForOp");
  });
}

TF_Library* TF_LoadPluggableDeviceLibrary(const char*, TF_Status* status) {
  return Unsupported(status, "pluggable devices: it runs on the CPU");
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library*) {}

void TF_AddGradients(TF_Graph*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status* status,
                     TF_Output*) {
  Unsupported(status, "gradients: build them with TensorFlow, and import the graph");
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char*, TF_Output* y, int num_y, TF_Output* x,
                               int num_x, TF_Output* dx, TF_Status* status, TF_Output* dy) {
  TF_AddGradients(graph, y, num_y, x, num_x, dx, status, dy);
}

TF_Server* TF_NewServer(const void*, size_t, TF_Status* status) {
  return Unsupported(status, "servers");
}

void TF_ServerStart(TF_Server*, TF_Status* status) { Unsupported(status, "servers"); }

void TF_ServerStop(TF_Server*, TF_Status* status) { Unsupported(status, "servers"); }

void TF_ServerJoin(TF_Server*, TF_Status* status) { Unsupported(status, "servers"); }

void TF_DeleteServer(TF_Server*) {}
