// Each rewrite against op-by-op execution, with near misses that must be left alone.

#include <cmath>

#include "plan/test_graph.h"

namespace tailrace::test {
namespace {

using Ops = std::vector<std::string>;
using Ints = std::vector<int64_t>;

bool Has(const Ops& ops, std::string_view op) { return std::count(ops.begin(), ops.end(), op) > 0; }

Endpoint Conv(TestGraph& g, Endpoint x, const Shape& filter, const char* padding = "SAME",
              const char* op = "Conv2D") {
  return g.Op(op, {x, g.Random(filter)}, {{"strides", Ints{1, 1, 1, 1}}, {"padding", padding}});
}

Endpoint LayerNorm(TestGraph& g, Endpoint x, int64_t axis, int64_t size, bool negates) {
  const auto mean_of = [&](Endpoint e) {
    return g.Op("Mean", {e, g.Ints({axis})}, {{"keep_dims", true}});
  };
  const Endpoint mean = mean_of(x);
  const Endpoint variance = mean_of(g.Op("SquaredDifference", {x, g.Op("StopGradient", {mean})}));
  const Endpoint inverse =
      g.Op("Mul", {g.Op("Rsqrt", {g.Op("AddV2", {variance, g.Float(1e-3f)})}), g.Random({size})});
  const Endpoint shift =
      negates ? g.Op("AddV2", {g.Op("Mul", {g.Op("Neg", {mean}), inverse}), g.Random({size})})
              : g.Op("Sub", {g.Random({size}), g.Op("Mul", {mean, inverse})});
  return g.Op("AddV2", {g.Op("Mul", {x, inverse}), shift});
}

TEST(Fusion, PaddedConvolutionTakesItsScaleBiasResidualAndActivation) {
  for (const char* op : {"Conv2D", "DepthwiseConv2dNative"}) {
    TestGraph g;
    const Endpoint x = g.Input({1, 6, 6, 4});
    Endpoint y = g.Op("Pad", {x, g.Const(Tensor::Of<int32_t>({4, 2}, {0, 0, 0, 2, 1, 1, 0, 0}))});
    y = Conv(g, y, {3, 3, 4, op[0] == 'C' ? 4 : 1}, "VALID", op);
    y = g.Op("Mul", {g.Op("BiasAdd", {y, g.Random({4})}), g.Random({1, 1, 1, 4})});
    y = g.Op("Relu6", {g.Op("AddV2", {x, g.Op("Sub", {y, g.Random({4})})})});
    EXPECT_EQ(g.CheckedOps({y}), Ops{op[0] == 'C' ? "_Conv" : "_DepthwiseConv"});
  }
}

TEST(Fusion, BatchNormFoldsOnlyForInference) {
  for (bool is_training : {false, true}) {
    TestGraph g;
    const Endpoint variance = g.Op("Abs", {g.Random({5})});
    const Endpoint y = g.Op("FusedBatchNormV3",
                            {Conv(g, g.Input({2, 4, 4, 3}), {3, 3, 3, 5}), g.Random({5}),
                             g.Random({5}), g.Random({5}), variance},
                            {{"is_training", is_training}});
    EXPECT_EQ(Has(g.CheckedOps({y}), "FusedBatchNormV3"), is_training);
  }
}

TEST(Fusion, ConstantsThatAreNotPerChannelStayApart) {
  for (const Shape& shape : {Shape{4, 1}, Shape{4, 4}, Shape{1, 1, 1, 1, 4}}) {
    TestGraph g;
    EXPECT_TRUE(Has(g.CheckedOps({g.Op(
                        "Mul", {Conv(g, g.Input({1, 4, 4, 2}), {1, 1, 2, 4}), g.Random(shape)})}),
                    "Mul"));
  }
}

TEST(Fusion, AnInfiniteScaleIsNotFolded) {
  TestGraph g;
  const Endpoint product = g.Op("MatMul", {g.Input({3, 8}), g.Random({8, 4})});
  EXPECT_TRUE(Has(g.CheckedOps({g.Op("Mul", {product, g.Float(INFINITY)})}), "Mul"));
}

TEST(Fusion, AValueThatIsReadTwiceIsKept) {
  TestGraph g;
  const Endpoint product = g.Op("MatMul", {g.Input({3, 8}), g.Random({8, 4})});
  EXPECT_EQ(g.CheckedOps({g.Op("Relu", {product}), product}), (Ops{"_Dense", "Relu"}));
}

TEST(Fusion, ABiasReachesThroughAReshape) {
  TestGraph g;
  const Endpoint product = g.Op("BatchMatMulV2", {g.Input({2, 3, 8}), g.Random({8, 12})});
  const Endpoint heads = g.Op("Reshape", {product, g.Ints({2, 3, 3, 4})});
  EXPECT_EQ(g.CheckedOps({g.Op("Tanh", {g.Op("AddV2", {heads, g.Random({3, 4})})})}),
            (Ops{"_Dense", "Reshape"}));
}

TEST(Fusion, AMatMulOfTheWrongRankStillFails) {
  TestGraph g;
  const Endpoint y = g.Op("Relu", {g.Op("MatMul", {g.Input({2, 3, 8}), g.Random({8, 4})})});
  EXPECT_EQ(ErrorOf([&] { g.Run({y}); }).code(), Code::kInvalidArgument);
}

TEST(Fusion, ActivationsAreRecognisedButNotTheirNearMisses) {
  for (float skew : {1.0f, 1.01f}) {
    TestGraph g;
    const Endpoint x = g.Input({4, 9});
    const auto mul = [&](Endpoint a, Endpoint b) { return g.Op("Mul", {a, b}); };
    const auto plus = [&](Endpoint a, float b) { return g.Op("AddV2", {g.Float(b), a}); };
    const Endpoint half = mul(g.Float(0.5f), x);
    const Endpoint cubic =
        g.Op("AddV2", {x, mul(g.Float(0.044715f * skew), g.Op("Pow", {x, g.Float(3)}))});
    for (Endpoint y :
         {mul(x, g.Op("Sigmoid", {mul(g.Float(skew), x)})),
          mul(half, g.Op("Erfc", {mul(g.Op("Neg", {x}), g.Float(0.70710677f * skew))})),
          mul(half, plus(g.Op("Erf", {g.Op("RealDiv", {x, g.Float(1.4142135f * skew)})}), 1)),
          mul(half, plus(g.Op("Tanh", {mul(g.Float(0.7978846f), cubic)}), 1)),
          mul(x, g.Op("RealDiv", {g.Op("Relu6", {plus(x, 3 * skew)}), g.Float(6)}))}) {
      const Ops ops = g.CheckedOps({y});
      EXPECT_EQ(ops == Ops{"_Activation"}, skew == 1) << Join(ops);
    }
  }
}

TEST(Fusion, LayerNormIsRecognisedOverTheLastAxisOnly) {
  for (bool negates : {false, true}) {
    for (int64_t axis : {-1, 2, 1}) {
      TestGraph g;
      EXPECT_EQ(
          g.CheckedOps({LayerNorm(g, g.Input({2, 6, 6}), axis, 6, negates)}) == Ops{"_LayerNorm"},
          axis != 1);
    }
  }
}

TEST(Fusion, ElementwiseOpsWithScalarsAndRowsBecomeOneStep) {
  // Rows shorter and longer than a block, which end inside one.
  for (const Shape& shape :
       {Shape{2, 3, 1}, Shape{3, 150, 7}, Shape{4, 3, 700}, Shape{0, 2, 2}, Shape{5, 2, 9001}}) {
    TestGraph g;
    const Endpoint x = g.Input(shape);
    const Endpoint twice_read = g.Op("BiasAdd", {g.Op("Abs", {x}), g.Random({shape[2]})});
    const Endpoint gate = g.Op("LeakyRelu", {g.Op("Sub", {g.Float(0.5f), twice_read})});
    const Endpoint scaled =
        g.Op("Mul", {g.Input({1, shape[1], shape[2]}), g.Op("Tanh", {twice_read})});
    const Endpoint y = g.Op("Maximum", {g.Op("Sub", {g.Op("Pow", {gate, g.Float(2)}), scaled}), x});
    EXPECT_EQ(g.CheckedOps({y}), Ops{"_Elementwise"}) << ToString(shape);
    const OpRecorder recorder;
    g.Run({y});
    EXPECT_EQ(recorder.sources.size(), 9);
    EXPECT_EQ(recorder.sources.back(), "Maximum");
  }
}

TEST(Fusion, AnElementwiseGroupEndsAtAValueThatOthersNeed) {
  TestGraph g;
  const Endpoint x = g.Input({4, 4});
  const Endpoint middle = g.Op("Exp", {g.Op("Neg", {x})}), y = g.Op("Sqrt", {middle});
  EXPECT_EQ(g.CheckedOps({y}), Ops{"_Elementwise"});
  EXPECT_EQ(g.CheckedOps({y, middle}), (Ops{"_Elementwise", "Sqrt"}));
  EXPECT_EQ(g.CheckedOps({g.Op("MatMul", {y, middle})}), (Ops{"_Elementwise", "Sqrt", "MatMul"}));
}

TEST(Fusion, OtherBroadcastsAndDTypesStayOutOfElementwiseGroups) {
  TestGraph g;
  const Endpoint x = g.Op("Abs", {g.Input({4, 4})}), column = g.Input({4, 1});
  const Endpoint row = g.Op("Neg", {g.Input({4})}), square = g.Input({4, 4});
  const Endpoint integers = g.Input(Tensor::Of<int32_t>({2}, {1, -2}));
  EXPECT_EQ(g.CheckedOps({g.Op("Mul", {x, column})}), (Ops{"Abs", "Mul"}));
  EXPECT_EQ(g.CheckedOps({g.Op("Mul", {square, row})}), (Ops{"Neg", "Mul"}));
  EXPECT_EQ(g.CheckedOps({g.Op("Neg", {g.Op("Abs", {integers})})}), (Ops{"Abs", "Neg"}));
}

TEST(Fusion, BlocksAroundAConvolutionBecomeItsDilation) {
  const auto pairs = [](std::initializer_list<int64_t> sizes) {
    return Tensor::Of<int64_t>({2, 2}, sizes);
  };
  for (const char* op : {"Conv2D", "DepthwiseConv2dNative"}) {
    // The rest are near misses: other blocks, cropping more than was padded, and padding inside.
    for (int variant = 0; variant < 4; ++variant) {
      TestGraph g;
      Endpoint y = g.Op("SpaceToBatchND",
                        {g.Input({2, 9, 8, 3}), g.Ints({2, 3}), g.Const(pairs({2, 3, 3, 4}))});
      y = Conv(g, y, {3, 2, 3, 2}, variant == 3 ? "SAME" : "VALID", op);
      y = g.Op("BatchToSpaceND", {y, variant == 1 ? g.Ints({3, 2}) : g.Ints({2, 3}),
                                  g.Const(pairs({variant == 2 ? 3 : 1, 1, 0, 1}))});
      const Ops ops = g.CheckedOps({g.Op("Relu", {y})});
      EXPECT_EQ(ops.size(), variant == 0 ? 1 : 4) << Join(ops);
    }
  }
}

TEST(Fusion, ADilatedSequenceMayBeARowOrAColumn) {
  for (int64_t axis : {1, 2}) {
    TestGraph g;
    const auto pair = [&](int64_t before, int64_t after) {
      return g.Const(Tensor::Of<int64_t>({1, 2}, {before, after}));
    };
    Endpoint y = g.Op("SpaceToBatchND", {g.Input({2, 10, 3}), g.Ints({4}), pair(8, 2)});
    y = Conv(g, g.Op("ExpandDims", {y, g.Ints({axis})}), Shape{3, 3, 5}.Insert(axis - 1, 1),
             "VALID");
    y = g.Op("BatchToSpaceND",
             {g.Op("Squeeze", {y}, {{"squeeze_dims", Ints{axis}}}), g.Ints({4}), pair(0, 2)});
    EXPECT_EQ(g.CheckedOps({g.Op("Relu", {y})}), (Ops{"Reshape", "_Conv", "Reshape"}));
  }
}

TEST(Memory, AStepOfUnknownShapeOverwritesOnlyWhatNothingElseNeeds) {
  TestGraph g;
  const Endpoint fed = g.Input({2000}), size = g.Input(Tensor::Of<int32_t>({1}, {2000}));
  const Tensor before = g.values[0].Clone();
  const Endpoint x = g.Op("Neg", {g.Op("Reshape", {fed, size})}), view = g.Op("Reshape", {x, size});
  const Endpoint y = g.Op("Tanh", {g.Op("Abs", {x})});
  g.CheckedOps({g.Op("Sub", {y, view})});
  EXPECT_TRUE(Identical(g.values[0], before));
}

TEST(Observer, SeesOriginalOpsBehindAFusedStepOrRunsThemAll) {
  TestGraph g;
  const Endpoint y =
      g.Op("Relu",
           {g.Op("BiasAdd", {g.Op("MatMul", {g.Input({1, 4}), g.Random({4, 4})}), g.Random({4})})});
  for (bool wants_values : {false, true}) {
    const OpRecorder recorder(wants_values);
    g.Run({y});
    EXPECT_EQ(recorder.sources, (Ops{"MatMul", "BiasAdd", "Relu"}));
    EXPECT_EQ(recorder.ops, wants_values ? recorder.sources : Ops{"_Dense"});
  }
}

TEST(Folding, ShapeArithmeticFollowsEachNewShape) {
  TestGraph g;
  const Endpoint x = g.Input({2, 3, 4});
  const Endpoint size = g.Op("Prod", {g.Op("Shape", {x}), g.Ints({0})}, {{"keep_dims", true}});
  const Endpoint y = g.Op("Neg", {g.Op("Reshape", {g.Op("Abs", {x}), size})});
  // More shapes than there are kept plans, and then the first again.
  for (int64_t rows = 0; rows < 160; ++rows) {
    g.values[0] = RandomTensor({rows % 80 + 1, 3}, g.random);
    ASSERT_EQ(g.CheckedOps({y}), (Ops{"Abs", "Neg"}));
  }
}

// Grows a graph one random op at a time, over rank-4 values.
class RandomGraph : public TestGraph {
 public:
  explicit RandomGraph(int seed) {
    random.seed(seed);
    pool_.push_back(Input({Pick(2) + 1, Pick(5) + 1, Pick(5) + 1, Pick(9) + 1}));
    for (int i = 0; i < 25; ++i) {
      // Mostly the newest value, so that there are chains to fuse.
      const Endpoint x = Pick(4) > 0 ? pool_.back() : Any();
      pool_.push_back(Grow(x, ShapeOf(x)));
    }
  }

