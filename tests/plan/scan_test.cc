// Loops that become scans.

#include <optional>

#include "kernels/registry.h"
#include "plan/test_graph.h"

namespace tailrace::test {
namespace {

using Ops = std::vector<std::string>;

// The recorded scenarios of counted loops check more results and near misses against TensorFlow.
TEST(Scans, ACountedLoopLosesItsListsAndProjectsItsInputOnce) {
  for (int32_t step : {1, 2}) {
    TestGraph g;
    const auto constant = [](const char* name, const Tensor& value) {
      return BodyNode{name, "Const", {}, {{"value", value}, {"dtype", value.dtype()}}};
    };
    const Tensor any_shape = Tensor::Scalar<int32_t>(-1);
    const TestGraph::Typed values{
        {"i", DType::kInt32}, {"rows", DType::kVariant}, {"sum", DType::kFloat32}};
    g.AddFunction(
        "cond", values,
        {constant("end", Tensor::Scalar<int32_t>(4)), {"less", "Less", {"i", "end:output:0"}}},
        {{"less:z:0", DType::kBool}});
    g.AddFunction(
        "body", values,
        {constant("step", Tensor::Scalar(step)),
         constant("any", any_shape),
         constant("w", Tensor::Of<float>({1, 1}, {10})),
         {"row",
          "TensorListGetItem",
          {"rows", "i", "any:output:0"},
          {{"element_dtype", DType::kFloat32}}},
         {"scaled", "MatMul", {"row:item:0", "w:output:0"}},
         {"total", "AddV2", {"sum", "scaled:product:0"}},
         {"next", "AddV2", {"i", "step:output:0"}}},
        {{"next:z:0", DType::kInt32}, {"rows", DType::kVariant}, {"total:z:0", DType::kFloat32}});
    const Endpoint rows =
        g.Op("TensorListFromTensor",
             {g.Input(Tensor::Of<float>({4, 1, 1}, {1, 2, 3, 4})), g.Const(any_shape)});
    Node* loop = g.Op("While",
                      {g.Const(Tensor::Scalar<int32_t>(0)), rows,
                       g.Const(Tensor::Zeros(DType::kFloat32, {1, 1}))},
                      {{"cond", FunctionAttr{"cond"}}, {"body", FunctionAttr{"body"}}})
                     .node;
    const OpRecorder recorder;
    const std::vector<Tensor> results = g.Run({{loop, 0}, {loop, 2}});
    EXPECT_EQ(results[0].scalar<int32_t>(), 4);
    EXPECT_EQ(results[1].scalar<float>(), step == 1 ? 100 : 40);
    EXPECT_EQ((recorder.ops == Ops{"_Dense", "AddV2", "AddV2", "AddV2", "AddV2", "_Scan"}),
              step == 1)
        << Join(recorder.ops);
  }
}

// Runs state = tanh(item @ weights + mix(state)) over a batch, and returns the last state and all.
std::vector<Tensor> RunRecurrence(const BodyNode& mix, int threads, bool is_optimised) {
  constexpr int32_t kSteps = 9, kRows = 49;
  TestGraph g;
  g.session = MakeRef<Session>(g.graph, SessionOptions{.threads = threads});
  const auto constant = [](const char* name, const Tensor& value) {
    return BodyNode{name, "Const", {}, {{"value", value}, {"dtype", value.dtype()}}};
  };
  const Tensor any_shape = Tensor::Scalar<int32_t>(-1), steps = Tensor::Scalar(kSteps);
  // Small weights keep the steps from magnifying their rounding.
  const Tensor square =
      RunOp("Mul", {RandomTensor({kRows, kRows}, g.random), Tensor::Scalar(0.1f)})[0];
  const Attr floats = {"element_dtype", DType::kFloat32};
  const TestGraph::Typed values{{"i", DType::kInt32},
                                {"items", DType::kVariant},
                                {"state", DType::kFloat32},
                                {"states", DType::kVariant}};
  g.AddFunction("cond", values, {constant("end", steps), {"less", "Less", {"i", "end:output:0"}}},
                {{"less:z:0", DType::kBool}});
  const std::string mixed = Format("mix:{}:0", GetOp(mix.op).outputs[0].name);
  g.AddFunction("body", values,
                {constant("one", Tensor::Scalar<int32_t>(1)),
                 constant("any", any_shape),
                 constant("square", square),
                 constant("vector", RandomTensor({kRows}, g.random)),
                 constant("zero", Tensor::Of<int32_t>({1}, {0})),
                 constant("back", Tensor::Of<int32_t>({1}, {-1})),
                 {"item", "TensorListGetItem", {"items", "i", "any:output:0"}, {floats}},
                 {"scaled", "MatMul", {"item:item:0", "square:output:0"}},
                 mix,
                 {"sum", "AddV2", {"scaled:product:0", mixed}},
                 {"new", "Tanh", {"sum:z:0"}},
                 {"set", "TensorListSetItem", {"states", "i", "new:y:0"}, {floats}},
                 {"next", "AddV2", {"i", "one:output:0"}}},
                {{"next:z:0", DType::kInt32},
                 {"items", DType::kVariant},
                 {"new:y:0", DType::kFloat32},
                 {"set:output_handle:0", DType::kVariant}});
  const Endpoint any = g.Const(any_shape);
  Node* loop =
      g.Op("While",
           {g.Const(Tensor::Scalar<int32_t>(0)),
            g.Op("TensorListFromTensor", {g.Input({kSteps, kRows, kRows}), any}),
            g.Input({kRows, kRows}), g.Op("TensorListReserve", {any, g.Const(steps)}, {floats})},
           {{"cond", FunctionAttr{"cond"}}, {"body", FunctionAttr{"body"}}})
          .node;
  std::optional<OpRecorder> recorder;
  if (!is_optimised) recorder.emplace(/*wants_values=*/true);
  return g.Run({{loop, 2}, g.Op("TensorListStack", {{loop, 3}, any}, {floats})});
}

TEST(Scans, ThreadsShareABatchOnlyIfItsRowsAreIndependent) {
  const std::string square = "square:output:0", zero = "zero:output:0";
  // All but the first two mix the rows, or tell them apart.
  const BodyNode mixes[] = {
      {"mix", "MatMul", {"state", square}},
      {"mix", "Mul", {"state", "vector:output:0"}},
      {"mix", "Mul", {"state", square}},
      {"mix", "MatMul", {square, "state"}},
      {"mix", "MatMul", {"state", square}, {{"transpose_a", true}}},
      {"mix", "Mean", {"state", zero}, {{"keep_dims", true}}},
      {"mix",
       "StridedSlice",
       {"state", zero, zero, "back:output:0"},
       {{"begin_mask", int64_t{1}}, {"end_mask", int64_t{1}}}},
  };
  for (const BodyNode& mix : mixes) {
    const std::vector<Tensor> plain = RunRecurrence(mix, 1, false);
    const std::vector<Tensor> alone = RunRecurrence(mix, 1, true);
    for (int threads : {2, 3, 4}) {
      const std::vector<Tensor> shared = RunRecurrence(mix, threads, true);
      for (size_t i = 0; i < plain.size(); ++i) {
        EXPECT_TRUE(IsClose(shared[i], plain[i], 1e-4)) << &mix - mixes;
        EXPECT_TRUE(Identical(shared[i], alone[i])) << &mix - mixes;
      }
    }
  }
}

}  // namespace
}  // namespace tailrace::test
