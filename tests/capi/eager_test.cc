// Tensors and eager calls, as a client of the C API sees them.
#include <thread>

#include "support/c_client.h"

namespace client {
namespace {

using Handle = Owned<TFE_TensorHandle>;

void CountCall(void*, size_t, void* count) { ++*static_cast<int*>(count); }

TEST(Tensor, AllocationRefusesImpossibleShapes) {
  const auto allocate = [](const Dims& dims, size_t length, TF_DataType dtype = TF_FLOAT) {
    return Own(TF_AllocateTensor(dtype, dims.data(), dims.size(), length));
  };
  EXPECT_EQ(allocate({int64_t{1} << 50}, size_t{4} << 50), nullptr);
  EXPECT_EQ(allocate({int64_t{1} << 40, int64_t{1} << 40}, 0), nullptr);
  EXPECT_EQ(allocate({int64_t{1} << 62}, 0), nullptr);
  EXPECT_EQ(allocate({-1}, 4), nullptr);
  EXPECT_EQ(allocate({-2, -2}, 16), nullptr);
  EXPECT_EQ(allocate({3}, 8), nullptr);
  EXPECT_EQ(allocate({1}, SIZE_MAX), nullptr);
  EXPECT_EQ(allocate({}, 8, TF_RESOURCE), nullptr);
  EXPECT_EQ(TF_TensorByteSize(allocate({1}, 12).get()), 12);
  EXPECT_EQ(TF_Dim(allocate({0, 5}, 0).get(), 1), 5);
}

TEST(Tensor, TheDeallocatorRunsExactlyOnce) {
  alignas(64) float data[3] = {1, 2, 3};
  const int64_t two = 2;
  int calls = 0;
  Owned<TF_Tensor> tensor = Own(TF_NewTensor(TF_FLOAT, &two, 1, data, 8, CountCall, &calls));
  EXPECT_EQ(TF_TensorData(tensor.get()), data);
  Handle handle = Own(TFE_NewTensorHandle(tensor.get(), Status()));
  tensor.reset();
  EXPECT_EQ(calls, 0);
  handle.reset();
  EXPECT_EQ(calls, 1);

  EXPECT_EQ(FloatsOf(Own(TF_NewTensor(TF_FLOAT, &two, 1, data + 1, 8, CountCall, &calls))),
            (Floats{2, 3}));
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(TF_NewTensor(TF_FLOAT, &two, 1, data, 4, CountCall, &calls), nullptr);
  EXPECT_EQ(calls, 3);
}

TEST(Tensor, TheCallersBytesAreNeverWritten) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {2}), y = g.Add("Relu", {g.Add("Neg", {x})});
  Session session(g);
  int calls = 0;
  for (auto deallocator : {CountCall, decltype(&CountCall){}}) {
    alignas(64) float data[2] = {1, -2};
    const auto tensor =
        Own(TF_NewTensor(TF_FLOAT, Dims{2}.data(), 1, data, 8, deallocator, &calls));
    EXPECT_EQ(TF_TensorData(tensor.get()), data);
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(FloatsOf(session.Fetch(y, {{x, tensor}})), (Floats{0, 2}));
    EXPECT_EQ(FloatsOf(tensor), (Floats{1, -2}));
  }
}

TEST(Tensor, BitcastsInPlace) {
  const Status status;
  const Owned<TF_Tensor> tensor = FloatTensor({2}, {1, 0});
  TF_TensorBitcastFrom(tensor.get(), TF_INT32, tensor.get(), Dims{1, 2}.data(), 2, status);
  EXPECT_EQ(IntsOf(tensor), (Ints{0x3f800000, 0}));
  EXPECT_EQ(TF_NumDims(tensor.get()), 2);
  TF_TensorBitcastFrom(tensor.get(), TF_INT32, tensor.get(), Dims{3}.data(), 1, status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT));
}

class Eager : public testing::Test {
 protected:
  Eager() {
    TFE_ContextOptions* options = TFE_NewContextOptions();
    context = {TFE_NewContext(options, status), TFE_DeleteContext};
    TFE_DeleteContextOptions(options);
  }

  Handle HandleOf(const Owned<TF_Tensor>& tensor) {
    return Own(TFE_NewTensorHandle(tensor.get(), status));
  }
  Owned<TF_Tensor> Resolve(const Handle& handle) {
    return Own(TFE_TensorHandleResolve(handle.get(), status));
  }
  Owned<TFE_Op> NewOp(const char* name, const std::vector<Handle>& inputs = {}) {
    const Owned<TFE_Op> op(TFE_NewOp(context.get(), name, status), TFE_DeleteOp);
    for (const Handle& input : inputs) TFE_OpAddInput(op.get(), input.get(), status);
    return op;
  }
  Handle Execute(const Owned<TFE_Op>& op) {
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op.get(), &result, &count, status);
    return Own(result);
  }

  Status status;
  Owned<TFE_Context> context;
};

