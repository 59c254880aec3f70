// Sessions, as a client of the C API sees them.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "support/c_client.h"

namespace client {
namespace {

using namespace std::chrono_literals;

constexpr char kModel[] = "examples/digits/model";

void ReadsFloats(TF_OperationDescription* d) { TF_SetAttrType(d, "dtype", TF_FLOAT); }

void Overwrite(const Owned<TF_Tensor>& tensor) {
  *static_cast<float*>(TF_TensorData(tensor.get())) = -1;
}

class Doubling : public testing::Test {
 protected:
  void ExpectItWorks() { EXPECT_EQ(FloatsOf(session.Fetch(y, {{x, pair}})), (Floats{2, 4})); }

  Graph g;
  const TF_Output x = g.Placeholder("x", {-1, 2});
  const TF_Output y = g.Add("Mul", {x, g.Float(2)}, {}, "y");
  const Owned<TF_Tensor> pair = FloatTensor({1, 2}, {1, 2});
  Session session{g};
};

TEST_F(Doubling, NamesThePositionOfANullArgument) {
  session.TryRun({{x, pair}, {{}, pair}}, {y});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"inputs[1]", "null"}));
  session.TryRun({{x, nullptr}}, {y});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"input_values[0]", "x:0", "null"}));
  session.TryRun({{x, pair}}, {y, y, {}});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"outputs[2]", "null"}));
  session.TryRun({{x, pair}}, {y}, {nullptr});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"targets[0]", "null"}));
  ExpectItWorks();

  TF_Tensor* result = pair.get();
  TF_SessionRun(nullptr, nullptr, nullptr, nullptr, 0, &y, &result, 1, nullptr, 0, nullptr,
                g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"session is null"}));
  EXPECT_EQ(result, nullptr);
}

TEST_F(Doubling, NamesAFeedOfTheWrongDType) {
  session.TryRun({{x, IntTensor({1, 2}, {1, 2})}}, {y});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"x:0", "float32", "int32"}));
  ExpectItWorks();
}

TEST_F(Doubling, WarnsOnceOfAFeedOfTheWrongShape) {
  unsetenv("TAILRACE_CHECK_SHAPES");
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(FloatsOf(session.Fetch(y, {{x, FloatTensor({1}, {3})}})), Floats{6});
  ExpectItWorks();
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_NE(printed.find("'x:0' has the declared shape [?,2], but was fed [1]"), printed.npos);
  EXPECT_EQ(printed.find('\n'), printed.size() - 1);
}

TEST_F(Doubling, RefusesAFeedOfTheWrongShapeOnRequest) {
  setenv("TAILRACE_CHECK_SHAPES", "1", 1);
  session.TryRun({{x, FloatTensor({1, 1}, {3})}}, {y});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"x:0", "[?,2]", "[1,1]"}));
  ExpectItWorks();
  unsetenv("TAILRACE_CHECK_SHAPES");
}

TEST_F(Doubling, SeesOperationsAddedLater) {
  ExpectItWorks();
  EXPECT_EQ(FloatsOf(session.Fetch(g.Add("Neg", {y}), {{x, pair}})), (Floats{-2, -4}));
}

TEST_F(Doubling, OutlivesItsGraphAndIsOutlivedByItsResults) {
  g.Delete();
  const Owned<TF_Tensor> result = session.Fetch(y, {{x, pair}});
  EXPECT_STREQ(TF_OperationName(y.oper), "y");
  session.Delete();
  EXPECT_EQ(FloatsOf(result), (Floats{2, 4}));
}

TEST_F(Doubling, RefusesToRunOnceClosed) {
  TF_CloseSession(session, session.status);
  TF_CloseSession(session, session.status);
  EXPECT_TRUE(session.status.IsOk());
  session.TryRun({{x, pair}}, {y});
  EXPECT_TRUE(session.status.Is(TF_CANCELLED));
}

TEST_F(Doubling, ServesManyThreadsWhileTheGraphGrows) {
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, own = session]() mutable {
      own.status = Status();
      for (float i = 0; i < 200; ++i) {
        right += FloatsOf(own.Fetch(y, {{x, FloatTensor({1, 2}, {i, 1})}})) == Floats{2 * i, 2};
      }
    });
  }
  for (int i = 0; i < 200; ++i) g.Add("Neg", {y});
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 800);
}

