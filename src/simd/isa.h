// The instruction set that vector code uses, chosen at run time.
#pragma once

#include <string_view>
#include <vector>

namespace tailrace::simd {

// The baseline is SSE4.2 on x86-64 and NEON on AArch64.
enum class Isa { kBaseline, kAvx2, kAvx512 };

std::string_view ToString(Isa isa);

// The best that the machine has, capped by TAILRACE_ISA.
Isa ActiveIsa();

// All that the machine has, from the baseline up.
std::vector<Isa> SupportedIsas();

// Caps the instruction set. Data packed for one must be used with that one, so a packed object
// remembers its own; use TR_SIMD_FOR with it.
void LimitIsa(Isa limit);

}  // namespace tailrace::simd
