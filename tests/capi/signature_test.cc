// Tailrace's own C API, and the C++ API over it. This program also holds the runtime's classes of
// the same names, so it shows that the two do not clash.
#include <thread>

#include "support/c_client.h"
#include "tailrace/tailrace.h"

namespace {

using client::Floats;
using client::Ints;
using client::Status;
using tailrace::Model;
using tailrace::Op;
using tailrace::Shape;
using tailrace::Tensor;
using Strings = std::vector<std::string>;

constexpr char kDemoModel[] = "examples/digits/model";

testing::AssertionResult Throws(const std::function<void()>& body, const Strings& phrases,
                                TF_Code code = TF_INVALID_ARGUMENT) {
  const Status status;
  try {
    body();
  } catch (const tailrace::Error& error) {
    TF_SetStatus(status, error.code(), error.what());
  }
  return status.Is(code, phrases);
}

Model Freeze(client::Graph& graph, const tailrace::ModelOptions& options = {}) {
  const std::string path = testing::TempDir() + "frozen" + std::to_string(getpid()) + ".pb";
  const auto bytes = graph.Export();
  FILE* file = std::fopen(path.c_str(), "wb");
  std::fwrite(bytes->data, 1, bytes->length, file);
  std::fclose(file);
  const Model model(path, options);
  std::remove(path.c_str());
  return model;
}

Model SumAndDifference() {
  client::Graph graph;
  const std::vector inputs = {graph.Placeholder("x", {-1}), graph.Placeholder("y", {-1})};
  graph.Add("AddV2", inputs, {}, "sum");
  graph.Add("Sub", inputs, {}, "difference");
  return Freeze(graph);
}

TEST(Signatures, AreListedWithKeysDTypesAndShapes) {
  const Model model(kDemoModel);
  const tailrace::Signature signature = model.signature();
  EXPECT_EQ(signature.key, "serving_default");
  ASSERT_EQ(signature.inputs.size(), 1);
  EXPECT_EQ(signature.inputs[0].key, "image");
  EXPECT_EQ(signature.inputs[0].dtype, TF_FLOAT);
  EXPECT_EQ(signature.inputs[0].shape, (Shape{-1, 8, 8, 1}));
  EXPECT_FALSE(signature.inputs[0].is_optional);
  EXPECT_EQ(signature.outputs.at(0).shape, (Shape{-1, 10}));
  EXPECT_EQ(model.signatures().back().key, "serving_default");

  const TR_Signature* found = TR_ModelFindSignature(model.get(), nullptr, nullptr);
  EXPECT_STREQ(TR_TensorSpecName(TR_SignatureInput(found, 0)), "serving_default_image:0");
  EXPECT_EQ(TR_SignatureInput(found, 1), nullptr);
  EXPECT_EQ(TR_ModelSignature(model.get(), -1), nullptr);
}

TEST(Signatures, RunByKey) {
  const auto outputs =
      SumAndDifference().Run({{"y", Tensor({1}, {1.f})}, {"x", Tensor({2}, {5.f, 7.f})}});
  EXPECT_EQ(outputs.at("sum").values<float>(), (Floats{6, 8}));
  EXPECT_EQ(outputs.at("difference").values<float>(), (Floats{4, 6}));
}

TEST(Signatures, GiveOnlyTheOutputsAskedFor) {
  const Model model = SumAndDifference();
  const Tensor x({1}, {5.f}), y({1}, {1.f});
  const char* input_keys[] = {"y", "x:0"};
  TF_Tensor* inputs[] = {y.get(), x.get()};
  const char* output_keys[] = {"sum", "product"};
  TF_Tensor* outputs[] = {nullptr, x.get()};
  const Status status;
  TR_ModelRun(model.get(), nullptr, input_keys, inputs, 2, output_keys, outputs, 1, status);
  EXPECT_EQ(Tensor(outputs[0]).value<float>(), 6);

  TR_ModelRun(model.get(), nullptr, input_keys, inputs, 2, output_keys, outputs, 2, status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"'product'", "'difference'"}));
  EXPECT_TRUE(!outputs[0] && !outputs[1]);
  inputs[1] = nullptr;
  TR_ModelRun(model.get(), nullptr, input_keys, inputs, 2, output_keys, outputs, 1, status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"input_values[1]"}));
}

