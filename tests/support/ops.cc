#include "support/ops.h"

#include <cmath>

#include "eager/eager_op.h"
#include "tensor/dispatch.h"

namespace tailrace::test {

std::vector<Tensor> RunOp(std::string_view name, const std::vector<Tensor>& inputs,
                          const std::vector<Attr>& attrs) {
  static const Ref<EagerContext> context = MakeRef<EagerContext>();
  return tailrace::RunOp(*context, name, inputs, MakeAttrs(attrs));
}

Attrs MakeAttrs(const std::vector<Attr>& attrs) {
  Attrs result;
  for (const Attr& attr : attrs) result.Set(attr.name, attr.value);
  return result;
}

Error ErrorOf(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {Code::kOk, ""};
}

Tensor RandomTensor(const Shape& shape, std::mt19937& random) {
  Tensor tensor(DType::kFloat32, shape);
  for (float& value : tensor.span<float>()) value = (random() >> 8) * 0x1p-23f - 1;
  return tensor;
}

testing::AssertionResult IsClose(const Tensor& got, const Tensor& want, double tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return testing::AssertionFailure() << Format("got {}, want {}", got, want);
  }
  if (!kFloatTypes.contains(got.dtype())) {
    return testing::AssertionResult(Identical(got, want)) << "the elements differ";
  }
  return Dispatch<kFloatTypes>(got.dtype(), [&]<class T>() {
    const T *got_values = got.data<T>(), *want_values = want.data<T>();
    for (int64_t i = 0; i < got.size(); ++i) {
      const double a = got_values[i], b = want_values[i];
      const bool is_close = std::isfinite(b) ? std::abs(a - b) <= tolerance * (1 + std::abs(b))
                                             : a == b || (std::isnan(a) && std::isnan(b));
      if (!is_close)
        return testing::AssertionFailure() << Format("at {}: got {}, want {}", i, a, b);
    }
    return testing::AssertionSuccess();
  });
}

}  // namespace tailrace::test
