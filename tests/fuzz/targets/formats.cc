// Targets that read one value from memory.
#include "cli/values/csv_value.h"
#include "cli/values/json_value.h"
#include "cli/values/npy.h"
#include "eager/eager_op.h"
#include "fuzz/targets/targets.h"
#include "graph/function_library.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "graph/op_def_proto.h"
#include "model/meta_graph.h"
#include "model/model_schema.h"
#include "op/attr_proto.h"
#include "tensor/tensor_proto.h"
#include "wire/text_format.h"

namespace tailrace::fuzz {
namespace {

using Types = std::vector<DType>;

constexpr DType kValueTypes[] = {DType::kFloat32, DType::kInt64,   DType::kString,   DType::kUInt8,
                                 DType::kBool,    DType::kFloat16, DType::kComplex64};

void AttemptOp(std::string_view name, const std::vector<Tensor>& inputs,
               const std::vector<Attr>& attrs) {
  Attrs values;
  for (const Attr& attr : attrs) values.Set(attr.name, attr.value);
  Attempt([&] { RunOp(*MakeRef<EagerContext>(1), name, inputs, values); });
}

Tensor Strings(std::initializer_list<std::string_view> texts) {
  Tensor tensor(DType::kString, {std::ssize(texts)});
  std::copy(texts.begin(), texts.end(), tensor.data<TString>());
  return tensor;
}

}  // namespace

void ReadWire(std::string_view input) {
  const SharedBytes proto(input, nullptr);
  Attempt([&] { EncodeShape(DecodeShape(input)); });
  Attempt([&] { EncodeTensor(DecodeTensor(proto)); });
  Attempt([&] { EncodeOpDef(Function(proto).signature()); });
  for (const Attrs attrs = DecodeNodeDef(proto).attrs; const Attr& attr : attrs.entries()) {
    attr.value.Hash();
    ToString(attr.value);
    DecodeAttrValue(SharedBytes(EncodeAttrValue(attr.value)));
    if (const auto* tensor = attr.value.get_if<TensorAttr>()) EncodeTensor(tensor->get());
  }
}

void ReadText(std::string_view input) {
  Attempt([&] { DecodeMetaGraphs(wire::TextToBinary(input, ModelSchema(), "SavedModel")); });
  ImportGraphDef(*MakeRef<Graph>(),
                 SharedBytes(wire::TextToBinary(input, ModelSchema(), "GraphDef")));
}

// The features "f", "i" and "s" are floats, integers and strings, asked for in every form.
void ReadExample(std::string_view input) {
  const Types types = {DType::kFloat32, DType::kInt64, DType::kString};
  const Types splits = {DType::kInt32, DType::kInt64, DType::kInt64};
  const Tensor batch = Strings({input, "", input}), keys = Strings({"f", "i", "s"});
  const Tensor none = Strings({});
  const Tensor floats = Tensor::Zeros(DType::kFloat32, {2}), integer = Tensor::Scalar(int64_t{7});
  const Tensor text = Tensor::OfString("");
  const std::vector<Shape> shapes = {{2}, {kUnknownDim, 2}, {kUnknownDim}};

  AttemptOp("ParseExampleV2", {batch, none, none, keys, none, floats, integer, text},
            {{"Tdense", types},
             {"dense_shapes", shapes},
             {"num_sparse", 0},
             {"sparse_types", Types()},
             {"ragged_value_types", Types()},
             {"ragged_split_types", Types()}});
  AttemptOp("ParseExampleV2", {batch, none, keys, none, keys},
            {{"Tdense", Types()},
             {"dense_shapes", std::vector<Shape>()},
             {"num_sparse", 3},
             {"sparse_types", types},
             {"ragged_value_types", types},
             {"ragged_split_types", splits}});
  const Tensor may_be_missing = Tensor::Of<bool>({3}, {true, true, true});
  AttemptOp("ParseSequenceExampleV2",
            {batch, none, keys, none, none, none, keys, none, may_be_missing},
            {{"Ncontext_sparse", 3},
             {"Tcontext_dense", Types()},
             {"context_sparse_types", types},
             {"Nfeature_list_dense", 3},
             {"feature_list_dense_types", types},
             {"feature_list_dense_shapes", std::vector<Shape>{{2}, {2}, {}}}});
  AttemptOp("ParseSequenceExampleV2",
            {batch, none, none, none, none, keys, none, keys, Tensor(DType::kBool, {0})},
            {{"Tcontext_dense", Types()},
             {"Nfeature_list_sparse", 3},
             {"feature_list_sparse_types", types},
             {"feature_list_ragged_value_types", types},
             {"feature_list_ragged_split_types", splits}});
}

void ReadWav(std::string_view input) {
  const Tensor file = Tensor::OfString(input);
  AttemptOp("DecodeWav", {file}, {});
  AttemptOp("DecodeWav", {file}, {{"desired_channels", 3}, {"desired_samples", 5}});
}

void ReadImage(std::string_view input) {
  const Tensor file = Tensor::OfString(input);
  AttemptOp("DecodeImage", {file}, {{"dtype", DType::kUInt16}});
  AttemptOp("DecodeImage", {file}, {{"channels", static_cast<int>(input.size() % 5)}});
}

void ReadNpy(std::string_view input) { EncodeTensor(cli::DecodeNpy(input)); }

void ReadCsv(std::string_view input) {
  std::vector<std::string> notes;
  for (DType dtype : kValueTypes) Attempt([&] { cli::ParseCsvTensor(input, "x", dtype, notes); });
  AttemptOp("DecodeCSV",
            {Tensor::OfString(input), Tensor::Zeros(DType::kFloat32, {1}),
             Tensor(DType::kInt64, {0}), Strings({"default"})},
            {});
}

void ReadJson(std::string_view input) {
  for (DType dtype : kValueTypes) Attempt([&] { cli::ParseJsonTensor(input, dtype); });
}

}  // namespace tailrace::fuzz
