#include "kernels/math/elementwise.h"

namespace tailrace {
namespace {

// Whether one call of a loop does it all: small calls skip the walker.
inline bool IsDirect(const Tensor& input, const Tensor& output, double cycles) {
  return static_cast<double>(output.size()) * cycles < kMinParallelCycles &&
         !kHalfTypes.contains(input.dtype()) && !kHalfTypes.contains(output.dtype());
}

[[gnu::noinline]] void Walk(const UnaryFunction& function, const Tensor& x, Tensor& y) {
  Broadcast({&x}, y, {function.cycles},
            [&](const ElementRun& run) { function.loop(run.inputs[0], run.output, run.count); });
}

[[gnu::noinline]] void Walk(const BinaryFunction& function, const Tensor& x, const Tensor& y,
                            Tensor& z) {
  const simd::BinaryLoops& loops = function.loops;
  Broadcast(
      {&x, &y}, z,
      {.cycles_per_element = function.cycles, .accepts_scalar = loops.scalar_first != nullptr},
      [&](const ElementRun& run) {
        const simd::BinaryLoop loop = run.scalar_input < 0    ? loops.vectors
                                      : run.scalar_input == 0 ? loops.scalar_first
                                                              : loops.scalar_second;
        loop(run.inputs[0], run.inputs[1], run.output, run.count);
      });
}

[[gnu::noinline]] void BroadcastUnequalShapes(ShapeContext& c) {
  c.set_shape(0, BroadcastShapes(c.shape(0), c.shape(1)));
}

class UnaryKernel final : public Kernel {
 public:
  explicit UnaryKernel(const UnaryFunction& function) : function_(function) {}
  [[gnu::flatten]] void InferShapes(ShapeContext& c) const override { c.set_shape(0, c.shape(0)); }
  [[gnu::flatten]] void Run(RunContext& c) const override {
    Apply(function_, c.input(0), c.output(0));
  }

 private:
  UnaryFunction function_;
};

class BinaryKernel final : public Kernel {
 public:
  explicit BinaryKernel(const BinaryFunction& function) : function_(function) {}
  [[gnu::flatten]] void InferShapes(ShapeContext& c) const override { BroadcastInputShapes(c); }
  [[gnu::flatten]] void Run(RunContext& c) const override {
    Apply(function_, c.input(0), c.input(1), c.output(0));
  }

 private:
  BinaryFunction function_;
};

}  // namespace

DType SignedType(DType dtype) {
  switch (dtype) {
    case DType::kUInt8:
      return DType::kInt8;
    case DType::kUInt16:
      return DType::kInt16;
    case DType::kUInt32:
      return DType::kInt32;
    case DType::kUInt64:
      return DType::kInt64;
    default:
      return dtype;
  }
}

DType OperandType(const Attrs& attrs) {
  return attrs.Has("T") && attrs.Type("T") != DType::kBool ? attrs.Type("T") : DType::kInt8;
}

void Apply(const UnaryFunction& function, const Tensor& x, Tensor& y) {
  if (IsDirect(x, y, function.cycles)) return function.loop(x.bytes(), y.bytes(), y.size());
  Walk(function, x, y);
}

void Apply(const BinaryFunction& function, const Tensor& x, const Tensor& y, Tensor& z) {
  const simd::BinaryLoops& loops = function.loops;
  const int64_t size = z.size();
  if (size > 0 && IsDirect(x, z, function.cycles)) {
    const simd::BinaryLoop loop = x.size() == size && y.size() == size ? loops.vectors
                                  : y.size() == 1                      ? loops.scalar_second
                                  : x.size() == 1                      ? loops.scalar_first
                                                                       : nullptr;
    if (loop) return loop(x.bytes(), y.bytes(), z.bytes(), size);
  }
  Walk(function, x, y, z);
}

void BroadcastInputShapes(ShapeContext& c) {
  if (c.shape(1).rank() == 0 || c.shape(0) == c.shape(1)) return c.set_shape(0, c.shape(0));
  BroadcastUnequalShapes(c);
}

DType internal::LoopType(DType dtype, DTypeSet supported, bool ignores_sign) {
  if (!supported.contains(dtype)) FailUnsupportedDType(dtype, supported);
  dtype = WideType(StorageType(dtype));
  return ignores_sign ? SignedType(dtype) : dtype;
}

std::unique_ptr<Kernel> internal::MakeUnaryKernel(const UnaryFunction& function) {
  return std::make_unique<UnaryKernel>(function);
}

std::unique_ptr<Kernel> internal::MakeBinaryKernel(const BinaryFunction& function) {
  return std::make_unique<BinaryKernel>(function);
}

}  // namespace tailrace
