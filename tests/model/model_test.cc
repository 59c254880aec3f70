#include "model/model.h"

#include <cmath>
#include <cstdio>

#include "base/file.h"
#include "model/model_schema.h"
#include "support/ops.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"
#include "wire/text_format.h"

namespace tailrace {
namespace {

using test::ErrorOf;
using test::Values;

constexpr const char* kDemoModel = "examples/digits/model";

testing::AssertionResult Says(const Error& error, Code code, std::string_view phrase) {
  if (error.code() == code && error.message().find(phrase) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << static_cast<int>(error.code()) << ": " << error.message();
}

TEST(ModelTest, RunsByKeyOrByTensorName) {
  const Ref<Model> model = Model::LoadSavedModel(kDemoModel);
  const Signature& signature = model->GetSignature();
  const Tensor image = Tensor::Zeros(DType::kFloat32, {2, 8, 8, 1});
  const NamedTensor by_key{"image", image};
  const NamedTensor by_name{signature.inputs[0].tensor_name, image};
  const Tensor scores = model->Run(signature, {&by_key, 1})[0];
  EXPECT_EQ(ToString(scores), "float32[2,10]");
  EXPECT_TRUE(Identical(scores, model->Run(signature, {&by_name, 1})[0]));
}

TEST(ModelTest, RefusesBadInputsNamingBothSides) {
  const Ref<Model> model = Model::LoadSavedModel(kDemoModel);
  const auto refuses = [&](const std::vector<NamedTensor>& inputs, std::string_view phrase) {
    return Says(ErrorOf([&] { model->Run(model->GetSignature(), inputs); }), Code::kInvalidArgument,
                phrase);
  };
  const Tensor image = Tensor::Zeros(DType::kFloat32, {1, 8, 8, 1});
  EXPECT_TRUE(refuses({}, "'image' is missing"));
  EXPECT_TRUE(refuses({{"img", image}}, "no input 'img'; its inputs are: 'image' float32"));
  EXPECT_TRUE(refuses({{"image", image}, {"image", image}}, "twice"));
  EXPECT_TRUE(refuses({{"image", Tensor::Zeros(DType::kInt32, {1, 8, 8, 1})}},
                      "must be float32, but the value is int32"));
  EXPECT_TRUE(
      refuses({{"image", image.Reshaped({64})}}, "shape [?,8,8,1], but the value has shape [64]"));
}

TEST(ModelTest, LoadsIntoTheCallersEmptyGraph) {
  const LoadOptions options{.graph = MakeRef<Graph>()};
  const Ref<Model> model = Model::LoadSavedModel(kDemoModel, options);
  EXPECT_EQ(&model->graph(), options.graph.get());
  EXPECT_FALSE(wire::FindBytes(model->meta_graph().view(), 2).empty());
  const int size = options.graph->size();
  EXPECT_TRUE(Says(ErrorOf([&] { Model::LoadSavedModel(kDemoModel, options); }),
                   Code::kInvalidArgument, "must be empty"));
  EXPECT_EQ(options.graph->size(), size);
}

TEST(ModelTest, AFailedLoadLeavesTheCallersGraphEmpty) {
  const std::string folder = testing::TempDir() + "tailrace_model_without_variables";
  const std::string file = JoinPath(folder, "saved_model.pb");
  WriteFile(file, ReadFile(JoinPath(kDemoModel, "saved_model.pb")));
  const LoadOptions options{.graph = MakeRef<Graph>()};
  EXPECT_TRUE(Says(ErrorOf([&] { Model::LoadSavedModel(folder, options); }), Code::kNotFound,
                   "variables.index' is missing"));
  EXPECT_EQ(options.graph->size(), 0);
  EXPECT_TRUE(options.graph->library()->All().empty());
  EXPECT_TRUE(Model::LoadSavedModel(kDemoModel, options));
  std::remove(file.c_str());
  std::remove(folder.c_str());
}

TEST(ModelTest, LoadSavedModelTakesOnlyTheFolderItself) {
  const auto error_of = [](const char* path) {
    return ErrorOf([&] { Model::LoadSavedModel(path); });
  };
  EXPECT_TRUE(Says(error_of("examples/digits"), Code::kNotFound, kDemoModel));
  EXPECT_TRUE(Says(error_of("examples/digits/model/saved_model.pb"), Code::kNotFound,
                   "the folder that holds it"));
}

Tensor TensorFromText(std::string_view text) {
  return DecodeTensor(wire::TextToBinary(text, ModelSchema(), "TensorProto"));
}

TEST(TextFormatTest, ReadsEverySpellingOfANumber) {
  EXPECT_EQ(Values<int64_t>(TensorFromText(
                "dtype: DT_INT64, tensor_shape: <dim {size: 4}>;  # a comment\n"
                "int64_val: [-9223372036854775808, 0x1F, 017] int64_val: [] int64_val: 0")),
            (std::vector<int64_t>{INT64_MIN, 31, 15, 0}));
  EXPECT_EQ(Values<float>(TensorFromText(
                "dtype: 1 tensor_shape {dim [{size: 4}]} float_val: [1.5f, -inf, 1e+2, .5]")),
            (std::vector<float>{1.5, -INFINITY, 100, 0.5}));
}

TEST(TextFormatTest, ReadsEscapesAndJoinsStrings) {
  const Tensor text =
      TensorFromText(R"(dtype: DT_STRING string_val: "\0\3771\x41\n\"#" '\u00e9\ud83d\ude00')");
  EXPECT_EQ(text.scalar<TString>().view(), std::string(1, '\0') + "\3771A\n\"#\u00e9\U0001f600");
}

TEST(TextFormatTest, RefusesBadText) {
  const auto refuses = [](std::string_view text, std::string_view phrase) {
    return Says(ErrorOf([&] { wire::TextToBinary(text, ModelSchema(), "GraphDef"); }),
                Code::kInvalidArgument, phrase);
  };
  EXPECT_TRUE(refuses("node {", "cut short"));
  EXPECT_TRUE(refuses("node { name: \"a\\", "cut short"));
  EXPECT_TRUE(refuses("node { name: 1 }", "a string in quotes"));
  EXPECT_TRUE(refuses("\nversion: 1.5", "line 2, column 10: '1.5' is not a 64-bit integer"));
  EXPECT_TRUE(refuses("node { attr { value { type: DT_REAL } } }", "not a value of DataType"));
  std::string deep = "debug_info {";
  for (int i = 0; i < 100'000; ++i) deep += "a {";
  EXPECT_TRUE(refuses(deep, "nest more than 100 deep"));
}

}  // namespace
}  // namespace tailrace
