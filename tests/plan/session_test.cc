// State, control flow, limits and concurrency of sessions.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "plan/call_depth.h"
#include "plan/test_graph.h"

namespace tailrace::test {
namespace {

// Adds a function from int32 `n` to int32.
void AddFunction(TestGraph& g, const std::string& name, const std::vector<BodyNode>& nodes,
                 const std::string& result) {
  g.AddFunction(name, {{"n", DType::kInt32}}, nodes, {{result, DType::kInt32}});
}

const BodyNode kOne{
    "one", "Const", {}, {{"value", Tensor::Scalar<int32_t>(1)}, {"dtype", DType::kInt32}}};

// count(n) = n ? count(n - 1) + 1 : n
void AddCounter(TestGraph& g, const BodyNode& call = {"rest", "count", {"less:z:0"}},
                const std::string& result = "rest:out0:0") {
  AddFunction(g, "same", {}, "n");
  AddFunction(g, "step",
              {kOne,
               {"less", "Sub", {"n", "one:output:0"}},
               call,
               {"sum", "AddV2", {result, "one:output:0"}}},
              "sum:z:0");
  AddFunction(g, "count",
              {{"branch",
                "If",
                {"n", "n"},
                {{"Tout", std::vector{DType::kInt32}},
                 {"then_branch", FunctionAttr{"step"}},
                 {"else_branch", FunctionAttr{"same"}}}}},
              "branch:output:0");
}

Endpoint EndlessLoop(TestGraph& g) {
  AddFunction(g, "same", {}, "n");
  return g.Op("While", {g.Input(Tensor::Scalar<int32_t>(1))},
              {{"cond", FunctionAttr{"same"}}, {"body", FunctionAttr{"same"}}});
}

Endpoint NewVariable(TestGraph& g, const Tensor& value) {
  const Endpoint handle =
      g.Op("VarHandleOp", {}, {{"dtype", value.dtype()}, {"shape", value.shape()}});
  g.Run({}, {g.Op("AssignVariableOp", {handle, g.Const(value)}).node});
  return handle;
}

Endpoint Read(TestGraph& g, Endpoint handle, std::vector<Node*> after = {}) {
  return g.Op("ReadVariableOp", {handle}, {{"dtype", DType::kFloat32}}, std::move(after));
}

TEST(Variables, AreConstantsUntilTheyKeepChanging) {
  TestGraph g;
  const Endpoint weights = NewVariable(g, Tensor::Of<float>({1, 1}, {1}));
  const Endpoint y = g.Op("MatMul", {g.Input(Tensor::Of<float>({1, 1}, {10})), Read(g, weights)});
  Node* increment =
      g.Op("AssignAddVariableOp", {weights, g.Const(Tensor::Of<float>({1, 1}, {1}))}).node;
  for (int round = 1; round <= 5; ++round) {
    const OpRecorder recorder;
    EXPECT_EQ(g.Run({y})[0].scalar<float>(), 10 * round);
    EXPECT_EQ(recorder.ops[0], round <= 2 ? "_Dense" : "ReadVariableOp");
    g.Run({}, {increment});
  }
}

TEST(Variables, ReadsKeepTheirPlaceAroundAWrite) {
  TestGraph g;
  const Endpoint handle = NewVariable(g, Tensor::Scalar(1.0f));
  const Endpoint before = Read(g, handle);
  const Endpoint after =
      Read(g, handle, {g.Op("AssignAddVariableOp", {handle, before}, {}, {before.node}).node});
  for (float start : {1.0f, 2.0f, 4.0f}) {
    const std::vector<Tensor> results = g.Run({before, after});
    EXPECT_EQ(results[0].scalar<float>(), start);
    EXPECT_EQ(results[1].scalar<float>(), 2 * start);
  }
}

TEST(Variables, DoNotShareAFeedsMemory) {
  TestGraph g;
  const Endpoint handle = NewVariable(g, Tensor::Scalar(0.0f));
  g.Run({}, {g.Op("AssignVariableOp", {handle, g.Input(Tensor::Scalar(5.0f))}).node});
  *g.values[0].data<float>() = 6;
  EXPECT_EQ(g.Run({Read(g, handle)})[0].scalar<float>(), 5);
}

TEST(Session, NamesEveryMissingOpThatARunReachesAndNoOther) {
  TestGraph g;
  const Endpoint x = g.Input({2});
  const Endpoint y =
      g.Op("AddV2", {g.Op("Frobnicate", {x}), g.Op("Twiddle", {x})}, {{"T", DType::kFloat32}});
  g.Op("Unreached", {x});
  const Error error = ErrorOf([&] { g.Run({y}); });
  EXPECT_EQ(error.code(), Code::kNotFound);
  for (const char* op : {"Frobnicate", "Twiddle"})
    EXPECT_NE(error.message().find(op), std::string::npos);
  EXPECT_EQ(error.message().find("Unreached"), std::string::npos);
  EXPECT_EQ(g.Run({g.Op("Neg", {x})})[0].size(), 2);
}

TEST(Session, AFailureNamesItsNodeAndLeavesTheSessionUsable) {
  TestGraph g;
  const Endpoint y = g.Op("GatherV2", {g.Random({3}), g.Input(Tensor::Scalar<int32_t>(7)),
                                       g.Const(Tensor::Scalar<int32_t>(0))});
  const Error error = ErrorOf([&] { g.Run({y}); });
  EXPECT_EQ(error.code(), Code::kInvalidArgument);
  EXPECT_TRUE(error.message().starts_with(DescribeNode(y.node->name, "GatherV2")))
      << error.message();
  g.values[0] = Tensor::Scalar<int32_t>(2);
  EXPECT_EQ(g.Run({y})[0].size(), 1);
}

TEST(Session, RunsAChainOfAHundredThousandNodes) {
  TestGraph g;
  const Endpoint one = g.Float(1);
  Endpoint y = g.Input(Tensor::Scalar(0.0f));
  for (int i = 0; i < 100'000; ++i) y = g.Op("AddV2", {y, one});
  EXPECT_EQ(g.Run({y})[0].scalar<float>(), 100'000);
}

TEST(Calls, RecursionTenThousandDeepGivesItsAnswer) {
  TestGraph g;
  AddCounter(g);
  EXPECT_EQ(g.Run({g.Op("count", {g.Input(Tensor::Scalar<int32_t>(10'000))})})[0].scalar<int32_t>(),
            10'000);
}

TEST(Calls, RecursionThroughPartitionedCallGivesItsAnswer) {
  TestGraph g;
  AddCounter(g,
             {"rest",
              "PartitionedCall",
              {"less:z:0"},
              {{"Tout", std::vector{DType::kInt32}}, {"f", FunctionAttr{"count"}}}},
             "rest:output:0");
  EXPECT_EQ(g.Run({g.Op("count", {g.Input(Tensor::Scalar<int32_t>(10'000))})})[0].scalar<int32_t>(),
            10'000);
}

TEST(Calls, EndlessRecursionStopsAtTheStatedDepth) {
  TestGraph g;
  AddFunction(g, "forever", {{"again", "forever", {"n"}}}, "again:out0:0");
  const Error error =
      ErrorOf([&] { g.Run({g.Op("forever", {g.Input(Tensor::Scalar<int32_t>(1))})}); });
  EXPECT_EQ(error.code(), Code::kResourceExhausted);
  EXPECT_NE(error.message().find(std::to_string(kMaxCallDepth)), std::string::npos);
}

TEST(Calls, FiveThousandNestedFunctionsGiveTheirAnswer) {
  TestGraph g;
  AddFunction(g, "f0", {}, "n");
  for (int i = 1; i <= 5000; ++i) {
    AddFunction(g, Format("f{}", i),
                {kOne,
                 {"inner", Format("f{}", i - 1), {"n"}},
                 {"sum", "AddV2", {"inner:out0:0", "one:output:0"}}},
                "sum:z:0");
  }
  EXPECT_EQ(g.Run({g.Op("f5000", {g.Input(Tensor::Scalar<int32_t>(0))})})[0].scalar<int32_t>(),
            5000);
}

TEST(Cancellation, ATimeoutStopsAnEndlessLoop) {
  TestGraph g;
  g.session = MakeRef<Session>(g.graph, SessionOptions{.timeout_ms = 20});
  EXPECT_EQ(ErrorOf([&] { g.Run({EndlessLoop(g)}); }).code(), Code::kDeadlineExceeded);
}

TEST(Cancellation, ClosingStopsAnEndlessLoop) {
  TestGraph g;
  const Endpoint loop = EndlessLoop(g);
  std::thread closer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    g.session->Close();
  });
  EXPECT_EQ(ErrorOf([&] { g.Run({loop}); }).code(), Code::kCancelled);
  closer.join();
}

TEST(Concurrency, ThreadsShareASessionWhileAVariableChanges) {
  TestGraph g;
  const Tensor matrix = RandomTensor({128, 128}, g.random);
  const Endpoint weights = NewVariable(g, matrix);
  Node* reassign = g.Op("AssignVariableOp", {weights, g.Const(matrix)}).node;
  const std::vector<Endpoint> fetches{
      g.Op("Neg", {g.Op("MatMul", {g.Input({1, 128}), Read(g, weights)})})};
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      std::mt19937 random(t);
      for (int i = 0; i < 60; ++i) {
        const Tensor x = RandomTensor({1 + (i + t) % 5 * 16, 128}, random);
        Tensor y;
        g.session->Run({g.feeds, fetches}, {&x, 1}, {&y, 1});
        ASSERT_TRUE(IsClose(y, RunOp("Neg", RunOp("MatMul", {x, matrix}))[0], 1e-4));
        if (i % 25 == 24) g.session->Run({.targets = {&reassign, 1}}, {}, {});
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

// ThreadSanitizer does not let a forked child start threads, and AddressSanitizer's allocator stays
// locked in the child if another thread was using it.
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
TEST(Fork, AChildUsesTheSessionWhileTheParentsThreadsWereBusy) {
  TestGraph g;
  g.session = MakeRef<Session>(g.graph, SessionOptions{.threads = 3});
  const Endpoint y = g.Op("MatMul", {g.Input({96, 128}), g.Random({128, 128})});
  const Tensor expected = g.Run({y})[0];
  std::atomic<bool> stop{false};
  std::thread busy([&] {
    while (!stop) g.Run({y});
  });
  for (int i = 0; i < 10; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      const bool is_right = Identical(g.Run({y})[0], expected);
      g.session->Close();
      _exit(is_right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  stop = true;
  busy.join();
}
#endif

}  // namespace
}  // namespace tailrace::test