TEST_F(Doubling, WorksInAForkedChild) {
  ExpectItWorks();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(FloatsOf(session.Fetch(y, {{x, pair}})) == Floats{2, 4} ? 0 : 1);
  }
  int how = -1;
  waitpid(child, &how, 0);
  EXPECT_EQ(how, 0);
}

TEST(Session, KeepsItsStateFromTheCallersWrites) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {}), seven = g.Float(7), variable = g.Variable("v");
  const TF_Output same = g.Add("Identity", {x});
  const TF_Output read = g.Add("ReadVariableOp", {variable}, ReadsFloats);
  const TF_Output sum = g.Add("AddV2", {read, seven});
  Session session(g);
  const Owned<TF_Tensor> fed = FloatTensor({}, {3});
  session.Do(g.Add("AssignVariableOp", {variable, x}), {{x, fed}});

  for (TF_Output output : {seven, read, sum, same}) Overwrite(session.Fetch(output, {{x, fed}}));
  EXPECT_EQ(FloatsOf(fed), Floats{3});
  Overwrite(fed);
  const auto twins = session.TryRun({}, {sum, sum});
  Overwrite(twins[0]);
  EXPECT_EQ(FloatsOf(twins[1]), Floats{10});
  EXPECT_EQ(FloatsOf(session.Fetch(sum, {{x, fed}})), Floats{10});
}

TEST(Session, RefusesBadOptions) {
  Graph g;
  const Owned<TF_SessionOptions> options(TF_NewSessionOptions(), TF_DeleteSessionOptions);
  TF_SetConfig(options.get(), "\x0a\x7f", 2, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"ConfigProto"}));
  TF_SetTarget(options.get(), "elsewhere");
  EXPECT_EQ(TF_NewSession(g, options.get(), g.status), nullptr);
  EXPECT_TRUE(g.status.Is(TF_UNIMPLEMENTED, {"servers"}));
}

TEST(Session, ListsTheCpu) {
  Graph g;
  const Owned<TF_DeviceList> list(TF_SessionListDevices(Session(g), g.status), TF_DeleteDeviceList);
  ASSERT_EQ(TF_DeviceListCount(list.get()), 1);
  EXPECT_STREQ(TF_DeviceListType(list.get(), 0, g.status), "CPU");
  EXPECT_GT(TF_DeviceListMemoryBytes(list.get(), 0, g.status), 0);
  EXPECT_EQ(TF_DeviceListName(list.get(), 1, g.status), nullptr);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
}

class EndlessLoop : public testing::Test {
 protected:
  void ExpectItStops(Session& session, TF_Code code) {
    const auto start = std::chrono::steady_clock::now();
    session.TryRun({}, {result});
    EXPECT_TRUE(session.status.Is(code));
    EXPECT_LT(std::chrono::steady_clock::now() - start, 5s);
  }

  Graph g;
  const TF_Output result = g.While(
      "loop", {g.Int(0)},
      [](Graph& c, const TF_Output* v) {
        return std::vector{c.Add("Less", {v[0], c.Int(1)})};
      },
      [](Graph& b, const TF_Output* v) { return std::vector{b.Add("Neg", {v[0]})}; })[0];
};

TEST_F(EndlessLoop, StopsAtTheSessionsTimeout) {
  Session session(g, "\x58\x14");
  ExpectItStops(session, TF_DEADLINE_EXCEEDED);
}

TEST_F(EndlessLoop, StopsAtTheRunsTimeout) {
  Session session(g);
  session.run_options = "\x10\x14";
  ExpectItStops(session, TF_DEADLINE_EXCEEDED);
}

TEST_F(EndlessLoop, StopsWhenClosedFromAnotherThread) {
  Session session(g);
  std::thread closer([&] {
    std::this_thread::sleep_for(20ms);
    TF_CloseSession(session, Status());
  });
  ExpectItStops(session, TF_CANCELLED);
  closer.join();
}

class PartialRun : public testing::Test {
 protected:
  void Start(const std::vector<TF_Output>& feeds, const std::vector<TF_Output>& fetches,
             const std::vector<TF_Operation*>& targets = {}) {
    TF_SessionPRunSetup(session, feeds.data(), feeds.size(), fetches.data(), fetches.size(),
                        targets.data(), targets.size(), &session.partial_run, session.status);
    ASSERT_TRUE(session.status.IsOk());
  }
  void TearDown() override { TF_DeletePRunHandle(std::exchange(session.partial_run, nullptr)); }
  static Owned<TF_Tensor> Scalar(float value) { return FloatTensor({}, {value}); }

