// The definition of an op that a library registered.
#pragma once

#include "op/schema.h"

namespace tailrace {

// Its `make` is null, as making a kernel takes more than attributes.
class CustomOpDef : public OpDef {
 public:
  CustomOpDef() : OpDef{} {}
  virtual ~CustomOpDef() = default;
  virtual std::unique_ptr<Kernel> Make(const Attrs& values) const = 0;
};

// In OpSchema::flags, beside the OpFlag bits: its `def` is a CustomOpDef.
inline constexpr uint32_t kCustomFlag = 1U << 31;

// A custom op's kernel may keep state and tensors, and its shape function may be wrong.
inline bool IsCustom(const OpSchema& op) { return (op.flags & kCustomFlag) != 0; }

}  // namespace tailrace
