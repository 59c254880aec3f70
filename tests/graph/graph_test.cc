// Building, reading, importing and exporting graphs, as a client of the C API sees it.
#include <cstring>

#include "support/c_client.h"

namespace client {
namespace {

using ImportOptions = Owned<TF_ImportGraphDefOptions>;

ImportOptions NewImportOptions() {
  return {TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions};
}

std::string NameOf(TF_Output output) { return TF_OperationName(output.oper); }

void ReadsFloats(TF_OperationDescription* d) { TF_SetAttrType(d, "dtype", TF_FLOAT); }

TEST(Building, InfersTypesAndRecordsEdges) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {2}), first = g.Add("NoOp", {});
  const TF_Output negated = g.Add("Neg", {x}, [&](auto* d) {
    TF_AddControlInput(d, first.oper);
    TF_AddControlInput(d, first.oper);
    TF_SetDevice(d, "/device:GPU:0");
  });
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 1);
  const TF_Output sum = g.AddWithList("AddN", {negated, x, x});

  EXPECT_STREQ(TF_OperationOpType(sum.oper), "AddN");
  EXPECT_STREQ(TF_OperationDevice(negated.oper), "/device:GPU:0");
  EXPECT_EQ(TF_OperationOutputType(sum), TF_FLOAT);
  EXPECT_EQ(TF_OperationInputType({sum.oper, 2}), TF_FLOAT);
  EXPECT_EQ(TF_OperationInputListLength(sum.oper, "inputs", g.status), 3);
  EXPECT_EQ(TF_OperationOutputListLength(sum.oper, "absent", g.status), -1);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"absent"}));
  EXPECT_EQ(TF_OperationInput({sum.oper, 0}).oper, negated.oper);

  TF_Input consumers[3] = {};
  EXPECT_EQ(TF_OperationOutputConsumers(x, consumers, 2), 3);
  EXPECT_EQ(consumers[0].oper, negated.oper);
  EXPECT_EQ(consumers[1].index, 1);
  EXPECT_EQ(consumers[2].oper, nullptr);
  TF_Operation* other = nullptr;
  EXPECT_EQ(TF_OperationGetControlInputs(negated.oper, &other, 1), 1);
  EXPECT_EQ(other, first.oper);
  EXPECT_EQ(TF_OperationGetControlOutputs(first.oper, &other, 1), 1);
  EXPECT_EQ(other, negated.oper);
}

TEST(Building, ARefusedOperationLeavesNoTrace) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {2, 3}), n = g.Int(1);
  g.TryAdd("MatMul", {x, x}, {}, "y");
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"'y'", "[2,3]"}));
  g.TryAdd("AddV2", {x, n}, {}, "y");
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"'y'", "float", "int32"}));
  g.TryAdd("NoSuchOp", {x}, {}, "y");
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"NoSuchOp"}));
  g.TryAdd("Neg", {x}, {}, "x");
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"'x'"}));
  EXPECT_EQ(g.size(), 2);
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 0);
  EXPECT_EQ(g.ShapeOf(g.Add("Neg", {x}, {}, "y")), "2,3");
}

TEST(Building, RefusesNullAndForeignInputs) {
  Graph g, other;
  const TF_Output x = g.Placeholder("x", {});
  g.TryAdd("AddV2", {x, {nullptr, 0}});
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"input 1 is null"}));
  g.TryAdd("AddV2", {x, other.Float(1)});
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"another graph"}));
  g.TryAdd("Neg", {{x.oper, 1}});
  EXPECT_TRUE(g.status.Is(TF_OUT_OF_RANGE));
}

TEST(Building, WhatTensorFlowChecksLateFailsOnlyWhenRun) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {});
  const TF_Output best = g.Add("ArgMax", {x, g.Int(0)}), negated = g.Add("Neg", {x});
  EXPECT_EQ(g.ShapeOf(best), "?");
  Session session(g);
  EXPECT_EQ(FloatsOf(session.Fetch(negated, {{x, FloatTensor({}, {1})}})), Floats{-1});
  session.TryRun({{x, FloatTensor({}, {1})}}, {best});
  EXPECT_TRUE(session.status.Is(TF_INVALID_ARGUMENT, {"ArgMax", "rank 1 or more"}));
}

TEST(Building, AnOpWithNoKernelFailsOnlyWhenRun) {
  Graph g;
  const TF_Output cast =
      g.Add("Cast", {g.Float(1)}, [](auto* d) { TF_SetAttrType(d, "DstT", TF_STRING); });
  Session session(g);
  session.TryRun({}, {cast});
  EXPECT_NE(session.status.code(), TF_OK);
}