TEST(Signatures, MistakesAreNamed) {
  const Model model(kDemoModel);
  const Tensor image(TF_FLOAT, {1, 8, 8, 1});
  EXPECT_TRUE(Throws([&] { model(Tensor(TF_FLOAT, {8, 8})); }, {"'image'", "[?,8,8,1]", "[8,8]"}));
  EXPECT_TRUE(Throws([&] { model(Tensor(TF_UINT8, {1, 8, 8, 1})); }, {"float32", "uint8"}));
  EXPECT_TRUE(Throws([&] { model.Run({{"picture", image}}); }, {"'picture'", "'image'"}));
  EXPECT_TRUE(Throws([&] { model.Run({}); }, {"'image' is missing"}));
  EXPECT_TRUE(Throws([&] { model(image, "other"); }, {"'serving_default'"}, TF_NOT_FOUND));
  EXPECT_TRUE(Throws([&] { SumAndDifference()(image); }, {"2 inputs", "Model::Run"}));
  EXPECT_TRUE(Throws([] { Model(kDemoModel, {.tags = Strings{"gpu"}}); }, {"serve"}, TF_NOT_FOUND));
  EXPECT_TRUE(Throws([] { Model(kDemoModel, {.threads = -2}); }, {"-2"}));
}

TEST(Signatures, ATimeoutStopsARun) {
  client::Graph graph;
  const auto results = graph.While(
      "loop", {graph.Placeholder("x", {})},
      [](client::Graph& g, const TF_Output* x) {
        return std::vector{g.Add("Equal", {*x, *x})};
      },
      [](client::Graph& g, const TF_Output* x) { return std::vector{g.Add("Neg", {*x})}; });
  graph.Add("Identity", results);
  const Model model = Freeze(graph, {.timeout_ms = 20});
  EXPECT_TRUE(Throws([&] { model(Tensor::Scalar(1.f)); }, {}, TF_DEADLINE_EXCEEDED));
}

TEST(Signatures, ServeManyThreads) {
  const Model model(kDemoModel);
  const Tensor image({1, 8, 8, 1}, Floats(64, 9));
  const Floats expected = Model(kDemoModel)(image).values<float>();
  std::vector<std::jthread> callers;
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&] {
      for (int run = 0; run < 50; ++run) EXPECT_EQ(model(image).values<float>(), expected);
    });
  }
}

TEST(Signatures, ComeFromALoadedSessionToo) {
  client::Graph graph;
  client::Session session(graph, kDemoModel, nullptr);
  const Status status;
  TR_Model* model = TR_ModelFromSession(session, status);
  session.Delete();
  graph.Delete();
  EXPECT_STREQ(TR_SignatureKey(TR_ModelFindSignature(model, "", status)), "serving_default");
  TR_DeleteModel(model);
  EXPECT_EQ(TR_ModelFromSession(client::Session(client::Graph()), status), nullptr);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"SavedModel"}));
}

TEST(CppTensor, CopiesBorrowsOrStartsAtZero) {
  Ints values = {1, 2, 3, 4};
  const Tensor copy({2, 2}, values), view = Tensor::Borrow({4}, values);
  values[0] = 9;
  EXPECT_EQ(copy.span<int32_t>()[0], 1);
  EXPECT_EQ(view.span<int32_t>()[0], 9);
  EXPECT_EQ(copy.shape(), (Shape{2, 2}));
  Tensor zeros(TF_DOUBLE, {2});
  zeros.span<double>()[1] = 3;
  EXPECT_EQ(zeros.values<double>(), (std::vector<double>{0, 3}));
  EXPECT_EQ(Tensor({2}, std::vector{false, true}).values<bool>(), (std::vector{false, true}));
  EXPECT_EQ(Tensor({0, 3}, Floats()).size(), 0);
}

