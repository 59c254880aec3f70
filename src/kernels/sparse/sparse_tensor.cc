#include "kernels/sparse/sparse_tensor.h"

#include "op/shape_rules.h"

namespace tailrace {

SparseDims MergeSparseDims(const Shape& indices, const Shape& values, const Shape& dense_shape) {
  WithRank(indices, 2, "the indices");
  WithRank(values, 1, "the values");
  WithRank(dense_shape, 1, "the dense shape");
  return {MergeDims(indices[0], values[0], "the numbers of indices and values"),
          MergeDims(indices[1], dense_shape[0], "the ranks of the indices and the dense shape")};
}

Shape ReadDenseShape(const Tensor& dense_shape) {
  TR_REQUIRE(dense_shape.size() <= kMaxRank, "rank {} is over the limit of {}", dense_shape.size(),
             kMaxRank);
  Shape shape(dense_shape.span<int64_t>());
  TR_REQUIRE(shape.num_elements() >= 0, "the dense shape {} has a negative dimension",
             shape.dims());
  return shape;
}

}  // namespace tailrace