TEST(Shapes, FollowPartlyKnownShapeArithmetic) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {-1, 4, 6}), shape = g.Add("Shape", {x});
  const auto dim = [&](int i) {
    return g.Add("StridedSlice", {shape, g.IntVector({i}), g.IntVector({i + 1}), g.IntVector({1})},
                 [](auto* d) { TF_SetAttrInt(d, "shrink_axis_mask", 1); });
  };
  const TF_Output width = g.Add("Mul", {dim(1), dim(2)});
  EXPECT_EQ(g.ShapeOf(g.Add("Reshape", {x, g.AddWithList("Pack", {dim(0), width})})), "-1,24");
  const TF_Output longer = g.AddWithList("ConcatV2", {shape, g.IntVector({5})}, {g.Int(0)});
  EXPECT_EQ(g.ShapeOf(g.Add("Fill", {longer, g.Float(0)})), "-1,4,6,5");
  const TF_Output fed = g.AddWithList("Pack", {g.Placeholder("n", {}, TF_INT32), g.Int(7)});
  EXPECT_EQ(g.ShapeOf(g.Add("Fill", {fed, g.Float(0)})), "-1,7");
  EXPECT_EQ(g.ShapeOf(g.Add("Sum", {x, g.Add("Sub", {g.Add("Rank", {x}), g.Int(1)})})), "-1,4");
}

TEST(Shapes, ReachThroughVariables) {
  Graph g;
  const auto describe = [](TF_OperationDescription* d) {
    TF_SetAttrType(d, "dtype", TF_FLOAT);
    TF_SetAttrShape(d, "shape", Dims{3, 2}.data(), 2);
  };
  const TF_Output handle = g.Add("Identity", {g.Add("VarHandleOp", {}, describe)});
  EXPECT_EQ(g.ShapeOf(handle), "");
  EXPECT_EQ(g.ShapeOf(g.Add("ReadVariableOp", {handle}, ReadsFloats)), "3,2");

  const TF_Output reference = g.Add("VariableV2", {}, describe);
  const TF_Output assigned = g.Add("Assign", {reference, g.Placeholder("x", {3, -1})});
  const TF_Output negated = g.Add("Neg", {assigned});
  EXPECT_EQ(g.ShapeOf(reference), "3,2");
  EXPECT_EQ(g.ShapeOf(negated), "3,2");
  EXPECT_EQ(TF_OperationOutputType(reference), TF_FLOAT + 100);
  EXPECT_EQ(TF_OperationInputType({assigned.oper, 0}), TF_FLOAT + 100);
  EXPECT_EQ(TF_OperationInputType({negated.oper, 0}), TF_FLOAT);
}

