// Reads a handwritten digit through the C++ API.
//
// usage: digits examples/digits/model
#include <tailrace/tailrace.h>

#include <cstdio>

// clang-format off
constexpr float kPixels[8 * 8] = {
    0, 0,  32, 207, 255, 223, 16, 0,
    0, 0, 175, 191, 112, 255, 48, 0,
    0, 0, 143,  48,  32, 255, 48, 0,
    0, 0,   0,   0, 143, 175,  0, 0,
    0, 0,  32, 175, 239, 207, 48, 0,
    0, 0,  64, 239, 255, 207, 48, 0,
    0, 0,   0, 223, 128,   0,  0, 0,
    0, 0,  80, 239,  64,   0,  0, 0,
};
// clang-format on

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s MODEL\n", argv[0]);
    return 2;
  }
  const tailrace::Model model(argv[1]);
  const tailrace::Tensor scores = model(tailrace::Tensor({1, 8, 8, 1}, kPixels));
  const tailrace::Tensor best = tailrace::Op("ArgMax", scores, tailrace::Tensor::Scalar(1)).Run();
  std::printf("It is a %d.\n", static_cast<int>(best.value<int64_t>()));
} catch (const tailrace::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
