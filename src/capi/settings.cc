// Process-wide settings, each the twin of an environment variable.
#include "capi/settings.h"

#include <atomic>
#include <cstdlib>

#include "base/parallel.h"
#include "capi/guard.h"
#include "op/file_access.h"
#include "simd/isa.h"
#include "tailrace/c_api.h"

using namespace tailrace;
using namespace tailrace::capi;

namespace {

enum class Choice { kUnset, kOff, kOn };
std::atomic<Choice> check_shapes{Choice::kUnset};

}  // namespace

bool tailrace::capi::RefusesWrongShapes() {
  if (const Choice choice = check_shapes; choice != Choice::kUnset) return choice == Choice::kOn;
  const char* setting = std::getenv("TAILRACE_CHECK_SHAPES");
  return setting && std::string_view(setting) == "1";
}

void TR_SetCheckShapes(bool enable) { check_shapes = enable ? Choice::kOn : Choice::kOff; }

void TR_SetAllowFileAccess(bool allow) { SetAllowFileAccess(allow); }

void TR_SetNumThreads(int threads, TF_Status* status) {
  Guard(status, [&] {
    TR_REQUIRE(threads >= 0, "the number of threads must not be negative, but is {}", threads);
    SetDefaultThreadCount(threads);
  });
}

int TR_NumThreads() {
  return Guard(nullptr, [] { return ThreadCount(); });
}

void TR_SetIsa(const char* limit, TF_Status* status) {
  Guard(status, [&] {
    const std::string_view name = Text(limit, "the instruction set");
    for (simd::Isa isa : {simd::Isa::kBaseline, simd::Isa::kAvx2, simd::Isa::kAvx512}) {
      if (ToString(isa) == name) return simd::LimitIsa(isa);
    }
    Fail(Code::kInvalidArgument, "the instruction set {} is not baseline, avx2 or avx512",
         Quote(name));
  });
}

const char* TR_Isa() {
  // The names are literals, so they end in a zero.
  return Guard(nullptr, [] { return ToString(simd::ActiveIsa()).data(); });
}
