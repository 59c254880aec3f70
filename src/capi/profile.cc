#include "tailrace/profile.h"

#include "capi/guard.h"
#include "profile/profiler.h"
#include "profile/xplane_format.h"

using tailrace::capi::Guard;
using tailrace::capi::Text;
namespace profile = tailrace::profile;
namespace xplane = tailrace::xplane;

struct TR_Trace {
  std::string name;
  profile::Metadata metadata;
  int64_t start_ns;
};

void TR_StartProfile(const char* logdir, TF_Status* status) {
  Guard(status, [&] { profile::Start(std::string(Text(logdir, "logdir"))); });
}

void TR_StopProfile(unsigned char save, TF_Status* status) {
  Guard(status, [&] { profile::Stop(save != 0); });
}

TR_Trace* TR_BeginTrace(const char* name, int64_t step_num) {
  return Guard(nullptr, [&]() -> TR_Trace* {
    if (!name || !profile::IsRecording()) return nullptr;
    profile::Metadata metadata;
    if (step_num >= 0) {
      metadata.emplace_back(xplane::kStatNames[xplane::kStepNumber], std::to_string(step_num));
      metadata.emplace_back(xplane::kStatNames[xplane::kIsRoot], "1");
    }
    return new TR_Trace{name, std::move(metadata), profile::NowNs()};
  });
}

void TR_EndTrace(TR_Trace* trace) {
  const std::unique_ptr<TR_Trace> owned(trace);
  if (!trace) return;
  Guard(nullptr,
        [&] { profile::AddTrace(trace->name, std::move(trace->metadata), trace->start_ns); });
}
