// Eager contexts and tensor handles.
#include "base/arithmetic.h"
#include "capi/config.h"
#include "capi/device.h"
#include "capi/eager.h"
#include "capi/tensor.h"
#include "eager/kernel_cache.h"

using namespace tailrace;
using namespace tailrace::capi;

struct TFE_ContextOptions {
  int threads = 0;
};

TFE_ContextOptions* TFE_NewContextOptions() {
  return HandOut({"TFE_ContextOptions"}, new (std::nothrow) TFE_ContextOptions, __func__);
}

void TFE_DeleteContextOptions(TFE_ContextOptions* options) {
  TakeBack({"TFE_ContextOptions"}, options, __func__);
}

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t length,
                                 TF_Status* status) {
  Guard(status, [&] {
    Deref(options, "the options object").threads =
        DecodeConfig(Bytes(proto, length, "the ConfigProto")).threads;
  });
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char) {}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions*,
                                                TFE_ContextDevicePlacementPolicy) {}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return Guard(status, [&] {
    return Wrap(
        HandOut(kContextKind, new EagerContext(options ? options->threads : 0), "TFE_NewContext"));
  });
}

void TFE_DeleteContext(TFE_Context* context) {
  if (context) TakeBack(kContextKind, &Unwrap(context), __func__);
}

TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status) {
  return Guard(status, [&] { return Unwrap(context), NewDeviceList("TFE_ContextListDevices"); });
}

void TFE_ContextClearCaches(TFE_Context*) { KernelCache::Clear(); }

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return Guard(status, [&] {
    return ExportHandle(new TensorHandle(Retain(Deref(tensor, "the tensor"))),
                        "TFE_NewTensorHandle");
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) {
  if (handle) TakeBack(kTensorHandleKind, &Unwrap(handle), __func__);
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, [&] {
    Unwrap(handle).Retain();
    return ExportHandle(&Unwrap(handle), "TFE_TensorHandleCopySharingTensor");
  });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* context,
                                               const char* device, TF_Status* status) {
  return Guard(status, [&] {
    Unwrap(context);
    TR_REQUIRE(NamesTheCpu(Text(device, "the device name")),
               "there is no device {}: the only one is {}", Quote(device), kCpuDevice);
    return ExportHandle(new TensorHandle(Unwrap(handle).tensor), "TFE_TensorHandleCopyToDevice");
  });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status,
               [&] { return ExportSharing(Unwrap(handle).tensor, "TFE_TensorHandleResolve"); });
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return static_cast<TF_DataType>(handle ? Unwrap(handle).tensor.dtype() : DType::kInvalid);
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, -1, [&] { return Unwrap(handle).tensor.rank(); });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int index, TF_Status* status) {
  return Guard(status, int64_t{-1}, [&] {
    const Tensor& tensor = Unwrap(handle).tensor;
    TR_REQUIRE(InRange(index, tensor.rank()), "{} has no dimension {}", tensor, index);
    return tensor.dim(index);
  });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, int64_t{-1}, [&] { return Unwrap(handle).tensor.size(); });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return Guard(status, [&] { return Unwrap(handle), kCpuDevice; });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}
