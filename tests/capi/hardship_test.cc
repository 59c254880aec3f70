// Situations in which libtensorflow crashes, hangs, leaks or answers with a riddle.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "support/c_client.h"
#include "tailrace/c_api.h"

namespace client {
namespace {

using namespace std::chrono_literals;

constexpr char kModel[] = "examples/digits/model";

Floats RunDemoModel(Graph& g, Session& session) {
  const Feed images{g.Find("serving_default_image"),
                    FloatTensor({64, 8, 8, 1}, Floats(64 * 64, 9))};
  return FloatsOf(session.Fetch(g.Find("StatefulPartitionedCall"), {images}));
}

Floats LoadAndRunDemoModel() {
  Graph g;
  Session session(g, kModel, nullptr);
  return RunDemoModel(g, session);
}

class Loading : public testing::Test {
 protected:
  Loading() { EXPECT_TRUE(mkdtemp(folder.data())); }
  ~Loading() override { Shell("rm -r " + folder); }

  static void Shell(const std::string& command) { EXPECT_EQ(std::system(command.c_str()), 0); }

  std::string Write(const char* name, const std::string& bytes) {
    std::string path = folder + "/" + name;
    FILE* file = std::fopen(path.c_str(), "wb");
    std::fwrite(bytes.data(), 1, bytes.size(), file);
    std::fclose(file);
    return path;
  }

  static Status Refusal(const std::string& path, const char* tag = "serve") {
    Status status;
    EXPECT_FALSE(TF_LoadSessionFromSavedModel(nullptr, nullptr, path.c_str(), &tag, 1, Graph(),
                                              nullptr, status));
    return status;
  }

  std::string folder = testing::TempDir() + "loading-XXXXXX";
};

TEST_F(Loading, AnotherFormatIsNotFoundAndIsNamed) {
  const auto refusal = [&](const char* name, std::string start) {
    return Refusal(Write(name, start.append(64, '\0')));
  };
  EXPECT_TRUE(refusal("m.keras", "PK\3\4").Is(TF_NOT_FOUND, {"m.keras", "export("}));
  EXPECT_TRUE(refusal("m.h5", "\x89HDF\r\n\x1a\n").Is(TF_NOT_FOUND, {"m.h5", "export("}));
  EXPECT_TRUE(refusal("m.tflite", {"\x1c\0\0\0TFL3", 8}).Is(TF_NOT_FOUND, {"TensorFlow Lite"}));
  EXPECT_TRUE(refusal("m.onnx", "\x08\x08\x12\x04test").Is(TF_NOT_FOUND, {"ONNX"}));
}

TEST_F(Loading, VersionFoldersAreNamed) {
  for (const char* version : {"/9", "/10"})
    Shell("cp -r " + std::string(kModel) + " " + folder + version);
  EXPECT_TRUE(Refusal(folder).Is(TF_NOT_FOUND, {folder + "/9", folder + "/10"}));
}

TEST_F(Loading, WrongTagsListThosePresent) {
  EXPECT_TRUE(Refusal(kModel, "train").Is(TF_NOT_FOUND, {"train", "serve"}));
}

TEST_F(Loading, AGoodLoadAndRunPrintsNothing) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Floats scores = LoadAndRunDemoModel();
  const std::string errors = testing::internal::GetCapturedStderr();
  EXPECT_EQ(testing::internal::GetCapturedStdout() + errors, "");
  EXPECT_EQ(scores.size(), 640);
}

TEST_F(Loading, AGraphThatContradictsItselfNamesTheNodeAndBothSides) {
  const auto refusal = [&](const std::string& fields) {
    const std::string path = Write("graph.pbtxt", R"(
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" )" + fields + " }");
    Status status;
    TR_Model* model = TR_LoadModel(path.c_str(), nullptr, status);
    const char* keys[] = {"x", "y"};
    const Owned<TF_Tensor> x = FloatTensor({}, {1});
    TF_Tensor* input = x.get();
    TF_Tensor* output = nullptr;
    if (model) TR_ModelRun(model, nullptr, keys, &input, 1, keys + 1, &output, 1, status);
    TR_DeleteModel(model);
    return status;
  };
  EXPECT_TRUE(refusal(R"(op: "Neg" input: "x" attr { key: "T" value { type: DT_INT32 } })")
                  .Is(TF_INVALID_ARGUMENT, {"'y'", "int32", "float32"}));
  EXPECT_TRUE(refusal(R"(op: "AddN" input: ["x", "x"] attr { key: "N" value { i: 7 } })")
                  .Is(TF_INVALID_ARGUMENT, {"'y'", "7", "2"}));
  EXPECT_TRUE(refusal(R"(op: "LeakyRelu" input: "x" attr { key: "alpha" value { s: "a" } })")
                  .Is(TF_INVALID_ARGUMENT, {"'y'", "alpha", "float", "string"}));
  EXPECT_TRUE(refusal(R"(op: "Neg" input: "x:5")").Is(TF_INVALID_ARGUMENT, {"'y'", "'x", "5"}));
}

// A tensor that notes when the library lets go of its bytes.
class Witness {
 public:
  Owned<TF_Tensor> NewTensor() {
    const auto note = [](void*, size_t, void* count) { ++*static_cast<int*>(count); };
    return Own(TF_NewTensor(TF_FLOAT, nullptr, 0, &value_, sizeof value_, note, &releases));
  }

