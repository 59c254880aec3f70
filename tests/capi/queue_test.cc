// Queue ops that wait. tests/recorded has those that do not.
#include <chrono>
#include <future>
#include <numeric>
#include <thread>

#include "support/c_client.h"

namespace client {
namespace {

using namespace std::chrono_literals;

constexpr TF_DataType kInt32 = TF_INT32;
constexpr char kShortTimeout[] = "\x10\x14";

void HoldsInts(TF_OperationDescription* d) { TF_SetAttrTypeList(d, "component_types", &kInt32, 1); }

// It has room for two scalars.
class SmallQueue : public testing::Test {
 protected:
  TF_Output Put(const Ints& values) {
    const TF_Output batch = g.IntVector(values);
    return g.Add("QueueEnqueueManyV2", {queue}, [&](auto* d) { TF_AddInputList(d, &batch, 1); });
  }
  TF_Output Take(int count) {
    return g.Add("QueueDequeueManyV2", {queue, g.Int(count)}, HoldsInts);
  }
  TF_Output Close(bool cancels) {
    return g.Add("QueueCloseV2", {queue},
                 [&](auto* d) { TF_SetAttrBool(d, "cancel_pending_enqueues", cancels); });
  }
  // Runs the op on another thread.
  std::future<TF_Code> Start(TF_Output op) {
    return std::async(std::launch::async, [this, op] {
      const Status status;
      TF_SessionRun(session, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0, &op.oper, 1,
                    nullptr, status);
      return status.code();
    });
  }
  void AwaitSize(int wanted) {
    while (IntsOf(session.Fetch(size)) != Ints{wanted}) std::this_thread::sleep_for(1ms);
  }

  Graph g;
  const TF_Output queue = g.Add("FIFOQueueV2", {}, [](TF_OperationDescription* d) {
    const int64_t* dims = nullptr;
    const int rank = 0;
    HoldsInts(d);
    TF_SetAttrShapeList(d, "shapes", &dims, &rank, 1);
    TF_SetAttrInt(d, "capacity", 2);
  });
  const TF_Output size = g.Add("QueueSizeV2", {queue});
  Session session{g};
};

TEST_F(SmallQueue, PassesBatchesLargerThanItselfBetweenThreads) {
  Ints values(1000);
  std::iota(values.begin(), values.end(), 0);
  const TF_Output take = Take(1000);
  auto producer = Start(Put(values));
  EXPECT_EQ(IntsOf(session.Fetch(take)), values);
  EXPECT_EQ(producer.get(), TF_OK);
}

TEST_F(SmallQueue, KeepsItsElementsWhenADequeueTimesOut) {
  session.Do(Put({1, 2}));
  session.run_options = kShortTimeout;
  session.TryRun({}, {Take(3)});
  EXPECT_TRUE(session.status.Is(TF_DEADLINE_EXCEEDED));
  session.run_options = "";
  EXPECT_EQ(IntsOf(session.Fetch(Take(2))), (Ints{1, 2}));
}

TEST_F(SmallQueue, ClosingEndsAWaitingDequeue) {
  session.Do(Put({1}));
  auto consumer = Start(Take(2));
  AwaitSize(0);
  session.Do(Close(false));
  EXPECT_EQ(consumer.get(), TF_OUT_OF_RANGE);
  EXPECT_EQ(IntsOf(session.Fetch(Take(1))), Ints{1});
}

TEST_F(SmallQueue, ClosingLetsAWaitingEnqueueFinish) {
  auto producer = Start(Put({1, 2, 3}));
  AwaitSize(2);
  auto closer = Start(Close(false));
  EXPECT_EQ(IntsOf(session.Fetch(Take(3))), (Ints{1, 2, 3}));
  EXPECT_EQ(producer.get(), TF_OK);
  EXPECT_EQ(closer.get(), TF_OK);
}

TEST_F(SmallQueue, ClosingCanCancelAWaitingEnqueue) {
  auto producer = Start(Put({1, 2, 3}));
  AwaitSize(2);
  session.Do(Close(true));
  EXPECT_EQ(producer.get(), TF_CANCELLED);
}

TEST_F(SmallQueue, ALongWaitWarnsAndEndsWithItsSession) {
  testing::internal::CaptureStderr();
  auto producer = Start(Put({1, 2, 3}));
  AwaitSize(2);
  std::this_thread::sleep_for(2500ms);
  TF_CloseSession(session, Status());
  EXPECT_EQ(producer.get(), TF_CANCELLED);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("its queue is full"), std::string::npos);
}

}  // namespace
}  // namespace client
