// What the C API costs in memory and in time.
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <fstream>

#include "support/c_client.h"

// Sanitizers bring allocators of their own, and switch recycling off.
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

static thread_local int64_t allocations = 0;

extern "C" {
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

[[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
[[gnu::visibility("default")]] int posix_memalign(void** block, size_t alignment,
                                                  size_t size) noexcept {
  ++allocations;
  *block = __libc_memalign(alignment, size);
  return *block ? 0 : ENOMEM;
}
}

namespace client {
namespace {

constexpr int64_t kMiB = 1 << 20;

int64_t ResidentBytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

class Memory : public testing::Test {
 protected:
  // The whole life of one op, with its result. Returns how often it called the allocator.
  int64_t RunOp(std::string_view name, int inputs, float alpha = 0.5f) {
    const int64_t before = allocations;
    TFE_Op* op = TFE_NewOp(context.get(), name.data(), status);
    for (int i = 0; i < inputs; ++i) TFE_OpAddInput(op, x.get(), status);
    if (name == "LeakyRelu") TFE_OpSetAttrFloat(op, "alpha", alpha);
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op, &result, &count, status);
    TFE_DeleteOp(op);
    TF_DeleteTensor(TFE_TensorHandleResolve(result, status));
    TFE_DeleteTensorHandle(result);
    return allocations - before;
  }

  const Status status;
  const Owned<TFE_Context> context{TFE_NewContext(nullptr, status), TFE_DeleteContext};
  const Owned<TFE_TensorHandle> x =
      Own(TFE_NewTensorHandle(FloatTensor({4, 4}, Floats(16, 1)).get(), status));
};

TEST_F(Memory, AWarmSmallOpTakesNothingFromTheHeap) {
  for (auto [name, inputs] :
       {std::pair{"AddV2", 2}, {"MatMul", 2}, {"Tanh", 1}, {"LeakyRelu", 1}}) {
    TFE_ContextClearCaches(context.get());
    EXPECT_GT(RunOp(name, inputs), 0) << name;
    EXPECT_EQ(RunOp(name, inputs), 0) << name;
    EXPECT_TRUE(status.IsOk());
  }
}

TEST_F(Memory, NewAttributeValuesDoNotPileUp) {
  const int64_t before = ResidentBytes();
  for (int i = 0; i < 100'000; ++i) RunOp("LeakyRelu", 1, static_cast<float>(i));
  EXPECT_TRUE(status.IsOk());
  EXPECT_LT(ResidentBytes() - before, 5 * kMiB);
}

TEST_F(Memory, LoadingAndUnloadingLeavesNothing) {
  const Owned<TF_Tensor> image = FloatTensor({1, 8, 8, 1}, Floats(64, 0.5f));
  const auto cycle = [&](int count) {
    for (int i = 0; i < count && !HasFailure(); ++i) {
      Graph g;
      Session session(g, "examples/digits/model", nullptr);
      session.Fetch(g.Find("StatefulPartitionedCall"), {{g.Find("serving_default_image"), image}});
    }
    return ResidentBytes();
  };
  const int64_t warm = cycle(20);
  EXPECT_LT(cycle(2000) - warm, kMiB);
}

TEST(FirstRun, OfTwoLayersTakesUnderFiveMilliseconds) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {-1, 64});
  TF_Output y = x;
  for (int layer = 0; layer < 2; ++layer) {
    y = g.Add("MatMul", {y, g.Constant(FloatTensor({64, 64}, Floats(64 * 64, 0.5f)))});
    y = g.Add("Relu", {g.Add("BiasAdd", {y, g.Constant(FloatTensor({64}, Floats(64, 1)))})});
  }
  Session session(g);
  // Processor time, which a busy machine does not stretch.
  const std::clock_t start = std::clock();
  EXPECT_EQ(FloatsOf(session.Fetch(y, {{x, FloatTensor({1, 64}, Floats(64, 0))}})), Floats(64, 33));
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 200);
}

}  // namespace
}  // namespace client

#endif