  int releases = 0;

 private:
  alignas(64) float value_ = 3;
};

TEST(Lifetimes, ASessionsObjectsGoInAnyOrder) {
  Ints order = {0, 1, 2, 3};
  do {
    Witness witness;
    Graph g;
    const TF_Output x = g.Placeholder("x", {}), y = g.Add("Identity", {x});
    Session session(g);
    Owned<TF_Tensor> input = witness.NewTensor(), output = session.Fetch(y, {{x, input}});
    for (int next : order) {
      if (next == 0) g.Delete();
      if (next == 1) session.Delete();
      if (next == 2) input.reset();
      if (next == 3) output.reset();
      EXPECT_TRUE(!output || FloatsOf(output) == Floats{3});
      EXPECT_TRUE(!session || FloatsOf(session.Fetch(y, {{x, FloatTensor({}, {1})}})) == Floats{1});
    }
    EXPECT_EQ(witness.releases, 1);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Lifetimes, AContextsObjectsGoInAnyOrder) {
  Ints order = {0, 1, 2, 3, 4};
  do {
    Witness witness;
    const Status status;
    Owned<TFE_Context> context(TFE_NewContext(nullptr, status), TFE_DeleteContext);
    Owned<TF_Tensor> tensor = witness.NewTensor();
    Owned<TFE_TensorHandle> input = Own(TFE_NewTensorHandle(tensor.get(), status));
    Owned<TFE_Op> op(TFE_NewOp(context.get(), "Identity", status), TFE_DeleteOp);
    TFE_OpAddInput(op.get(), input.get(), status);
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op.get(), &result, &count, status);
    Owned<TFE_TensorHandle> output = Own(result);
    for (int next : order) {
      if (next == 0) context.reset();
      if (next == 1) tensor.reset();
      if (next == 2) input.reset();
      if (next == 3) op.reset();
      if (next == 4) output.reset();
      EXPECT_TRUE(!output || FloatsOf(Own(TFE_TensorHandleResolve(result, status))) == Floats{3});
    }
    EXPECT_EQ(witness.releases, 1);
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Threads, AnEndlessRunHoldsUpNoOtherAndStopsSoonAfterClosing) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {}), y = g.Add("Neg", {x});
  const TF_Output endless = g.While(
      "loop", {g.Float(1)},
      [](Graph& part, const TF_Output* v) {
        return std::vector{part.Add("Equal", {*v, *v})};
      },
      [](Graph& part, const TF_Output* v) { return std::vector{part.Add("Neg", {*v})}; })[0];
  Session session(g);
  std::thread looper([&, own = session]() mutable {
    own.status = Status();
    own.TryRun({}, {endless});
    EXPECT_TRUE(own.status.Is(TF_CANCELLED));
  });
  for (int i = 0; i < 10; ++i) {
    std::this_thread::sleep_for(5ms);
    EXPECT_EQ(FloatsOf(session.Fetch(y, {{x, FloatTensor({}, {1})}})), Floats{-1});
  }
  const auto start = std::chrono::steady_clock::now();
  TF_CloseSession(session, session.status);
  looper.join();
  EXPECT_LT(std::chrono::steady_clock::now() - start, 600ms);
}

TEST(Fork, AChildUsesTheInheritedModelAndLoadsAnother) {
  Graph g;
  Session session(g, kModel, nullptr);
  const Floats scores = RunDemoModel(g, session);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(RunDemoModel(g, session) == scores && LoadAndRunDemoModel() == scores ? 0 : 1);
  }
  int how = -1;
  waitpid(child, &how, 0);
  EXPECT_EQ(how, 0);
}

}  // namespace
}  // namespace client