  Graph g;
  const TF_Output a = g.Placeholder("a", {}), b = g.Placeholder("b", {});
  Session session{g};
};

TEST_F(PartialRun, RunsNoOperationTwice) {
  const TF_Output counter = g.Variable("counter");
  session.Do(g.Add("AssignVariableOp", {counter, g.Float(0)}));
  const TF_Output count = g.Add("AssignAddVariableOp", {counter, a});
  const auto after_count = [&](TF_OperationDescription* d) { TF_AddControlInput(d, count.oper); };
  const TF_Output noise = g.Add("RandomUniform", {g.IntVector({})}, ReadsFloats);
  const TF_Output first = g.Add("Mul", {noise, a}, after_count);
  const TF_Output second = g.Add("Mul", {noise, b}, after_count);

  Start({a, b}, {first, second});
  const Floats early = FloatsOf(session.Fetch(first, {{a, Scalar(1)}}));
  EXPECT_EQ(FloatsOf(session.Fetch(second, {{b, Scalar(1)}})), early);
  TearDown();
  EXPECT_EQ(FloatsOf(session.Fetch(g.Add("ReadVariableOp", {counter}, ReadsFloats))), Floats{1});
}

TEST_F(PartialRun, RunsATargetOnceItsFeedsHaveCome) {
  const TF_Output variable = g.Variable("v"), negated = g.Add("Neg", {a});
  Start({a, b}, {negated}, {g.Add("AssignVariableOp", {variable, g.Add("Sub", {a, b})}).oper});
  EXPECT_EQ(FloatsOf(session.Fetch(negated, {{a, Scalar(5)}})), Floats{-5});
  session.TryRun({{b, Scalar(2)}}, {});
  EXPECT_TRUE(session.status.IsOk());
  TearDown();
  EXPECT_EQ(FloatsOf(session.Fetch(g.Add("ReadVariableOp", {variable}, ReadsFloats))), Floats{3});
}

TEST_F(PartialRun, RunsALoopOnce) {
  const TF_Output total = g.Variable("total");
  session.Do(g.Add("AssignVariableOp", {total, g.Float(0)}));
  const auto condition = [](Graph& c, const TF_Output* v) {
    return std::vector{c.Add("Less", {v[0], c.Float(9)})};
  };
  const auto body = [](Graph& part, const TF_Output* v) {
    const TF_Output count = part.Add("AssignAddVariableOp", {v[2], v[0]});
    const auto after_count = [&](TF_OperationDescription* d) { TF_AddControlInput(d, count.oper); };
    return std::vector{part.Add("AddV2", {v[0], v[0]}, after_count), part.Add("Neg", {v[1]}), v[2]};
  };
  const std::vector<TF_Output> loop = g.While("loop", {a, a, total}, condition, body);
  const TF_Output sum = g.AddWithList("AddN", {loop[0], loop[1], b});
  Start({a, b}, {loop[0], sum});
  EXPECT_EQ(FloatsOf(session.Fetch(loop[0], {{a, Scalar(2)}})), Floats{16});
  EXPECT_EQ(FloatsOf(session.Fetch(sum, {{b, Scalar(100)}})), Floats{114});
  TearDown();
  EXPECT_EQ(FloatsOf(session.Fetch(g.Add("ReadVariableOp", {total}, ReadsFloats))), Floats{14});
}

TEST_F(PartialRun, RefusesStepsOutOfOrder) {
  const TF_Output sum = g.Add("AddV2", {a, b}), undeclared = g.Add("Neg", {a});
  Start({a, b}, {sum});
  session.TryRun({{a, Scalar(1)}}, {sum});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"so far"}));
  session.TryRun({{a, Scalar(1)}}, {undeclared});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"not declared"}));
  EXPECT_EQ(FloatsOf(session.Fetch(sum, {{a, Scalar(1)}, {b, Scalar(2)}})), Floats{3});
  session.TryRun({}, {sum});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"finished"}));
}

TEST(SavedModel, AMissingFeedNamesTheSignature) {
  Graph g;
  const Owned<TF_Buffer> meta_graph = Own(TF_NewBuffer());
  Session session(g, kModel, meta_graph.get());
  ASSERT_TRUE(session.status.IsOk());
  EXPECT_NE(TextOf(meta_graph).find("serving_default"), std::string::npos);
  session.TryRun({}, {g.Find("StatefulPartitionedCall")});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT,
                                {"signature 'serving_default'", "serving_default_image:0"}));
}

