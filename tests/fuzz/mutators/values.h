// Tensors and attributes: ordinary ones, and hostile changes to them.
#pragma once

#include "fuzz/mutators/random.h"
#include "op/schema.h"

namespace tailrace::fuzz {

// One that a constant can have, among those allowed. An empty set allows all.
DType OrdinaryDType(DTypeSet allowed, Random& random);
Tensor OrdinaryTensor(DType dtype, const Shape& shape, Random& random);
// Of kind kNone if there is no making one up, as for a function.
AttrValue OrdinaryAttr(const AttrSchema& attr, Random& random);

Shape MutateShape(Shape shape, Random& random);
// The same elements, repeated or cut to fit.
Tensor Resized(const Tensor& tensor, const Shape& shape);
Tensor MutateTensor(const Tensor& tensor, Random& random);
AttrValue MutateAttr(AttrValue value, Random& random);

}  // namespace tailrace::fuzz