TEST(Shapes, CanBeRefinedButNotContradicted) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {-1, 3});
  TF_GraphSetTensorShape(g, x, Dims{2, -1}.data(), 2, g.status);
  EXPECT_EQ(g.ShapeOf(g.Add("Neg", {x})), "2,3");
  TF_GraphSetTensorShape(g, x, Dims{2, 4}.data(), 2, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
  TF_GraphGetTensorShape(g, x, Dims(1).data(), 1, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
}

TEST(Shapes, AreInferredAlongALongImportedChain) {
  Graph g, copy;
  TF_Output last = g.Placeholder("x", {5});
  for (int i = 0; i < 20'000; ++i) last = g.Add("Neg", {last});
  TF_GraphImportGraphDef(copy, g.Export().get(), NewImportOptions().get(), copy.status);
  EXPECT_EQ(copy.ShapeOf(copy.Find(NameOf(last).c_str())), "5");
}

TEST(Constants, AreEvaluatedOnRequest) {
  Graph g;
  const auto evaluate = [&](TF_Output output) {
    TF_Tensor* result = nullptr;
    return Own(TF_TryEvaluateConstant(g, output, &result, g.status) ? result : nullptr);
  };
  const TF_Output ones = g.Add("Fill", {g.IntVector({5000}), g.Float(1)});
  EXPECT_EQ(FloatsOf(evaluate(g.Add("Sum", {ones, g.Int(0)}))), Floats{5000});
  EXPECT_EQ(IntsOf(evaluate(g.Add("Size", {g.Placeholder("x", {2, 3})}))), Ints{6});
  EXPECT_EQ(evaluate(g.Add("Shape", {g.Placeholder("y", {2, -1})})), nullptr);
  EXPECT_EQ(evaluate(g.Add("RandomUniform", {g.IntVector({1})}, ReadsFloats)), nullptr);
  EXPECT_TRUE(g.status.IsOk());
}

TEST(Attributes, ScalarsComeBackAsTheyWereSet) {
  Graph g;
  TF_Operation* op = g.Add("NoOp", {}, [&](auto* d) {
                        TF_SetAttrString(d, "_s", "a\0b", 3);
                        TF_SetAttrInt(d, "_i", -7);
                        TF_SetAttrFloat(d, "_f", 0.5f);
                        TF_SetAttrBool(d, "_b", 2);
                        TF_SetAttrType(d, "_t", TF_INT64);
                        TF_SetAttrShape(d, "_shape", Dims{-1, 3}.data(), 2);
                        TF_SetAttrShape(d, "_unknown", nullptr, -1);
                        TF_SetAttrTensor(d, "_tensor", IntTensor({2}, {4, 5}).get(), g.status);
                        TF_SetAttrFuncName(d, "_function", "f", 1);
                      }).oper;
  const auto metadata = [&](const char* name) {
    const TF_AttrMetadata m = TF_OperationGetAttrMetadata(op, name, g.status);
    return Dims{m.is_list, m.list_size, m.type, m.total_size};
  };
  EXPECT_EQ(metadata("_s"), (Dims{0, -1, TF_ATTR_STRING, 3}));
  EXPECT_EQ(metadata("_f"), (Dims{0, -1, TF_ATTR_FLOAT, -1}));
  EXPECT_EQ(metadata("_shape"), (Dims{0, -1, TF_ATTR_SHAPE, 2}));
  EXPECT_EQ(metadata("_unknown"), (Dims{0, -1, TF_ATTR_SHAPE, -1}));
  EXPECT_EQ(metadata("_function")[2], TF_ATTR_FUNC);
  EXPECT_EQ(TF_OperationGetNumAttrs(op), 9);

  std::string text = "....";
  int64_t number = 0;
  float real = 0;
  unsigned char flag = 0;
  TF_DataType dtype = TF_FLOAT;
  Dims dims(2);
  TF_Tensor* tensor = nullptr;
  TF_OperationGetAttrString(op, "_s", text.data(), 4, g.status);
  TF_OperationGetAttrInt(op, "_i", &number, g.status);
  TF_OperationGetAttrFloat(op, "_f", &real, g.status);
  TF_OperationGetAttrBool(op, "_b", &flag, g.status);
  TF_OperationGetAttrType(op, "_t", &dtype, g.status);
  TF_OperationGetAttrShape(op, "_shape", dims.data(), 2, g.status);
  TF_OperationGetAttrTensor(op, "_tensor", &tensor, g.status);
  EXPECT_EQ(text, std::string("a\0b.", 4));
  EXPECT_EQ((Dims{number, flag, dtype, dims[0], dims[1]}), (Dims{-7, 1, TF_INT64, -1, 3}));
  EXPECT_EQ(real, 0.5f);
  EXPECT_EQ(IntsOf(Own(tensor)), (Ints{4, 5}));

  TF_OperationGetAttrInt(op, "_f", &number, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"float"}));
  TF_OperationGetAttrInt(op, "absent", &number, g.status);
  EXPECT_TRUE(g.status.Is(TF_NOT_FOUND, {"absent"}));
  metadata("absent");
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"absent"}));
}