TEST(SavedModel, NeedsAnEmptyGraph) {
  Graph g;
  EXPECT_TRUE(Session(g, "no/such/model", nullptr).status.Is(TF_NOT_FOUND, {"no/such/model"}));
  g.Float(1);
  EXPECT_TRUE(Session(g, kModel, nullptr).status.Is(TF_INVALID_ARGUMENT, {"empty"}));
}

TEST(Checkpoint, ListsAndReadsTensors) {
  const Status status;
  const std::string prefix = std::string(kModel) + "/variables/variables";
  Owned<TF_CheckpointReader> reader(TF_NewCheckpointReader(prefix.c_str(), status),
                                    TF_DeleteCheckpointReader);
  ASSERT_TRUE(status.IsOk());
  ASSERT_GT(TF_CheckpointReaderSize(reader.get()), 1);
  for (int i = 0; i < TF_CheckpointReaderSize(reader.get()); ++i) {
    const char* name = TF_CheckpointReaderGetVariable(reader.get(), i);
    const Owned<TF_Tensor> tensor = Own(TF_CheckpointReaderGetTensor(reader.get(), name, status));
    Dims dims(TF_CheckpointReaderGetVariableNumDims(reader.get(), name));
    TF_CheckpointReaderGetVariableShape(reader.get(), name, dims.data(), dims.size(), status);
    ASSERT_TRUE(status.IsOk());
    EXPECT_EQ(TF_CheckpointReaderGetVariableDataType(reader.get(), name),
              TF_TensorType(tensor.get()));
    for (size_t d = 0; d < dims.size(); ++d) EXPECT_EQ(TF_Dim(tensor.get(), d), dims[d]);
    // It must be a copy, as the file is mapped read-only.
    if (TF_TensorType(tensor.get()) == TF_FLOAT) Overwrite(tensor);
  }
  EXPECT_FALSE(TF_CheckpointReaderHasTensor(reader.get(), "absent"));
  EXPECT_EQ(TF_CheckpointReaderGetTensor(reader.get(), "absent", status), nullptr);
  EXPECT_TRUE(status.Is(TF_NOT_FOUND, {"absent"}));
}

TEST(OpList, GivesApiDefsThatTextCanAmend) {
  const Status status;
  const Owned<TF_Buffer> ops = Own(TF_GetAllOpList());
  const Owned<TF_ApiDefMap> map(TF_NewApiDefMap(ops.get(), status), TF_DeleteApiDefMap);
  const auto put = [&](std::string_view text) {
    TF_ApiDefMapPut(map.get(), text.data(), text.size(), status);
    return status.code();
  };
  EXPECT_EQ(put("op { graph_op_name: 'Neg' in_arg { name: 'z' } }"), TF_FAILED_PRECONDITION);
  EXPECT_EQ(put("op { graph_op_name: 'Neg' in_arg { name: 'x' description: 'Any.' }\n"
                "  description: <<END\nSays \"no\"\nto x.\nEND\n description_suffix: 'More.' }"),
            TF_OK);
  const std::string api = TextOf(Own(TF_ApiDefMapGet(map.get(), "Neg", 3, status)));
  EXPECT_NE(api.find("\x0a\x01x\x12\x01x\x1a\x04"
                     "Any."),
            api.npos);
  EXPECT_NE(api.find("Says \"no\"\nto x.\nMore."), api.npos);
  EXPECT_EQ(put(""), TF_FAILED_PRECONDITION);
  EXPECT_EQ(TF_ApiDefMapGet(map.get(), "Absent", 6, status), nullptr);
}

TEST(OpList, HasKernels) {
  const Status status;
  EXPECT_TRUE(TextOf(Own(TF_GetRegisteredKernelsForOp("Neg", status))).ends_with("CPU"));
  EXPECT_EQ(TextOf(Own(TF_GetRegisteredKernelsForOp("Absent", status))), "");
  EXPECT_NE(TextOf(Own(TF_GetAllRegisteredKernels(status))).find("MatMul"), std::string::npos);
}

TEST(OpLibrary, AMissingFileIsNotFound) {
  const Status status;
  EXPECT_EQ(TF_LoadLibrary("no/such/ops.so", status), nullptr);
  EXPECT_TRUE(status.Is(TF_NOT_FOUND, {"no/such/ops.so"}));
}

}  // namespace
}  // namespace client
