// The one device, and the names that callers use for devices.
#pragma once

#include <string>
#include <string_view>

#include "tensorflow/c/c_api.h"

namespace tailrace::capi {

inline constexpr char kCpuDevice[] = "/job:localhost/replica:0/task:0/device:CPU:0";

// "/cpu:0" gives "/device:CPU:0". Fails on a malformed name.
std::string CanonicalDeviceName(std::string_view name);
// Whether a full or partial name fits kCpuDevice.
bool NamesTheCpu(std::string_view name);

TF_DeviceList* NewDeviceList(const char* call);

}  // namespace tailrace::capi
