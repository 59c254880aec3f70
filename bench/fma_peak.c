// Prints one core's float32 GFLOP/s in multiply-adds that wait for nothing.
// Build it with -O2 -march=native -ffp-contract=fast.
#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
enum { kLanes = 16 };
#elif defined(__AVX__)
enum { kLanes = 8 };
#else
enum { kLanes = 4 };
#endif
enum { kSums = 12, kSteps = 1000000, kRounds = 200 };

typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

static double Now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(void) {
  // Volatile, so that the compiler can neither know the inputs nor drop the results.
  static volatile Vector operands[kSums];
  double best = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    const Vector factor = operands[0];
    Vector sums[kSums];
    for (int i = 0; i < kSums; ++i) sums[i] = operands[i];
    const double start = Now();
    for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
      for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * factor + factor;
    }
    for (int i = 0; i < kSums; ++i) operands[i] = sums[i];
    const double seconds = Now() - start;
    if (seconds < best) best = seconds;
  }
  printf("%.1f\n", 2e-9 * kLanes * kSums * kSteps / best);
  return 0;
}
