#pragma once

#include "plan/rewriter.h"

namespace tailrace {

// A rule for SpaceToBatchND, a convolution and BatchToSpaceND, which is how TensorFlow writes a
// dilated convolution.
bool FuseDilation(Rewriter& rewriter, const Instruction& root);

}  // namespace tailrace