TEST_F(Eager, ARecycledOpStartsAfresh) {
  const Handle x = HandleOf(FloatTensor({}, {-10}));
  {
    const Owned<TFE_Op> op = NewOp("LeakyRelu", {x});
    TFE_OpSetAttrFloat(op.get(), "alpha", 0.5f);
    TFE_OpSetDevice(op.get(), "/cpu:0", status);
    EXPECT_STREQ(TFE_OpGetDevice(op.get(), status), "/device:CPU:0");
    EXPECT_EQ(FloatsOf(Resolve(Execute(op))), Floats{-5});
    TFE_OpSetAttrIntList(op.get(), "list", nullptr, 2);
    EXPECT_EQ(Execute(op), nullptr);
    EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"null"}));
  }
  const Owned<TFE_Op> op = NewOp("LeakyRelu", {x});
  EXPECT_STREQ(TFE_OpGetDevice(op.get(), status), "");
  EXPECT_EQ(FloatsOf(Resolve(Execute(op))), Floats{-2});
}

TEST_F(Eager, AnAttributeThatAnEarlierInputImpliesIsIgnored) {
  const Handle dims = HandleOf(IntTensor({1}, {2})), x = HandleOf(FloatTensor({}, {3}));
  const Owned<TFE_Op> fill = NewOp("Fill", {dims, x});
  TFE_OpSetAttrType(fill.get(), "index_type", TF_INT64);
  EXPECT_EQ(FloatsOf(Resolve(Execute(fill))), (Floats{3, 3}));

  TFE_TensorHandle* list[] = {x.get(), x.get()};
  const Owned<TFE_Op> sum = NewOp("AddN");
  TFE_OpAddInputList(sum.get(), list, 2, status);
  TFE_OpSetAttrInt(sum.get(), "N", 5);
  EXPECT_EQ(FloatsOf(Resolve(Execute(sum))), Floats{6});

  // Set before the input, it counts.
  TFE_OpReset(sum.get(), "Neg", nullptr, status);
  TFE_OpSetAttrType(sum.get(), "T", TF_INT32);
  TFE_OpAddInput(sum.get(), x.get(), status);
  EXPECT_EQ(Execute(sum), nullptr);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"int32", "float32"}));
}

TEST_F(Eager, AnOpThatHasRunTakesNewInputs) {
  const Owned<TFE_Op> op = NewOp("LeakyRelu");
  TFE_OpSetAttrFloat(op.get(), "alpha", 0.5f);
  for (float x : {-2.0f, -6.0f}) {
    TFE_OpAddInput(op.get(), HandleOf(FloatTensor({}, {x})).get(), status);
    EXPECT_EQ(FloatsOf(Resolve(Execute(op))), Floats{x / 2});
  }
}

TEST_F(Eager, LongListsThatEndAlikeGetTheirOwnKernels) {
  const Handle x = HandleOf(FloatTensor({}, {1})), n = HandleOf(IntTensor({}, {1}));
  const auto add = [&](const Handle& first, int count) {
    std::vector<TFE_TensorHandle*> list(count, x.get());
    list[0] = first.get();
    const Owned<TFE_Op> op = NewOp("AddN");
    TFE_OpAddInputList(op.get(), list.data(), count, status);
    return Execute(op);
  };
  for (int count = 2; count < 40; ++count) {
    EXPECT_EQ(FloatsOf(Resolve(add(x, count))), Floats{static_cast<float>(count)});
    EXPECT_EQ(add(n, count), nullptr);
    EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"int32", "float32"}));
  }
}

TEST_F(Eager, ThreadsShareHandlesMadeBeforeTheyStarted) {
  const Handle one = HandleOf(FloatTensor({}, {1}));
  const auto count = [&] {
    const Status own;
    TFE_TensorHandle* sum = TFE_TensorHandleCopySharingTensor(one.get(), own);
    for (int i = 1, results = 1; i < 20'000; ++i) {
      TFE_Op* op = TFE_NewOp(context.get(), "AddV2", own);
      for (TFE_TensorHandle* input : {sum, one.get()}) TFE_OpAddInput(op, input, own);
      TFE_DeleteTensorHandle(sum);
      TFE_Execute(op, &sum, &results, own);
      TFE_DeleteOp(op);
    }
    EXPECT_EQ(FloatsOf(Own(TFE_TensorHandleResolve(Own(sum).get(), own))), Floats{20'000});
  };
  count();
  const std::jthread first(count), second(count);
  count();
}

TEST_F(Eager, OpsAndHandlesOutliveTheContext) {
  const Owned<TFE_Op> op = NewOp("Neg", {HandleOf(FloatTensor({}, {1}))});
  context.reset();
  EXPECT_EQ(FloatsOf(Resolve(Execute(op))), Floats{-1});
}

TEST_F(Eager, AHandleSharesATensorUnlessItIsBorrowed) {
  const Owned<TF_Tensor> tensor = FloatTensor({}, {1});
  EXPECT_EQ(TF_TensorData(Resolve(HandleOf(tensor)).get()), TF_TensorData(tensor.get()));
  float borrowed = 1;
  const Handle handle =
      HandleOf(Own(TF_NewTensor(TF_FLOAT, nullptr, 0, &borrowed, 4, nullptr, nullptr)));
  borrowed = 2;
  EXPECT_EQ(FloatsOf(Resolve(handle)), Floats{1});
}

TEST_F(Eager, TheCallerFreesTheStringsThatItMade) {
  const std::string text(100, 'x');
  Owned<TF_Tensor> tensor = Own(TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString)));
  auto* element = static_cast<TF_TString*>(TF_TensorData(tensor.get()));
  TF_StringInit(element);
  TF_StringCopy(element, text.data(), text.size());
  const Handle handle = HandleOf(tensor);
  // Go's bindings free them through a copy.
  TF_TString copy = *element;
  TF_StringDealloc(&copy);
  tensor.reset();

  tensor = Resolve(handle);
  element = static_cast<TF_TString*>(TF_TensorData(tensor.get()));
  EXPECT_EQ(std::string(TF_StringGetDataPointer(element), TF_StringGetSize(element)), text);
}

