// Shape checks that the ops which resample images share.
#pragma once

#include <string_view>

#include "op/shape_rules.h"

namespace tailrace {

// Input 0 as [batch, height, width, channels], with at least one pixel in each image.
inline Shape NonEmptyImages(const ShapeContext& c) {
  Shape images = WithRank(c.shape(0), 4, "images");
  TR_REQUIRE(images[1] != 0 && images[2] != 0, "images of shape {} have no pixels", images);
  return images;
}

// [batch, height, width, channels], where the given input holds a positive height and width.
inline Shape ImagesOfSize(ShapeContext& c, int64_t batch, int input, std::string_view what,
                          int64_t channels) {
  TR_REQUIRE(c.shape(input).IsCompatibleWith({2}), "{} must have shape [2], not {}", what,
             c.shape(input));
  const Shape size = WithRank(c.ShapeValue(input), 2, what);
  TR_REQUIRE(size[0] != 0 && size[1] != 0, "{} must be positive, but is {}", what, size);
  return {batch, size[0], size[1], channels};
}

}  // namespace tailrace
