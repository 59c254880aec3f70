// The rewrites that span several layers, against op-by-op execution, with their near misses.

#include "base/parallel.h"
#include "plan/test_graph.h"

namespace tailrace::test {
namespace {

using Ops = std::vector<std::string>;

int64_t Count(const Ops& ops, std::string_view op) {
  return std::count(ops.begin(), ops.end(), op);
}

class Layers : public TestGraph {
 public:
  // Scaled, so that sums stay near 1 from layer to layer.
  Endpoint Weights(const Shape& shape) { return Op("Mul", {Random(shape), Float(0.2f)}); }
  Endpoint Conv(Endpoint x, const Shape& filter, int64_t stride = 1, const char* padding = "SAME",
                const char* op = "Conv2D") {
    return Op(op, {x, Weights(filter)},
              {{"strides", std::vector<int64_t>{1, stride, stride, 1}}, {"padding", padding}});
  }
  Endpoint Dense(Endpoint x, int64_t depth, int64_t width) {
    return Op("AddV2", {Op("BatchMatMulV2", {x, Weights({depth, width})}), Random({width})});
  }
  Endpoint Einsum(const char* equation, Endpoint a, Endpoint b) {
    return Op("Einsum", {a, b}, {{"equation", equation}});
  }
  Endpoint Rows(Endpoint x, int64_t begin, int64_t end, int64_t step = 1, bool drops_axis = false) {
    return Op("StridedSlice", {x, Ints({0, begin}), Ints({0, end}), Ints({1, step})},
              {{"begin_mask", 1}, {"end_mask", 1}, {"shrink_axis_mask", drops_axis ? 2 : 0}});
  }

