// Compiles a file once for each instruction set, with Highway's headers and our own dispatch:
//
//   #include "simd/targets.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "simd/this_file.cc"
//   #include <hwy/foreach_target.h>
//   #include <hwy/highway.h>
//
//   HWY_BEFORE_NAMESPACE();
//   namespace tailrace::simd::HWY_NAMESPACE { void Scale(float* x, int64_t n) { ... } }
//   HWY_AFTER_NAMESPACE();
//
//   #if HWY_ONCE
//   void tailrace::simd::Scale(float* x, int64_t n) { TR_SIMD(Scale)(x, n); }
//   #endif
//
// Include every other header before these, so that no shared inline function is compiled for an
// instruction set that the machine may lack.
#pragma once

#include "simd/isa.h"

#define HWY_DISABLE_PCLMUL_AES

#if defined(__x86_64__) && !defined(__clang_analyzer__)
#define HWY_DISABLED_TARGETS (~(HWY_SSE4 | HWY_AVX2 | HWY_AVX3))
#define TR_SIMD_FOR(isa, function)                             \
  ((isa) == ::tailrace::simd::Isa::kAvx512 ? &N_AVX3::function \
   : (isa) == ::tailrace::simd::Isa::kAvx2 ? &N_AVX2::function \
                                           : &N_SSE4::function)
#else
#define HWY_COMPILE_ONLY_STATIC
// Without `*&`, g++ 12 cannot take a template's address here.
#define TR_SIMD_FOR(isa, function) (static_cast<void>(isa), &*&HWY_STATIC_DISPATCH(function))
#endif

// The version of a function for the active instruction set.
#define TR_SIMD(function) TR_SIMD_FOR(::tailrace::simd::ActiveIsa(), function)