TEST(Attributes, ListsComeBackAsTheyWereSet) {
  Graph g;
  const void* texts[] = {"ab", "cde"};
  const size_t lengths[] = {2, 3};
  const int64_t dims[] = {4, -1};
  const int64_t* shapes[] = {nullptr, dims};
  const int ranks[] = {-1, 2};
  TF_Operation* op = g.Add("NoOp", {}, [&](auto* d) {
                        TF_SetAttrStringList(d, "_texts", texts, lengths, 2);
                        TF_SetAttrShapeList(d, "_shapes", shapes, ranks, 2);
                        TF_SetAttrIntList(d, "_ints", dims, 2);
                        TF_SetAttrFloatList(d, "_none", nullptr, 0);
                      }).oper;
  EXPECT_EQ(TF_OperationGetAttrMetadata(op, "_texts", g.status).total_size, 5);
  EXPECT_EQ(TF_OperationGetAttrMetadata(op, "_shapes", g.status).total_size, 2);
  EXPECT_EQ(TF_OperationGetAttrMetadata(op, "_none", g.status).list_size, 0);

  void* starts[2];
  size_t sizes[2];
  char storage[5];
  TF_OperationGetAttrStringList(op, "_texts", starts, sizes, 2, storage, 4, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
  TF_OperationGetAttrStringList(op, "_texts", starts, sizes, 2, storage, 5, g.status);
  EXPECT_EQ(std::string(static_cast<char*>(starts[1]), sizes[1]), "cde");

  int64_t* got_shapes[2];
  Ints got_ranks(2);
  Dims numbers(2);
  TF_OperationGetAttrShapeList(op, "_shapes", got_shapes, got_ranks.data(), 2, numbers.data(), 2,
                               g.status);
  EXPECT_EQ(got_ranks, (Ints{-1, 2}));
  EXPECT_EQ(got_shapes[1][1], -1);
  numbers = {0, 0};
  TF_OperationGetAttrIntList(op, "_ints", numbers.data(), 1, g.status);
  EXPECT_EQ(numbers, (Dims{4, 0}));

  TF_Buffer* protos[2];
  TF_OperationGetAttrTensorShapeProtoList(op, "_shapes", protos, 2, g.status);
  const std::string unknown = TextOf(Own(protos[0])), known = TextOf(Own(protos[1]));
  EXPECT_EQ(unknown, "\x18\x01");
  const TF_Output x = g.Add("Placeholder", {}, [&](auto* d) {
    ReadsFloats(d);
    TF_SetAttrTensorShapeProto(d, "shape", known.data(), known.size(), g.status);
  });
  EXPECT_EQ(g.ShapeOf(x), "4,-1");
}

TEST(Attributes, CanChangeUnlessTheyChangeTypes) {
  Graph g;
  const TF_Output y = g.Add("LeakyRelu", {g.Float(-2)});
  TF_Buffer half{"\x25\0\0\0\x3f", 5}, float64{"\x30\x02", 2};
  TF_SetAttr(g, y.oper, "alpha", &half, g.status);
  EXPECT_EQ(FloatsOf(Session(g).Fetch(y)), Floats{-1});
  TF_SetAttr(g, y.oper, "T", &float64, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
}

// y = x * 2, after the operation "first".
Owned<TF_Buffer> Doubler() {
  Graph g;
  const TF_Output first = g.Add("NoOp", {}, {}, "first");
  const TF_Output x = g.Placeholder("x", {}), two = g.Constant(FloatTensor({}, {2}), "scope/two");
  const auto describe = [&](TF_OperationDescription* d) {
    TF_AddControlInput(d, first.oper);
    TF_ColocateWith(d, x.oper);
  };
  g.Add("Mul", {x, two}, describe, "y");
  return g.Export();
}

TEST(Importing, RenamesOnRequest) {
  Graph g;
  const ImportOptions options = NewImportOptions();
  const auto import = [&] {
    TF_GraphImportGraphDef(g, Doubler().get(), options.get(), g.status);
    return g.status.code();
  };
  EXPECT_EQ(import(), TF_OK);
  EXPECT_EQ(import(), TF_INVALID_ARGUMENT);
  EXPECT_EQ(g.size(), 4);
  TF_ImportGraphDefOptionsSetUniquifyNames(options.get(), 1);
  EXPECT_EQ(import(), TF_OK);
  EXPECT_EQ(NameOf(TF_OperationInput({g.Find("y_1").oper, 1})), "scope/two_1");

  TF_ImportGraphDefOptionsSetPrefix(options.get(), "scope");
  TF_ImportGraphDefOptionsSetUniquifyPrefix(options.get(), 1);
  TF_ImportGraphDefOptionsSetDefaultDevice(options.get(), "/cpu:0");
  EXPECT_EQ(import(), TF_OK);
  TF_Operation* y = g.Find("scope_1/y").oper;
  EXPECT_STREQ(TF_OperationDevice(y), "/cpu:0");
  const Owned<TF_Buffer> colocation = Own(TF_NewBuffer());
  TF_OperationGetAttrValueProto(y, "_class", colocation.get(), g.status);
  EXPECT_TRUE(TextOf(colocation).ends_with("loc:@scope_1/x"));
}

TEST(Importing, MapsInputsAndReportsResults) {
  Graph g;
  const TF_Output five = g.Float(5), before = g.Add("NoOp", {}), instead = g.Add("NoOp", {});
  const ImportOptions options = NewImportOptions();
  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "x", 0, five);
  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "absent", 3, five);
  TF_ImportGraphDefOptionsRemapControlDependency(options.get(), "first", instead.oper);
  TF_ImportGraphDefOptionsAddControlDependency(options.get(), before.oper);
  TF_ImportGraphDefOptionsAddReturnOutput(options.get(), "y", 0);
  TF_ImportGraphDefOptionsAddReturnOutput(options.get(), "x", 0);
  TF_ImportGraphDefOptionsAddReturnOperation(options.get(), "scope/two");
  const Owned<TF_ImportGraphDefResults> results(
      TF_GraphImportGraphDefWithResults(g, Doubler().get(), options.get(), g.status),
      TF_DeleteImportGraphDefResults);
  ASSERT_TRUE(g.status.IsOk());

  int count = 0;
  TF_Output* outputs = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results.get(), &count, &outputs);
  ASSERT_EQ(count, 2);
  EXPECT_EQ(outputs[1].oper, five.oper);
  EXPECT_EQ(FloatsOf(Session(g).Fetch(outputs[0])), Floats{10});

  TF_Operation **opers = nullptr, *control = nullptr;
  TF_ImportGraphDefResultsReturnOperations(results.get(), &count, &opers);
  EXPECT_EQ(TF_OperationGetControlInputs(opers[0], &control, 1), 1);
  EXPECT_EQ(control, before.oper);
  EXPECT_EQ(TF_OperationGetControlInputs(outputs[0].oper, &control, 1), 1);
  EXPECT_EQ(control, instead.oper);

  const char** names = nullptr;
  int* indexes = nullptr;
  TF_ImportGraphDefResultsMissingUnusedInputMappings(results.get(), &count, &names, &indexes);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(names[0], "absent");
  EXPECT_EQ(indexes[0], 3);
}

