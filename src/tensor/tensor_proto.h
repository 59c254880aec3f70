// TensorProto and TensorShapeProto.
#pragma once

#include <string>
#include <string_view>

#include "base/shared_bytes.h"
#include "tensor/tensor.h"

namespace tailrace {

Shape DecodeShape(std::string_view proto);
std::string EncodeShape(const Shape& shape);

// The dtype and shape alone, as an unallocated tensor.
Tensor DecodeTensorHeader(std::string_view proto);
Tensor DecodeTensor(std::string_view proto);
// Shares the proto's bytes when they are large and aligned.
Tensor DecodeTensor(const SharedBytes& proto);

// As TensorFlow's SerializeTensor writes it: the values go in `tensor_content`.
std::string EncodeTensor(const Tensor& tensor);

}  // namespace tailrace