  std::vector<Endpoint> Fetches() { return {pool_.back(), Any(), Any()}; }

 private:
  int64_t Pick(int64_t count) { return random() % count; }
  Endpoint Any() { return pool_[Pick(pool_.size())]; }
  Shape ShapeOf(Endpoint x) {
    while (known_.size() < graph->size())
      known_.push_back(RunEagerly(*graph->node(known_.size()), known_));
    return known_[x.node->id][0].shape();
  }

  Endpoint Operand(const Shape& shape) {
    const Endpoint other = Any();
    if (ShapeOf(other) == shape) return other;
    Shape constant = shape.Slice(Pick(5));
    if (constant.rank() > 0 && Pick(3) == 0) constant.Set(Pick(constant.rank()), 1);
    return Random(constant);
  }

  Endpoint Grow(Endpoint x, const Shape& shape) {
    constexpr const char* kUnary[] = {"Relu", "Relu6",    "Tanh",    "Sigmoid",  "Neg",
                                      "Abs",  "Identity", "Softmax", "LeakyRelu"};
    constexpr const char* kBinary[] = {"AddV2", "AddV2", "Mul", "Sub", "Maximum"};
    const int64_t channels = shape[3], width = Pick(3) == 0 ? channels : Pick(18) + 1;
    // Keeps values near 1, where the tolerance means something.
    const auto tame = [&](Endpoint e) {
      return Op("Mul", {e, Float(0.5f / std::sqrt(float(channels)))});
    };
    switch (Pick(16)) {
      case 0:
        return tame(Conv(*this, x, {Pick(3) + 1, Pick(3) + 1, channels, width}));
      case 1:
        return tame(Conv(*this, x, {3, 3, channels, 1}, "SAME", "DepthwiseConv2dNative"));
      case 2:
        return tame(Op("BatchMatMulV2", {x, Random({channels, width})}));
      case 3:
        return Op("BiasAdd", {x, Random({channels})});
      case 4:
        return Op("Reshape", {x, Ints({shape[0], shape[2], shape[3], shape[1]})});
      case 5:
        return Op("Reshape", {Op("Reshape", {x, Ints({-1})}), Op("Shape", {x})});
      case 6:
        return Op("Transpose", {x, Pick(2) ? Ints({0, 1, 2, 3}) : Ints({0, 2, 3, 1})});
      case 7:
        return channels > 16
                   ? x
                   : Op("ConcatV2", {x, Op("Neg", {x}), Const(Tensor::Scalar<int32_t>(3))});
      case 8:
        return Op("Mul",
                  {x, Op("Sigmoid", {Op("Mean", {x, Ints({Pick(4)})}, {{"keep_dims", true}})})});
      case 9: {
        // A shape that only the run can know.
        const Endpoint none = Op("Where", {Op("Greater", {x, Float(1e30f)})});
        const Endpoint zero = Op("Size", {none});
        return Op("Reshape", {x, Op("AddV2", {Op("Shape", {x}), zero})});
      }
      case 10:
      case 11:
      case 12:
        return Op(kUnary[Pick(std::size(kUnary))], {x});
      default: {
        std::vector<Endpoint> inputs{x, Operand(shape)};
        if (Pick(2)) std::swap(inputs[0], inputs[1]);
        return Op(kBinary[Pick(std::size(kBinary))], inputs);
      }
    }
  }

  std::vector<Endpoint> pool_;
  Values known_;
};

TEST(RandomGraphs, PlansEqualOpByOpExecution) {
  for (int seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph g(seed);
    const std::vector<Endpoint> fetches = g.Fetches();
    g.CheckedOps(fetches);
    // The second run finds the arena full of the first one's values.
    g.values[0] = RandomTensor(g.values[0].shape(), g.random);
    g.CheckedOps(fetches);
  }
}

}  // namespace
}  // namespace tailrace::test