TEST(CppTensor, RefusesWhatDoesNotFit) {
  EXPECT_TRUE(Throws([] { Tensor({2, 2}, {1, 2, 3}); }, {"3 values", "[2,2]"}));
  EXPECT_TRUE(Throws([] { Tensor({-1, -1}, {1}); }, {"int32[-1,-1]"}));
  EXPECT_TRUE(Throws([] { Tensor(TF_FLOAT, {1LL << 32, 1LL << 32}); }, {"cannot make"}));
  EXPECT_TRUE(Throws([] { Tensor::Scalar(1).value<float>(); }, {"int32", "float32"}));
  EXPECT_TRUE(Throws([] { Tensor({2}, {1, 2}).value<int>(); }, {"[2]"}));
}

TEST(CppOp, TakesInputsListsAndAttributes) {
  const Tensor x({1, 2}, {1.f, -2.f});
  EXPECT_EQ((-(x + x) * x / Tensor::Scalar(2.f) - x).values<float>(), (Floats{-2, -2}));
  EXPECT_EQ(Op("MatMul", x, x).Attr("transpose_b", true).Run().value<float>(), 5);
  EXPECT_EQ(Op("LeakyRelu", x).Attr("alpha", 2).Run().values<float>(), (Floats{1, -4}));
  EXPECT_EQ(Op("Cast", x).Attr("DstT", TF_INT32).Run().values<int32_t>(), (Ints{1, -2}));
  EXPECT_EQ(Op("Squeeze", x).Attr("squeeze_dims", {0}).Run().shape(), Shape{2});
  EXPECT_EQ(Op("EnsureShape", x).Attr("shape", {-1, 2}).Run().shape(), (Shape{1, 2}));
  EXPECT_EQ(Op("Pack", std::vector{x, x, x}).Run().shape(), (Shape{3, 1, 2}));
  Op unpack("Unpack", x);
  unpack.Attr("num", 2).Attr("axis", 1);
  EXPECT_TRUE(Throws([&] { unpack.Run(); }, {"Unpack has 2 outputs"}));
  EXPECT_EQ(unpack.RunAll().at(1).value<float>(), -2);
  EXPECT_TRUE(Throws([] { Op("NoSuchOp"); }, {"NoSuchOp"}, TF_NOT_FOUND));
}

TEST(CppOp, HandlesStringsAndVariables) {
  const std::string long_text(100, 'x');
  const std::vector parts = {Tensor({2}, Strings{"a", long_text}), Tensor::Scalar("b")};
  EXPECT_EQ(Op("StringJoin", parts).Attr("separator", "-").Run().values<std::string>(),
            (Strings{"a-b", long_text + "-b"}));
  const Tensor variable = Op("VarHandleOp").Attr("dtype", TF_INT32).Attr("shape", {}).Run();
  Op("AssignVariableOp", variable, Tensor::Scalar(7)).RunAll();
  EXPECT_EQ(Op("ReadVariableOp", variable).Attr("dtype", TF_INT32).Run().value<int>(), 7);
}

TEST(Settings, ThreadsAndInstructionSet) {
  const Status status;
  const int threads = TR_NumThreads();
  TR_SetNumThreads(threads + 1, status);
  EXPECT_EQ(TR_NumThreads(), threads + 1);
  TR_SetNumThreads(-3, status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"-3"}));
  TR_SetNumThreads(0, status);
  EXPECT_EQ(TR_NumThreads(), threads);

  const char* isa = TR_Isa();
  TR_SetIsa("baseline", status);
  EXPECT_STREQ(TR_Isa(), "baseline");
  TR_SetIsa("sse", status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"'sse'", "avx2"}));
  TR_SetIsa(isa, status);
  EXPECT_STREQ(TR_Isa(), isa);
}

// The call cannot be undone, so it is made in a child.
TEST(SettingsDeathTest, CheckShapesOverridesTheEnvironment) {
  const auto feed_wrongly = [](bool check) {
    setenv("TAILRACE_CHECK_SHAPES", check ? "0" : "1", 1);
    TR_SetCheckShapes(check);
    client::Graph graph;
    const TF_Output x = graph.Placeholder("x", {2});
    client::Session session(graph);
    session.TryRun({{x, client::FloatTensor({1}, {1})}}, {x});
    _exit(session.status.code());
  };
  EXPECT_EXIT(feed_wrongly(true), testing::ExitedWithCode(TF_INVALID_ARGUMENT), "");
  EXPECT_EXIT(feed_wrongly(false), testing::ExitedWithCode(TF_OK), "declared shape");
}

}  // namespace
