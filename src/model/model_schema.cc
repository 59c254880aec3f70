#include "model/model_schema.h"

#include <string>

#include "base/format.h"
#include "tensor/dtype.h"

namespace tailrace {
namespace {

constexpr std::string_view kMessages = R"(
message SavedModel saved_model_schema_version=1:int meta_graphs=2:MetaGraphDef;
message MetaGraphDef meta_info_def=1:MetaInfoDef graph_def=2:GraphDef saver_def=3:SaverDef
  collection_def=4:CollectionEntry signature_def=5:SignatureEntry asset_file_def=6:AssetFileDef
  object_graph_def=7:ignored;
message MetaInfoDef meta_graph_version=1:bytes stripped_op_list=2:OpList any_info=3:Any
  tags=4:bytes tensorflow_version=5:bytes tensorflow_git_version=6:bytes
  stripped_default_attrs=7:bool function_aliases=8:StringEntry;
message SaverDef filename_tensor_name=1:bytes save_tensor_name=2:bytes restore_op_name=3:bytes
  max_to_keep=4:int sharded=5:bool keep_checkpoint_every_n_hours=6:float
  version=7:CheckpointFormatVersion;
enum CheckpointFormatVersion LEGACY=0 V1=1 V2=2;
message AssetFileDef tensor_info=1:TensorInfo filename=2:bytes;

message CollectionEntry key=1:bytes value=2:CollectionDef;
message CollectionDef node_list=1:BytesList bytes_list=2:BytesList int64_list=3:Int64List
  float_list=4:FloatList any_list=5:AnyList;
message BytesList value=1:bytes;
message Int64List value=1:int;
message FloatList value=1:float;
message AnyList value=1:Any;

message SignatureEntry key=1:bytes value=2:SignatureDef;
message SignatureDef inputs=1:TensorInfoEntry outputs=2:TensorInfoEntry method_name=3:bytes
  defaults=4:TensorEntry;
message TensorInfoEntry key=1:bytes value=2:TensorInfo;
message TensorEntry key=1:bytes value=2:TensorProto;
message TensorInfo name=1:bytes dtype=2:DataType tensor_shape=3:TensorShapeProto
  coo_sparse=4:CooSparse composite_tensor=5:CompositeTensor;
message CooSparse values_tensor_name=1:bytes indices_tensor_name=2:bytes
  dense_shape_tensor_name=3:bytes;
message CompositeTensor type_spec=1:ignored components=2:TensorInfo;

message GraphDef node=1:NodeDef library=2:FunctionDefLibrary version=3:int versions=4:VersionDef
  debug_info=5:ignored;
message VersionDef producer=1:int min_consumer=2:int bad_consumers=3:int;
message NodeDef name=1:bytes op=2:bytes input=3:bytes device=4:bytes attr=5:AttrEntry
  experimental_debug_info=6:ignored experimental_type=7:ignored;
message AttrEntry key=1:bytes value=2:AttrValue;
message AttrValue list=1:ListValue s=2:bytes i=3:int f=4:float b=5:bool type=6:DataType
  shape=7:TensorShapeProto tensor=8:TensorProto placeholder=9:bytes func=10:NameAttrList;
message ListValue s=2:bytes i=3:int f=4:float b=5:bool type=6:DataType shape=7:TensorShapeProto
  tensor=8:TensorProto func=9:NameAttrList;
message NameAttrList name=1:bytes attr=2:AttrEntry;

message FunctionDefLibrary function=1:FunctionDef gradient=2:GradientDef
  registered_gradients=3:ignored;
message GradientDef function_name=1:bytes gradient_func=2:bytes;
message FunctionDef signature=1:OpDef node_def=3:NodeDef ret=4:StringEntry attr=5:AttrEntry
  control_ret=6:StringEntry arg_attr=7:ArgAttrEntry resource_arg_unique_id=8:IntEntry;
message ArgAttrEntry key=1:int value=2:ArgAttrs;
message ArgAttrs attr=1:AttrEntry;

message OpList op=1:OpDef;
message OpDef name=1:bytes input_arg=2:ArgDef output_arg=3:ArgDef attr=4:AttrDef summary=5:bytes
  description=6:bytes deprecation=8:OpDeprecation is_aggregate=16:bool is_stateful=17:bool
  is_commutative=18:bool allows_uninitialized_input=19:bool control_output=20:bytes
  is_distributed_communication=21:bool;
message ArgDef name=1:bytes description=2:bytes type=3:DataType type_attr=4:bytes
  number_attr=5:bytes type_list_attr=6:bytes handle_data=7:DtypeAndShape is_ref=16:bool
  experimental_full_type=17:ignored;
message AttrDef name=1:bytes type=2:bytes default_value=3:AttrValue description=4:bytes
  has_minimum=5:bool minimum=6:int allowed_values=7:AttrValue;
message OpDeprecation version=1:int explanation=2:bytes;

message TensorProto dtype=1:DataType tensor_shape=2:TensorShapeProto version_number=3:int
  tensor_content=4:bytes float_val=5:float double_val=6:double int_val=7:int string_val=8:bytes
  scomplex_val=9:float int64_val=10:int bool_val=11:bool dcomplex_val=12:double half_val=13:int
  resource_handle_val=14:ResourceHandleProto variant_val=15:VariantTensorDataProto
  uint32_val=16:int uint64_val=17:int float8_val=18:bytes;
message TensorShapeProto dim=2:Dim unknown_rank=3:bool;
message Dim size=1:int name=2:bytes;
message ResourceHandleProto device=1:bytes container=2:bytes name=3:bytes hash_code=4:int
  maybe_type_name=5:bytes dtypes_and_shapes=6:DtypeAndShape;
message DtypeAndShape dtype=1:DataType shape=2:TensorShapeProto;
message VariantTensorDataProto type_name=1:bytes metadata=2:bytes tensors=3:TensorProto;

message Any type_url=1:bytes value=2:bytes;
message StringEntry key=1:bytes value=2:bytes;
message IntEntry key=1:int value=2:int;
)";

std::string DataTypeDeclaration() {
  // In the order of their codes.
  constexpr const char* kNames[] = {"INVALID",
                                    "FLOAT",
                                    "DOUBLE",
                                    "INT32",
                                    "UINT8",
                                    "INT16",
                                    "INT8",
                                    "STRING",
                                    "COMPLEX64",
                                    "INT64",
                                    "BOOL",
                                    "QINT8",
                                    "QUINT8",
                                    "QINT32",
                                    "BFLOAT16",
                                    "QINT16",
                                    "QUINT16",
                                    "UINT16",
                                    "COMPLEX128",
                                    "HALF",
                                    "RESOURCE",
                                    "VARIANT",
                                    "UINT32",
                                    "UINT64",
                                    "FLOAT8_E5M2",
                                    "FLOAT8_E4M3FN",
                                    "FLOAT8_E4M3FNUZ",
                                    "FLOAT8_E4M3B11FNUZ",
                                    "FLOAT8_E5M2FNUZ",
                                    "INT4",
                                    "UINT4"};
  std::string declaration = "enum DataType";
  for (int code = 0; const char* name : kNames) {
    declaration += Format(" DT_{0}={1} DT_{0}_REF={2}", name, code, code + kRefOffset);
    ++code;
  }
  return declaration + ";";
}

}  // namespace

const wire::TextSchema& ModelSchema() {
  static const wire::TextSchema schema(std::string(kMessages) + DataTypeDeclaration());
  return schema;
}

}  // namespace tailrace
