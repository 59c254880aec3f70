// Attribute values from C arguments, which graph and eager setters spell alike. All are copies.
#pragma once

#include "op/schema.h"
#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_tensor.h"

namespace tailrace::capi {

AttrValue StringArg(const void* value, size_t length);
AttrValue FunctionNameArg(const char* name, size_t length);
AttrValue TensorArg(const TF_Tensor* value);
AttrValue ProtoArg(const void* proto, size_t length);

AttrValue ListArg(const int64_t* values, int count);
AttrValue ListArg(const float* values, int count);
AttrValue ListArg(const unsigned char* values, int count);
AttrValue ListArg(const TF_DataType* values, int count);
AttrValue ListArg(TF_Tensor* const* values, int count);
AttrValue StringListArg(const void* const* values, const size_t* lengths, int count);
AttrValue ShapeListArg(const int64_t* const* dims, const int* num_dims, int count);

// For a list, the type of its items.
TF_AttrType ToAttrType(AttrKind kind);

// How many tensors the argument of this name stands for.
int ArgumentLength(const std::vector<ArgSchema>& arguments, const char* name, const Attrs& attrs);

}  // namespace tailrace::capi
