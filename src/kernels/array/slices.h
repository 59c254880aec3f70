#pragma once

#include "kernels/array/region.h"

namespace tailrace {

// What a StridedSlice with these attributes and inputs picks. `whole` need not be allocated.
Region SubscriptedPart(const Attrs& attrs, const Tensor& whole, const Tensor& begin,
                       const Tensor& end, const Tensor& strides);

}  // namespace tailrace
