// Reading checkpoints.
#include "base/arithmetic.h"
#include "capi/guard.h"
#include "capi/ownership.h"
#include "capi/tensor.h"
#include "checkpoint/bundle_reader.h"
#include "tensorflow/c/c_api_experimental.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TF_CheckpointReader {
  explicit TF_CheckpointReader(std::string prefix) : bundle(std::move(prefix)) {
    for (std::string_view name : bundle.Names()) names.emplace_back(name);
  }

  const BundleReader bundle;
  // Copies, as callers need a zero after each.
  std::vector<std::string> names;
};

namespace {

BundleEntry EntryOf(const TF_CheckpointReader* reader, const char* name) {
  return Deref(reader, "the reader").bundle.Entry(Text(name, "the tensor's name"));
}

}  // namespace

TF_CheckpointReader* TF_NewCheckpointReader(const char* prefix, TF_Status* status) {
  return Guard(status, [&] {
    auto* reader = new TF_CheckpointReader(std::string(Text(prefix, "the prefix")));
    return HandOut({"TF_CheckpointReader"}, reader, "TF_NewCheckpointReader");
  });
}

void TF_DeleteCheckpointReader(TF_CheckpointReader* reader) {
  TakeBack({"TF_CheckpointReader"}, reader, __func__);
}

int TF_CheckpointReaderSize(TF_CheckpointReader* reader) {
  return reader ? static_cast<int>(reader->names.size()) : 0;
}

const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index) {
  return InRange(index, TF_CheckpointReaderSize(reader)) ? reader->names[index].c_str() : nullptr;
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name) {
  return reader && name && reader->bundle.Contains(name);
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name) {
  return Guard(nullptr, [&] { return static_cast<TF_DataType>(EntryOf(reader, name).dtype); });
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name) {
  return Guard(nullptr, -1, [&] { return EntryOf(reader, name).shape.rank(); });
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name,
                                         int64_t* dims, int num_dims, TF_Status* status) {
  Guard(status, [&] {
    const Shape shape = EntryOf(reader, name).shape;
    TR_REQUIRE(Array(dims, num_dims, "the array of dimensions").size() == shape.dims().size(),
               "{} has the shape {}, whose rank is not {}", Quote(name), shape, num_dims);
    std::copy(shape.dims().begin(), shape.dims().end(), dims);
  });
}

TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name,
                                        TF_Status* status) {
  return Guard(status, [&] {
    return Export(Deref(reader, "the reader").bundle.Read(Text(name, "the tensor's name")),
                  "TF_CheckpointReaderGetTensor");
  });
}
