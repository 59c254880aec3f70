#include "capi/device.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/arithmetic.h"
#include "capi/guard.h"
#include "capi/ownership.h"

struct TF_DeviceList {
  int64_t memory_bytes;
  // Tells this process's device from another's.
  uint64_t incarnation;
};

namespace tailrace::capi {
namespace {

// The job, replica, task, device type and device number. A part that is left open is empty.
using DeviceParts = std::array<std::string, 5>;

DeviceParts ParseDeviceName(std::string_view name) {
  DeviceParts parts;
  auto& [job, replica, task, type, number] = parts;
  const auto take = [](std::string_view& text, char separator) {
    const std::string_view head = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), head.size() + 1));
    return head;
  };
  for (std::string_view rest = name; !rest.empty();) {
    std::string_view value = take(rest, '/');
    if (value.empty()) continue;
    const std::string_view key = take(value, ':');
    TR_REQUIRE(!value.empty(), "the device name {} is malformed", Quote(name));
    if (key == "job" || key == "replica" || key == "task") {
      (key == "job" ? job : key == "task" ? task : replica) = value;
      continue;
    }
    const bool is_cpu = key == "cpu" || key == "CPU";
    TR_REQUIRE(key == "device" || is_cpu || key == "gpu" || key == "GPU",
               "the device name {} is malformed", Quote(name));
    type = key == "device" ? take(value, ':') : is_cpu ? "CPU" : "GPU";
    number = value;
  }
  for (std::string& part : parts) {
    if (part == "*") part.clear();
  }
  TR_REQUIRE((replica + task + number).find_first_not_of("0123456789") == std::string::npos,
             "the device name {} is malformed", Quote(name));
  return parts;
}

const TF_DeviceList& DeviceAt(const TF_DeviceList* list, int index) {
  TR_REQUIRE(index == 0, "there is one device, so there is no device {}", index);
  return Deref(list, "the device list");
}

}  // namespace

std::string CanonicalDeviceName(std::string_view name) {
  const auto [job, replica, task, type, number] = ParseDeviceName(name);
  std::string text;
  if (!job.empty()) text += "/job:" + job;
  if (!replica.empty()) text += "/replica:" + replica;
  if (!task.empty()) text += "/task:" + task;
  if (!type.empty()) text += Format("/device:{}:{}", type, number.empty() ? "*" : number);
  return text;
}

bool NamesTheCpu(std::string_view name) {
  const DeviceParts parts = ParseDeviceName(name), cpu = ParseDeviceName(kCpuDevice);
  return std::equal(
      parts.begin(), parts.end(), cpu.begin(),
      [](const auto& part, const auto& ours) { return part.empty() || part == ours; });
}

TF_DeviceList* NewDeviceList(const char* call) {
  auto* list =
      new TF_DeviceList{sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), HashCombine(0, getpid())};
  return HandOut({"TF_DeviceList"}, list, call);
}

}  // namespace tailrace::capi

using namespace tailrace::capi;

void TF_DeleteDeviceList(TF_DeviceList* list) { TakeBack({"TF_DeviceList"}, list, __func__); }

int TF_DeviceListCount(const TF_DeviceList* list) { return list ? 1 : 0; }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index), kCpuDevice; });
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index), "CPU"; });
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, int64_t{-1}, [&] { return DeviceAt(list, index).memory_bytes; });
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return Guard(status, [&] { return DeviceAt(list, index).incarnation; });
}
