// A tensor's values as text, in TensorFlow's two styles. A negative limit shows everything.
#pragma once

#include <cstdint>
#include <string>

#include "tensor/tensor.h"

namespace tailrace {

// The first `limit` elements on one line, as assertions show them: "[1 2][3...]...".
std::string SummarizeLeading(const Tensor& tensor, int64_t limit);

// `limit` items from both ends of each dimension, as tf.print shows them: "[0 1 ... 8 9]".
std::string SummarizeEnds(const Tensor& tensor, int64_t limit);

}  // namespace tailrace
