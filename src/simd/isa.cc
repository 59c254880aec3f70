#include "simd/isa.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"

// Highway's debug assertions call this. Its library, which would define it, is slow to load.
namespace hwy {
[[noreturn]] void Abort(const char* file, int line, const char* format, ...);
void Abort(const char* file, int line, const char* format, ...) {
  std::fprintf(stderr, "%s:%d: %s\n", file, line, format);
  std::abort();
}
}  // namespace hwy

namespace tailrace::simd {
namespace {

constexpr int kNotChosen = -1;
std::atomic<int> active_isa{kNotChosen};

Isa BestIsa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Isa::kBaseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa LimitFromEnvironment() {
  const char* name = std::getenv("TAILRACE_ISA");
  if (!name || !*name) return Isa::kAvx512;
  for (Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
    if (ToString(isa) == name) return isa;
  }
  Warn(Format("TAILRACE_ISA is {}, not baseline, avx2 or avx512: ignoring it", Quote(name)));
  return Isa::kAvx512;
}

}  // namespace

std::string_view ToString(Isa isa) {
  return isa == Isa::kAvx512 ? "avx512" : isa == Isa::kAvx2 ? "avx2" : "baseline";
}

Isa ActiveIsa() {
  if (active_isa.load(std::memory_order_relaxed) == kNotChosen) [[unlikely]] {
    LimitIsa(LimitFromEnvironment());
  }
  return static_cast<Isa>(active_isa.load(std::memory_order_relaxed));
}

std::vector<Isa> SupportedIsas() {
  std::vector<Isa> isas;
  for (Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
    if (isa <= BestIsa()) isas.push_back(isa);
  }
  return isas;
}

void LimitIsa(Isa limit) { active_isa = static_cast<int>(std::min(limit, BestIsa())); }

}  // namespace tailrace::simd
