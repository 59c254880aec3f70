// Arithmetic on a whole variable, in place.

#include "kernels/array/variable_access.h"
#include "kernels/kernel_support.h"
#include "kernels/math/elementwise.h"
#include "op/variable.h"

namespace tailrace {
namespace {

enum class Rule { kAdd, kSubtract, kDescend };

template <Rule kRule, class T>
void UpdateLoop(void* __restrict values, const void* __restrict deltas, const void* rate,
                int64_t count) {
  using W = Wide<T>;
  const W scale = kRule == Rule::kDescend ? W(*static_cast<const T*>(rate)) : W();
  const auto update = [&](int64_t i) {
    T& value = static_cast<T*>(values)[i];
    W delta = W(static_cast<const T*>(deltas)[i]);
    if constexpr (kRule == Rule::kDescend) delta = W(T(delta * scale));
    value = T(kRule == Rule::kAdd ? W(value) + delta : W(value) - delta);
  };
  // The compiler vectorises only loops of a fixed length.
  constexpr int kBlock = 16;
  int64_t i = 0;
  if constexpr (std::is_arithmetic_v<T>) {
    for (; i + kBlock <= count; i += kBlock) {
      TR_INDEPENDENT_ITERATIONS
      for (int j = 0; j < kBlock; ++j) update(i + j);
    }
  }
  for (; i < count; ++i) update(i);
}

using Loop = void (*)(void*, const void*, const void*, int64_t);

template <Rule kRule, DTypeSet kTypes>
Loop LoopFor(DType dtype) {
  return Dispatch<kTypes>(dtype, []<class T>() -> Loop {
    if constexpr (kIsInteger<T>) {
      return UpdateLoop<kRule, std::make_unsigned_t<T>>;
    } else {
      return UpdateLoop<kRule, T>;
    }
  });
}

// The inputs are the variable, a rate if the rule has one, and the delta. The TF1 forms pass
// their reference on.
class Update final : public Kernel {
 public:
  Update(const Attrs& attrs, Rule rule) : rule_(rule) {
    const DType dtype = attrs.Type(attrs.Has("T") ? "T" : "dtype");
    loop_ = rule == Rule::kAdd        ? LoopFor<Rule::kAdd, kNumberTypes>(dtype)
            : rule == Rule::kSubtract ? LoopFor<Rule::kSubtract, kNumberTypes>(dtype)
                                      : LoopFor<Rule::kDescend, kFloatTypes | kComplexTypes>(dtype);
  }

  void InferShapes(ShapeContext& c) const override {
    if (rule_ == Rule::kDescend) RequireScalar(c.shape(1), "alpha");
    const Shape shape =
        MergeShapes(c.ContentShape(0), c.shape(c.num_inputs() - 1), "the variable and its update");
    if (c.num_outputs() == 0) return;
    c.set_shape(0, {});
    c.SetContentShape(0, shape);
  }

  void Run(RunContext& c) const override {
    Variable& variable = ObjectAs<Variable>(c.input(0));
    if (c.num_outputs() == 0) {
      RequireValue(variable, rule_ == Rule::kDescend ? Code::kInternal : Code::kNotFound);
    }
    const Tensor& delta = c.input(c.num_inputs() - 1);
    const size_t size = SizeOf(delta.dtype());
    variable.Update([&](Tensor& value) {
      TR_REQUIRE(value.dtype() == delta.dtype() && value.shape() == delta.shape(),
                 "the variable {} is {}, and cannot be updated by {}", Quote(variable.name()),
                 value, delta);
      ParallelFor(value.size(), 0.5, [&](int64_t begin, int64_t end) {
        loop_(value.bytes() + begin * size, delta.bytes() + begin * size, c.input(1).bytes(),
              end - begin);
      });
    });
    if (c.num_outputs() > 0) c.set_output(0, c.input(0));
  }

 private:
  Rule rule_;
  Loop loop_;
};

constexpr std::string_view kByHandle = "(resource: resource, value: dtype) -> ()";
constexpr std::string_view kByReference = "(ref: ref T, value: T) -> (output_ref: ref T)";
constexpr std::string_view kLockingAttrs = "T: numeric, use_locking = false";

}  // namespace

OpTable VariableUpdateOps() {
  static constexpr OpDef kOps[] = {
      {"AssignAddVariableOp", kByHandle, "dtype: type", Make<Update, Rule::kAdd>, kStateful},
      {"AssignSubVariableOp", kByHandle, "dtype: type", Make<Update, Rule::kSubtract>, kStateful},
      {"ResourceApplyGradientDescent", "(var: resource, alpha: T, delta: T) -> ()", kLockingAttrs,
       Make<Update, Rule::kDescend>, kStateful},
      {"AssignAdd", kByReference, kLockingAttrs, Make<Update, Rule::kAdd>},
      {"AssignSub", kByReference, kLockingAttrs, Make<Update, Rule::kSubtract>},
      {"ApplyGradientDescent", "(var: ref T, alpha: T, delta: T) -> (out: ref T)", kLockingAttrs,
       Make<Update, Rule::kDescend>},
  };
  return kOps;
}

}  // namespace tailrace