TEST_F(Eager, WritingToAResolvedResultShowsInItsHandleAtAnySize) {
  for (int size : {1, 10'000}) {
    const Handle result = Execute(NewOp("Neg", {HandleOf(FloatTensor({size}, Floats(size, 1)))}));
    *static_cast<float*>(TF_TensorData(Resolve(result).get())) = 5;
    EXPECT_EQ(FloatsOf(Resolve(Execute(NewOp("Neg", {result}))))[0], -5);
  }
}

TEST_F(Eager, WritingToAResultNeverChangesAVariable) {
  for (int64_t size : {1, 100'000}) {
    const Owned<TFE_Op> make = NewOp("VarHandleOp");
    TFE_OpSetAttrType(make.get(), "dtype", TF_FLOAT);
    TFE_OpSetAttrShape(make.get(), "shape", nullptr, -1, status);
    const Handle variable = Execute(make);
    const Handle value = Execute(NewOp("Neg", {HandleOf(FloatTensor({size}, Floats(size, 1)))}));
    Execute(NewOp("AssignVariableOp", {variable, value}));
    const Owned<TFE_Op> read = NewOp("ReadVariableOp", {variable});
    TFE_OpSetAttrType(read.get(), "dtype", TF_FLOAT);
    for (const Handle& handle : {value, Execute(read)}) {
      *static_cast<float*>(TF_TensorData(Resolve(handle).get())) = 5;
    }
    EXPECT_EQ(FloatsOf(Resolve(Execute(read)))[0], -1);
  }
}

TEST_F(Eager, DescribesOpsAndHandles) {
  const Handle x = HandleOf(FloatTensor({1, 2}, {1, 2}));
  EXPECT_EQ(TFE_TensorHandleNumElements(x.get(), status), 2);
  EXPECT_EQ(TFE_TensorHandleDim(x.get(), 2, status), -1);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT));
  EXPECT_NE(Own(TFE_TensorHandleCopyToDevice(x.get(), context.get(), "CPU:0", status)), nullptr);
  EXPECT_EQ(TFE_TensorHandleCopyToDevice(x.get(), context.get(), "/gpu:0", status), nullptr);

  const Owned<TFE_Op> op = NewOp("IdentityN");
  TFE_TensorHandle* inputs[] = {x.get(), x.get()};
  TFE_OpAddInputList(op.get(), inputs, 2, status);
  EXPECT_EQ(TFE_OpGetContext(op.get(), status), context.get());
  EXPECT_EQ(TFE_OpGetInputLength(op.get(), "input", status), 2);
  EXPECT_EQ(TFE_OpGetOutputLength(op.get(), "output", status), 2);
  EXPECT_EQ(Execute(op), nullptr);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT));
  TFE_OpSetDevice(op.get(), "nonsense", status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT, {"nonsense"}));
}

TEST_F(Eager, CallsFunctions) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {}), y = g.Add("Mul", {x, x});
  const auto square =
      Own(TF_GraphToFunction(g, "f", 1, -1, nullptr, 1, &x, 1, &y, nullptr, nullptr, "", status));
  const char* name = TF_FunctionName(square.get());
  EXPECT_STRNE(name, "f");
  TFE_ContextAddFunction(context.get(), square.get(), status);
  EXPECT_TRUE(TFE_ContextHasFunction(context.get(), name));
  EXPECT_EQ(FloatsOf(Resolve(Execute(NewOp(name, {HandleOf(FloatTensor({}, {3}))})))), Floats{9});
  TFE_ContextRemoveFunction(context.get(), name, status);
  EXPECT_EQ(NewOp(name), nullptr);
  EXPECT_TRUE(status.Is(TF_NOT_FOUND));
}

}  // namespace
}  // namespace client
