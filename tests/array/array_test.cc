// What the recorded cases leave out: large tensors, several threads, objects and partial shapes.

#include <algorithm>
#include <numeric>

#include "base/parallel.h"
#include "kernels/array/region.h"
#include "kernels/list/tensor_list.h"
#include "kernels/registry.h"
#include "op/bound_op.h"
#include "op/variable.h"
#include "support/ops.h"

namespace tailrace::test {
namespace {

using Ints = std::vector<int32_t>;
constexpr int64_t kAny = kUnknownDim;
constexpr int32_t kMillion = 1'000'000;

Tensor Int(int32_t value) { return Tensor::Scalar(value); }
Tensor Vec(const Ints& values) { return Tensor::Vector<int32_t>(values); }

Tensor RandomInts(int64_t count, int32_t limit, std::mt19937& random) {
  Tensor tensor(DType::kInt32, {count});
  for (int32_t& value : tensor.span<int32_t>()) value = static_cast<int32_t>(random() % limit);
  return tensor;
}

Tensor RandomElements(DType dtype, const Shape& shape, std::mt19937& random) {
  Tensor tensor(dtype, shape);
  if (dtype == DType::kString) {
    for (TString& text : tensor.span<TString>())
      text = std::string(random() % 40, 'a' + random() % 26);
  } else {
    std::generate_n(tensor.bytes(), tensor.byte_size(), [&] { return std::byte(random()); });
  }
  return tensor;
}

TEST(Region, CopiesAsANaiveLoopDoes) {
  constexpr DType kTypes[] = {DType::kUInt8, DType::kInt16,      DType::kFloat32,
                              DType::kInt64, DType::kComplex128, DType::kString};
  constexpr int64_t kSizes[] = {1, 2, 3, 5, 16, 19, 67, 150};
  constexpr int64_t kSteps[] = {1, 1, 1, 1, 1, 2, -1, 0};
  const ScopedThreadCount threads(3);
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const DType dtype = kTypes[trial % std::size(kTypes)];
    Shape shape;
    while (shape.rank() < 1 + trial % 5) {
      const int64_t dim = kSizes[random() % std::size(kSizes)];
      shape.Append(shape.num_elements() * dim > 25'000 ? 1 : dim);
    }
    const Tensor source = RandomElements(dtype, shape, random);
    Region region(source);
    Dims strides = shape.Strides(), order(shape.rank());
    int64_t origin = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const int64_t step = kSteps[random() % std::size(kSteps)];
      const int64_t begin = step > 0 ? 0 : shape[axis] - 1;
      region.Narrow(axis, begin, step == 2 ? (shape[axis] + 1) / 2 : shape[axis], step);
      origin += begin * strides[axis];
      strides[axis] *= step;
    }
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    region.Permute(order);

    Tensor got(dtype, Shape(region.dims())), want(dtype, got.shape());
    region.CopyTo(got);
    for (int64_t i = 0; i < want.size(); ++i) {
      int64_t position = origin, rest = i;
      for (int axis = want.rank() - 1; axis >= 0; rest /= want.dim(axis--)) {
        position += rest % want.dim(axis) * strides[order[axis]];
      }
      CopyElements(dtype, source.bytes() + position * SizeOf(dtype),
                   want.bytes() + i * SizeOf(dtype), 1);
    }
    ASSERT_TRUE(Identical(got, want)) << "trial " << trial << " on " << ToString(source);
  }
}

TEST(Indexing, ResultsDoNotDependOnTheThreadCount) {
  std::mt19937 random(2);
  const Tensor data = RandomTensor({3001, 70}, random), ids = RandomInts(3001, 500, random);
  const Tensor columns = RandomInts(3001 * 7, 70, random).Reshaped({3001, 7});
  Tensor sorted = ids.Clone();
  std::sort(sorted.data<int32_t>(), sorted.data<int32_t>() + sorted.size());
  const auto run_all = [&](int count) {
    const ScopedThreadCount threads(count);
    return std::vector{
        RunOp("UnsortedSegmentSum", {data, ids, Int(500)})[0],
        RunOp("SegmentMax", {data, sorted})[0],
        RunOp("SparseSegmentMean", {data, ids, sorted})[0],
        RunOp("GatherV2", {data, columns, Int(1)}, {{"batch_dims", 1}})[0],
        RunOp("GatherV2", {data.Reshaped({7, 3001, 10}), ids, Int(1)})[0],
        RunOp("TopKV2", {data, Int(9)})[1],
        RunOp("MatrixBandPart", {data, Int(40), Int(3)})[0],
    };
  };
  const std::vector<Tensor> serial = run_all(1), parallel = run_all(5);
  for (size_t i = 0; i < serial.size(); ++i) EXPECT_TRUE(Identical(serial[i], parallel[i])) << i;
}

TEST(Indexing, TopKOfAMillionKeepsTiesInOrder) {
  // Rising values are the worst case: each one beats all before it.
  Ints values(kMillion);
  for (int32_t i = 0; i < kMillion; ++i) values[i] = i / 2;
  for (const int32_t k : {1, 100, kMillion}) {
    Ints want(k);
    for (int32_t i = 0; i < k; ++i) want[i] = (kMillion - 1 - i) ^ 1;
    EXPECT_TRUE(Identical(RunOp("TopKV2", {Vec(values), Int(k)})[1], Vec(want))) << k;
  }
}

TEST(Indexing, UniqueAndListDiffOfAMillionThatShareTheirLowBits) {
  Tensor values(DType::kInt64, {kMillion});
  Ints numbers(kMillion);
  for (int32_t i = 0; i < kMillion; ++i) {
    numbers[i] = i % (kMillion / 2);
    values.data<int64_t>()[i] = int64_t{numbers[i]} << 40;
  }
  const std::vector<Tensor> unique = RunOp("Unique", {values});
  EXPECT_TRUE(Identical(unique[0], values.Rows(0, kMillion / 2)));
  EXPECT_TRUE(Identical(unique[1], Vec(numbers)));
  EXPECT_EQ(Values<int32_t>(RunOp("ListDiff", {values, values.Rows(1, kMillion / 2)})[1]),
            (Ints{0, kMillion / 2}));
}

TEST(Objects, AreMovedAndReleased) {
  const auto first = MakeRef<Variable>("first", DType::kInt32);
  const auto second = MakeRef<Variable>("second", DType::kInt32);
  {
    Tensor handles = RunOp("Pack", {Tensor::OfObject(DType::kResource, first),
                                    Tensor::OfObject(DType::kResource, second)})[0];
    handles = RunOp("Tile", {handles, Vec({3})})[0];
    handles = RunOp("GatherV2", {handles, Vec({5, 2}), Int(0)})[0];
    const std::vector<Tensor> items = RunOp("Unpack", {handles}, {{"num", 2}});
    EXPECT_EQ(&ObjectAs<Variable>(items[0]), second.get());
    EXPECT_EQ(&ObjectAs<Variable>(items[1]), first.get());
  }
  EXPECT_TRUE(first->is_unique() && second->is_unique());
}

TEST(Objects, TheZeroOfAListIsAListOfZeros) {
  auto list = MakeRef<TensorList>(DType::kInt32, Shape{kAny});
  list->items = {Vec({4, 5}), Tensor()};
  const Tensor zero = RunOp("ZerosLike", {Tensor::OfObject(DType::kVariant, list)})[0];
  const std::vector<Tensor>& items = ObjectAs<TensorList>(zero).items;
  ASSERT_EQ(items.size(), 2);
  EXPECT_TRUE(Identical(items[0], Vec({0, 0})));
  EXPECT_FALSE(items[1].is_allocated());
  EXPECT_TRUE(Identical(list->items[0], Vec({4, 5})));
}

TEST(Objects, AScatterThatFailsLeavesItsVariableAlone) {
  const auto variable = MakeRef<Variable>("counts", DType::kInt32);
  variable->Assign(Tensor::Of<int32_t>({2, 2}, {1, 2, 3, 4}));
  const Tensor handle = Tensor::OfObject(DType::kResource, variable);
  RunOp("ResourceScatterMul", {handle, Vec({1, 1}), Int(10)});
  EXPECT_EQ(ErrorOf([&] {
              RunOp("ResourceScatterAdd", {handle, Vec({0, 2}), Int(1)});
            }).code(),
            Code::kInvalidArgument);
  EXPECT_EQ(Values<int32_t>(variable->Read()), (Ints{1, 2, 300, 400}));
}

Tensor Missing(const Shape& shape) { return Tensor::Unallocated(DType::kInt32, shape); }

// The first output's shape. Every attribute that is a dtype is int32.
std::string Infer(std::string_view name, std::vector<Tensor> inputs, std::vector<Attr> attrs = {},
                  std::initializer_list<const char*> types = {"T"}) {
  for (const char* type : types) attrs.push_back({type, DType::kInt32});
  const BoundOp op(GetOp(name), MakeAttrs(attrs));
  std::vector<Tensor*> pointers;
  pointers.reserve(inputs.size());
  for (Tensor& input : inputs) pointers.push_back(&input);
  std::vector<Tensor> outputs(op.output_types().size());
  op.InferShapes(pointers, outputs);
  return ToString(outputs[0].shape());
}

TEST(PartialShapes, KeepWhatIsKnown) {
  const Tensor image = Missing({kAny, 8, 6, 4}), anything = Missing(Shape::Unknown());
  const Tensor scalar = Missing({}), pair = Missing({2});
  EXPECT_EQ(Infer("Reshape", {image, Vec({-1, 12})}), "[?,12]");
  EXPECT_EQ(Infer("Reshape", {anything, pair}), "[?,?]");
  EXPECT_EQ(Infer("Shape", {anything}), "[?]");
  EXPECT_EQ(Infer("ExpandDims", {image, Int(-1)}), "[?,8,6,4,1]");
  EXPECT_EQ(Infer("Squeeze", {image}), "<unknown>");
  EXPECT_EQ(Infer("Squeeze", {image}, {{"squeeze_dims", std::vector<int64_t>{0}}}), "[8,6,4]");
  EXPECT_EQ(Infer("ConcatV2", {image, Missing({2, kAny, 6, 3}), Int(3)}, {{"N", 2}}), "[2,8,6,7]");
  EXPECT_EQ(Infer("ConcatV2", {anything, image, Int(3)}, {{"N", 2}}), "[?,8,6,?]");
  EXPECT_EQ(Infer("Pack", {anything, image}, {{"N", 2}}), "[2,?,8,6,4]");
  EXPECT_EQ(Infer("SplitV", {image, Vec({3, -1}), Int(0)}, {{"num_split", 2}}), "[3,8,6,4]");
  EXPECT_EQ(Infer("Transpose", {image, Vec({0, 3, 1, 2})}), "[?,4,8,6]");
  EXPECT_EQ(Infer("Tile", {anything, pair}), "[?,?]");
  EXPECT_EQ(Infer("BroadcastTo", {Missing({3}), pair}), "[?,3]");
  EXPECT_EQ(Infer("Pad", {image, Vec({0, 0, 1, 1, 2, 0, 0, 0}).Reshaped({4, 2})}), "[?,10,8,4]");
  EXPECT_EQ(Infer("DepthToSpace", {image}, {{"block_size", 2}}), "[?,16,12,1]");
  EXPECT_EQ(Infer("SpaceToBatchND", {image, Vec({2, 2}), Missing({2, 2})}), "[?,?,?,4]");
  EXPECT_EQ(Infer("Slice", {anything, pair, Vec({2, -1})}, {}, {"T", "Index"}), "[2,?]");
  EXPECT_EQ(Infer("StridedSlice", {image, pair, pair, Vec({1, 2})},
                  {{"shrink_axis_mask", 1}, {"begin_mask", 2}, {"end_mask", 2}}, {"T", "Index"}),
            "[4,6,4]");
  EXPECT_EQ(Infer("GatherV2", {image, pair, Int(1)}, {}, {"Tparams", "Tindices", "Taxis"}),
            "[?,2,6,4]");
  EXPECT_EQ(Infer("GatherNd", {image, Missing({5, 2})}, {}, {"Tparams", "Tindices"}), "[5,6,4]");
  EXPECT_EQ(Infer("OneHot", {pair, scalar, scalar, scalar}), "[2,?]");
  EXPECT_EQ(Infer("Where", {image}), "[?,4]");
  EXPECT_EQ(Infer("TopKV2", {image, Int(2)}), "[?,8,6,2]");
  EXPECT_EQ(Infer("UnsortedSegmentSum", {image, pair, Int(5)}, {}, {"T", "Tindices"}), "[5,8,6,4]");
  EXPECT_EQ(Infer("MatrixDiagPartV3", {image, Vec({-1, 1}), scalar}), "[?,8,3,4]");
}

}  // namespace
}  // namespace tailrace::test
