// Tensors that a caller holds, and may write to between calls.
#pragma once

#include "base/memory.h"
#include "tensor/tensor.h"
#include "tensorflow/c/tf_tensor.h"

struct TF_Tensor : tailrace::Pooled {
  enum class Origin { kLibrary, kAdopted, kBorrowed };

  // Its buffer is foreign, so kernels never overwrite it and variables copy it.
  tailrace::Tensor tensor;
  // A caller may have asked for more than the elements need.
  size_t byte_size;
  Origin origin = Origin::kLibrary;
};

namespace tailrace::capi {

// A caller's dimensions. A negative count is an unknown rank, and -1 an unknown dimension.
Shape ShapeFrom(const int64_t* dims, int num_dims);

// Gives a value to the caller, copying it unless it is exclusive. `call` is for leak reports.
TF_Tensor* Export(Tensor value, const char* call = "the C API");
// Exports each result, or none. The outputs start null.
void ExportAll(std::span<Tensor> results, std::span<TF_Tensor*> outputs, const char* call);
// As Export, but elements that a caller could write to already are shared.
TF_Tensor* ExportSharing(const Tensor& value, const char* call = "the C API");

// The value, in a form that stays valid after the caller deletes the tensor.
Tensor Retain(const TF_Tensor& tensor);

}  // namespace tailrace::capi