  // The most elements that such an op gives in the optimised plan, whose results are checked.
  int64_t Largest(std::string_view op, const std::vector<Endpoint>& fetches) {
    CheckedOps(fetches);
    const OpRecorder recorder;
    Run(fetches);
    int64_t largest = -1;
    for (size_t i = 0; i < recorder.ops.size(); ++i) {
      if (recorder.ops[i] == op) largest = std::max(largest, recorder.sizes[i]);
    }
    return largest;
  }
};

// Attention over 32 tokens of width 32, then a residual layer whose rows are flattened.
Endpoint Transformer(Layers& g, int64_t batch) {
  const Endpoint x = g.Input({batch, 32, 32});
  const auto heads = [&] {
    return g.Op("Reshape", {g.Dense(x, 32, 32), g.Ints({batch, 32, 2, 16})});
  };
  const Endpoint query = heads(), key = heads(), value = heads();
  const Endpoint mask = g.Op("Greater", {g.Input({batch, 1, 1, 32}), g.Float(-0.5f)});
  const Endpoint scores =
      g.Op("SelectV2", {mask, g.Einsum("btnh,bsnh->bnts", query, key), g.Float(-1e9f)});
  const Endpoint mixed = g.Op("BatchMatMulV2", {g.Op("Softmax", {scores}),
                                                g.Op("Transpose", {value, g.Ints({0, 2, 1, 3})})});
  const Endpoint flat =
      g.Op("Reshape", {g.Op("Transpose", {mixed, g.Ints({0, 2, 1, 3})}), g.Ints({-1, 32})});
  return g.Op("AddV2", {x, g.Op("Reshape", {g.Dense(flat, 32, 32), g.Ints({batch, 32, 32})})});
}

TEST(Narrowing, OnlyTheTokenThatIsReadAttends) {
  for (int64_t batch : {1, 3}) {
    for (int64_t token : {0, 5, -1}) {
      Layers g;
      const Endpoint y = g.Rows(Transformer(g, batch), token, token + 1, 1, true);
      EXPECT_EQ(g.Largest("Softmax", {y}), batch * 2 * 32);
    }
  }
}

TEST(Narrowing, AnyRangeOfTokensKeepsItsValues) {
  for (int64_t batch : {1, 2}) {
    for (const auto& [begin, end, step] :
         {std::array{3, 9, 1}, {1, 32, 4}, {0, 31, 1}, {20, 2, -3}, {4, 4, 1}}) {
      Layers g;
      const int64_t largest =
          g.Largest("Softmax", {g.Rows(Transformer(g, batch), begin, end, step)});
      if (batch == 1 && step == 4) {
        EXPECT_EQ(largest, 2 * 8 * 32);
      }
    }
  }
}

TEST(Narrowing, AValueThatIsAlsoReadElsewhereStaysWhole) {
  Layers g;
  const Endpoint y = Transformer(g, 1);
  EXPECT_EQ(g.Largest("Softmax", {g.Rows(y, 0, 1), y}), 2 * 32 * 32);
  EXPECT_EQ(g.Largest("Softmax", {g.Rows(y, 0, 1), g.Rows(y, 1, 2)}), 2 * 32 * 32);
}

TEST(Narrowing, TheAxisThatIsSummedStaysWhole) {
  Layers g;
  const Endpoint y =
      g.Op("Slice", {g.Op("Softmax", {g.Input({32, 64})}), g.Ints({0, 3}), g.Ints({-1, 2})});
  EXPECT_EQ(g.Largest("Softmax", {y}), 32 * 64);
}

TEST(Narrowing, AnErrorOutsideTheWindowIsStillReported) {
  Layers g;
  Tensor ids = Tensor::Zeros(DType::kInt32, {1, 64});
  ids.data<int32_t>()[9] = 4;
  const Endpoint rows =
      g.Op("GatherV2", {g.Random({4, 32}), g.Input(ids), g.Const(Tensor::Scalar(0))});
  const Endpoint y = g.Rows(g.Op("Tanh", {rows}), 0, 1);
  EXPECT_EQ(ErrorOf([&] { g.Run({y}); }).code(), Code::kInvalidArgument);
}

TEST(Narrowing, AStrideMovesUpThroughAResidualBlock) {
  for (int64_t size : {16, 17}) {
    for (int64_t last_filter : {1, 3}) {
      for (const char* op : {"Conv2D", "DepthwiseConv2dNative"}) {
        Layers g;
        const Endpoint x = g.Input({2, size, size, 8});
        const Endpoint inner =
            g.Op("Relu", {g.Conv(x, {3, 3, 8, op[0] == 'C' ? 8 : 1}, 1, "SAME", op)});
        const Endpoint block = g.Op("Relu", {g.Op("AddV2", {g.Conv(inner, {1, 1, 8, 8}), x})});
        const Endpoint y = g.Op("AddV2", {g.Conv(block, {1, 1, 8, 4}, 2),
                                          g.Conv(block, {last_filter, last_filter, 8, 4}, 2)});
        const int64_t side = last_filter == 1 ? (size + 1) / 2 : size;
        EXPECT_EQ(g.Largest("_Conv", {y}), 2 * side * side * 8);
      }
    }
  }
}

TEST(Narrowing, AnyRowsOfAConvolutionKeepTheirValues) {
  for (const char* padding : {"SAME", "VALID"}) {
    for (int64_t filter : {1, 2, 3}) {
      for (const auto& [begin, end, step] :
           {std::array{0, 3, 1}, {0, 99, 3}, {1, 99, 2}, {2, 3, 1}}) {
        Layers g;
        const Endpoint y = g.Conv(g.Input({1, 20, 20, 4}), {filter, filter, 4, 16}, 2, padding);
        EXPECT_EQ(Count(g.CheckedOps({g.Rows(y, begin, end, step)}), "_Conv"), 1);
      }
    }
  }
}

TEST(Transposes, NeighboursJoinAndOnesThatMoveNothingGo) {
  Layers g;
  const auto transpose = [&](Endpoint x, std::initializer_list<int64_t> order) {
    return g.Op("Transpose", {x, g.Ints(order)});
  };
  const Endpoint once = transpose(g.Input({2, 3, 4}), {1, 2, 0}), row = g.Input({1, 3, 4});
  EXPECT_EQ(g.CheckedOps({transpose(once, {2, 0, 1})}), Ops{"Reshape"});
  EXPECT_EQ(g.CheckedOps({transpose(once, {0, 2, 1})}), Ops{"Transpose"});
  EXPECT_EQ(g.CheckedOps({transpose(row, {1, 0, 2})}), Ops{"Reshape"});
  EXPECT_EQ(g.CheckedOps({transpose(row, {2, 0, 1})}), Ops{"Transpose"});
}

struct Block {
  int64_t batch, size, first_filter, filter, stride;
  const char* padding;
};

TEST(Separable, ALargeBlockBecomesOneStepAtAnyThreadCount) {
  for (const Block& block : {Block{1, 48, 1, 3, 1, "SAME"}, Block{1, 97, 1, 5, 2, "SAME"},
                             Block{2, 40, 3, 3, 1, "VALID"}, Block{3, 82, 1, 1, 3, "SAME"}}) {
    for (int threads : {1, 4}) {
      const ScopedThreadCount scope(threads);
      Layers g;
      const Endpoint x = g.Input({block.batch, block.size, block.size, 3});
      Endpoint y = g.Op(
          "Relu6", {g.Op("BiasAdd", {g.Conv(x, {block.first_filter, block.first_filter, 3, 48}),
                                     g.Random({48})})});
      y = g.Conv(y, {block.filter, block.filter, 48, 1}, block.stride, block.padding,
                 "DepthwiseConv2dNative");
      y = g.Conv(g.Op("Tanh", {g.Op("Mul", {y, g.Random({48})})}), {1, 1, 48, 3});
      if (block.size == 48) y = g.Op("AddV2", {y, x});
      const Ops ops = g.CheckedOps({y});
      EXPECT_EQ(Count(ops, "_Separable"), 1) << Join(ops);
      if (block.filter > 1) {
        EXPECT_EQ(ops.size(), 1) << Join(ops);
      }
    }
  }
}

TEST(Separable, AnImageThatIsReadTwiceIsKept) {
  Layers g;
  const Endpoint wide = g.Conv(g.Input({1, 48, 48, 3}), {1, 1, 3, 48});
  const Endpoint mixed = g.Conv(wide, {3, 3, 48, 1}, 1, "SAME", "DepthwiseConv2dNative");
  const Endpoint y = g.Conv(mixed, {1, 1, 48, 8});
  EXPECT_EQ(g.CheckedOps({y, wide}), (Ops{"_Conv", "_Separable"}));
  EXPECT_EQ(g.CheckedOps({y, mixed}), (Ops{"_Separable", "_Conv"}));
  EXPECT_EQ(Count(g.CheckedOps({y, wide, mixed}), "_Separable"), 0);
  EXPECT_EQ(g.CheckedOps({g.Conv(mixed, {3, 3, 48, 8})}), (Ops{"_Separable", "_Conv"}));
}

std::vector<Endpoint> Parts(Layers& g, Endpoint matrix, int count, int64_t axis = 1) {
  const Endpoint split =
      g.Op("Split", {g.Const(Tensor::Scalar<int32_t>(axis)), matrix}, {{"num_split", count}});
  std::vector<Endpoint> parts;
  for (int i = 0; i < count; ++i) parts.push_back({split.node, i});
  return parts;
}

TEST(Cells, AnLstmsGatesAreReadInPlace) {
  for (int64_t axis : {1, 0}) {
    for (const char* squash : {"Tanh", "Relu"}) {
      Layers g;
      const auto z = Parts(g, g.Input(axis == 1 ? Shape{3, 44} : Shape{12, 11}), 4, axis);
      const auto gated = [&](int gate, Endpoint x) {
        return g.Op("Mul", {g.Op("Sigmoid", {z[gate]}), x});
      };
      const Endpoint c =
          g.Op("AddV2", {gated(1, g.Input({3, 11})), gated(0, g.Op(squash, {z[2]}))});
      const Ops ops = g.CheckedOps({gated(3, g.Op(squash, {c})), c});
      EXPECT_EQ(Count(ops, "_Cell"), squash[0] == 'T' ? 2 : 0);
      if (squash[0] == 'T') {
        EXPECT_EQ(ops.size(), axis == 1 ? 2 : 3) << Join(ops);
      }
    }
  }
}

TEST(Cells, AGateThatBroadcastsIsLeftAlone) {
  Layers g;
  const Endpoint y =
      g.Op("Mul", {g.Op("Sigmoid", {g.Input({3, 1})}), g.Op("Tanh", {g.Input({3, 9})})});
  EXPECT_EQ(Count(g.CheckedOps({y}), "_Cell"), 0);
}

TEST(Cells, AGruIsOneStep) {
  for (float one : {1.0f, 0.9f}) {
    Layers g;
    const auto x = Parts(g, g.Input({2, 30}), 3);
    const Endpoint inner = g.Input({2, 30});
    const auto h = [&](int64_t i) { return g.Rows(inner, 10 * i, 10 * i + 10); };
    const auto gate = [&](int i) { return g.Op("Sigmoid", {g.Op("AddV2", {x[i], h(i)})}); };
    const Endpoint z = gate(0);
    const Endpoint candidate = g.Op("Tanh", {g.Op("AddV2", {x[2], g.Op("Mul", {gate(1), h(2)})})});
    const Endpoint y = g.Op("AddV2", {g.Op("Mul", {z, g.Input({2, 10})}),
                                      g.Op("Mul", {g.Op("Sub", {g.Float(one), z}), candidate})});
    EXPECT_EQ(g.CheckedOps({y}) == Ops{"_Cell"}, one == 1);
  }
}

TEST(Sequences, ANanReachesOnlyTheOutputsWhoseFilterCoversIt) {
  Layers g;
  const Endpoint sums = g.Conv(g.Input({1, 1, 600, 48}), {1, 13, 48, 48});
  const Endpoint y = g.Op("AddV2", {g.Op("Mul", {sums, g.Random({48})}), g.Random({48})});
  EXPECT_EQ(g.CheckedOps({y}), Ops{"_Conv"});
  g.values[0].data<float>()[301 * 48] = NAN;
  g.CheckedOps({y});
  const Tensor result = g.Run({y})[0];
  const float* values = result.data<float>();
  EXPECT_EQ(std::count_if(values, values + result.size(), [](float x) { return std::isnan(x); }),
            13 * 48);
}

}  // namespace
}  // namespace tailrace::test