TEST(Importing, AFailureLeavesTheGraphAsItWas) {
  Graph g;
  ImportOptions options = NewImportOptions();
  TF_ImportGraphDefOptionsAddInputMapping(options.get(), "x", 0, g.Int(1));
  TF_GraphImportGraphDef(g, Doubler().get(), options.get(), g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"'y'", "float", "int32"}));

  options = NewImportOptions();
  TF_ImportGraphDefOptionsAddReturnOutput(options.get(), "y", 1);
  TF_Output output;
  TF_GraphImportGraphDefWithReturnOutputs(g, Doubler().get(), options.get(), &output, 1, g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"'y'"}));

  const TF_Buffer garbage{"\x0a\x7f", 2};
  TF_GraphImportGraphDef(g, &garbage, options.get(), g.status);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT));
  EXPECT_EQ(g.size(), 1);
}

// Gives the second half of its argument, negated.
Owned<TF_Function> SecondHalf() {
  Graph g;
  const TF_Output x = g.Placeholder("1st/Input", {-1});
  const TF_Output halves =
      g.Add("Split", {g.Int(0), x}, [](auto* d) { TF_SetAttrInt(d, "num_split", 2); });
  const TF_Output y = g.Add("Neg", {{halves.oper, 1}});
  return Own(TF_GraphToFunction(g, "SecondHalf", 0, -1, nullptr, 1, &x, 1, &y, nullptr, nullptr,
                                "A description.", g.status));
}

TEST(Functions, AreCalledByNameAndSurviveExport) {
  Graph g, copy;
  const Owned<TF_Buffer> proto = Own(TF_NewBuffer());
  TF_FunctionToFunctionDef(SecondHalf().get(), proto.get(), g.status);
  const auto function = Own(TF_FunctionImportFunctionDef(proto->data, proto->length, g.status));
  TF_GraphCopyFunction(g, function.get(), nullptr, g.status);
  TF_GraphCopyFunction(g, function.get(), nullptr, g.status);
  EXPECT_EQ(TF_GraphNumFunctions(g), 1);
  g.Add("SecondHalf", {g.Placeholder("x", {4})}, {}, "y");

  TF_GraphImportGraphDef(copy, g.Export().get(), NewImportOptions().get(), copy.status);
  const Feed feed{copy.Find("x"), FloatTensor({4}, {1, 2, 3, 4})};
  EXPECT_EQ(FloatsOf(Session(copy).Fetch(copy.Find("y"), {feed})), (Floats{-3, -4}));
  TF_Function* found = nullptr;
  ASSERT_EQ(TF_GraphGetFunctions(copy, &found, 1, copy.status), 1);
  EXPECT_STREQ(TF_FunctionName(Own(found).get()), "SecondHalf");
}

