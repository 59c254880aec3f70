#include "plan/fuse.h"

#include "plan/fuse_dilation.h"
#include "plan/fuse_elementwise.h"
#include "plan/narrow.h"
#include "plan/rewriter.h"

namespace tailrace {

Tensor DerivedConstants::Intern(Tensor vector) {
  if (by_bytes_.size() > 2 * size_after_sweep_ + 64) {
    std::erase_if(by_bytes_, [](const auto& entry) { return entry.second.is_exclusive(); });
    size_after_sweep_ = by_bytes_.size();
  }
  std::string bytes(reinterpret_cast<const char*>(vector.bytes()), vector.byte_size());
  return by_bytes_.try_emplace(std::move(bytes), std::move(vector)).first->second;
}

void Fuse(Flow& flow, DerivedConstants& derived) {
  // These come first, as a layer would otherwise absorb the start of their patterns.
  Rewriter::Apply(flow, [](Rewriter& rewriter, const Instruction& root) {
    return FuseActivation(rewriter, root) || FuseLayerNorm(rewriter, root) ||
           FuseCell(rewriter, root) || FuseTransposes(rewriter, root) ||
           FuseDilation(rewriter, root);
  });
  Rewriter::Apply(flow, [&](Rewriter& rewriter, const Instruction& root) {
    return FuseIntoLayer(rewriter, root, derived);
  });
  ComputeOnlyWhatIsRead(flow);
  // The longer chains go first.
  for (std::string_view last : {"_Conv", "_DepthwiseConv"}) {
    Rewriter::Apply(flow, [&](Rewriter& rewriter, const Instruction& root) {
      return FuseSeparable(rewriter, root, last);
    });
  }
  FuseElementwise(flow);
}

}  // namespace tailrace