TEST(Functions, PassShapesOn) {
  Graph g;
  TF_GraphCopyFunction(g, SecondHalf().get(), nullptr, g.status);
  EXPECT_EQ(g.ShapeOf(g.Add("SecondHalf", {g.Placeholder("x", {6})})), "3");
}

TEST(Functions, KeepAttributes) {
  const Status status;
  const Owned<TF_Function> function = SecondHalf();
  const Owned<TF_Buffer> value = Own(TF_NewBuffer());
  TF_FunctionGetAttrValueProto(function.get(), "_n", value.get(), status);
  EXPECT_TRUE(status.Is(TF_INVALID_ARGUMENT));
  TF_FunctionSetAttrValueProto(function.get(), "_n", "\x18\x01", 2, status);
  TF_FunctionSetAttrValueProto(function.get(), "_n", "\x18\x02", 2, status);
  TF_FunctionGetAttrValueProto(function.get(), "_n", value.get(), status);
  EXPECT_EQ(TextOf(value), "\x18\x02");
}

TEST(Functions, NeedEveryInputOfTheirBody) {
  Graph g;
  const TF_Output x = g.Placeholder("x", {}), y = g.Add("Mul", {x, g.Placeholder("forgotten", {})});
  EXPECT_EQ(TF_GraphToFunction(g, "f", 0, 1, &y.oper, 1, &x, 1, &y, nullptr, nullptr, "", g.status),
            nullptr);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"forgotten"}));
}

Graph::LoopPart Below(int limit) {
  return [=](Graph& g, const TF_Output* v) {
    return std::vector{g.Add("Less", {v[0], g.Int(limit)})};
  };
}

// Counts to 3 four times over.
TF_Output AddNestedLoops(Graph& graph) {
  const auto inner = [](Graph& g, const TF_Output* v) {
    return std::vector{g.Add("AddV2", {v[0], g.Int(1)}), g.Add("AddV2", {v[1], g.Int(1)})};
  };
  const auto outer = [&](Graph& g, const TF_Output* v) {
    return std::vector{g.Add("AddV2", {v[0], g.Int(1)}),
                       g.While("inner", {g.Int(0), v[1]}, Below(3), inner)[1]};
  };
  return graph.While("outer", {graph.Int(0), graph.Int(0)}, Below(4), outer)[1];
}

TEST(Loops, NestAndSurviveExport) {
  Graph g, copy;
  const TF_Output total = AddNestedLoops(g);
  ASSERT_TRUE(g.status.IsOk());
  EXPECT_EQ(IntsOf(Session(g).Fetch(total)), Ints{12});
  TF_GraphImportGraphDef(copy, g.Export().get(), NewImportOptions().get(), copy.status);
  EXPECT_EQ(IntsOf(Session(copy).Fetch(copy.Find(NameOf(total).c_str()))), Ints{12});
}

TEST(Loops, MayShareANameAndPassAVariableThrough) {
  Graph g;
  const auto step = [](Graph& body, const TF_Output* v) {
    return std::vector{body.Add("AddV2", {v[0], v[1]}), v[1]};
  };
  const std::vector<TF_Output> first = g.While("loop", {g.Int(0), g.Int(3)}, Below(10), step);
  EXPECT_EQ(IntsOf(Session(g).Fetch(g.While("loop", first, Below(20), step)[0])), Ints{21});
}

TEST(Loops, AMistakeLeavesTheGraphAsItWas) {
  Graph g;
  TF_Output start = g.Int(0);
  const auto same = [](Graph&, const TF_Output* v) { return std::vector{v[0]}; };
  g.While("loop", {start}, same, same);
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"bool"}));
  g.While("loop", {start}, Below(1), [](Graph& b, auto*) { return std::vector{b.Float(1)}; });
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"float", "int32"}));
  g.While("loop", {start}, Below(1), [](Graph&, auto*) { return std::vector<TF_Output>(); });
  EXPECT_TRUE(g.status.Is(TF_INVALID_ARGUMENT, {"body_outputs[0]"}));
  const TF_WhileParams abandoned = TF_NewWhile(g, &start, 1, g.status);
  TF_AbortWhile(&abandoned);
  EXPECT_EQ(g.size(), 1);
  EXPECT_EQ(TF_OperationOutputNumConsumers(start), 0);
}

}  // namespace
}  // namespace client
