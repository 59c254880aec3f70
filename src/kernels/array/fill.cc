// Ops that make a tensor from a few scalars.

#include <cmath>

#include "kernels/array/arguments.h"
#include "kernels/array/region.h"
#include "kernels/kernel_support.h"
#include "kernels/list/tensor_list.h"

namespace tailrace {
namespace {

void FillShape(ShapeContext& c) {
  RequireScalarOrSingleton(c.shape(1), "value");
  c.set_shape(0, LenientShapeValue(c, 0));
}

void RunFill(RunContext& c) { Region(c.output(0)).Fill(c.input(1).bytes()); }

void EmptyShape(ShapeContext& c) { c.set_shape(0, c.ShapeValue(0)); }

void RunEmpty(RunContext& c) { Region(c.output(0)).Fill(nullptr); }

void ZerosLikeShape(ShapeContext& c) {
  SameShapeAsInput(c);
  if (c.dtype(0) == DType::kVariant) c.SetContentShape(0, c.ContentShape(0));
}

// The zero of a list is a list of zeros. Items that were never set stay so.
Tensor ZerosLike(const Tensor& tensor) {
  if (!kObjectTypes.contains(tensor.dtype())) return Tensor::Zeros(tensor.dtype(), tensor.shape());
  RequireScalar(tensor.shape(), "a tensor list");
  const TensorList& list = ObjectAs<TensorList>(tensor);
  auto zeros = MakeRef<TensorList>(list.dtype, list.element_shape);
  zeros->max_size = list.max_size;
  for (const Tensor& item : list.items) {
    zeros->items.push_back(item.is_allocated() ? ZerosLike(item) : item);
  }
  return Tensor::OfObject(DType::kVariant, std::move(zeros));
}

void RunZerosLike(RunContext& c) {
  // Plans never fold an op on objects, so these are there to be read despite kShapeOnly.
  if (kObjectTypes.contains(c.dtype(0))) return c.set_output(0, ZerosLike(c.input(0)));
  Region(c.output(0)).Fill(nullptr);
}

void RunOnesLike(RunContext& c) { FillWithOnes(c.output(0)); }

constexpr DTypeSet kRangeTypes = kFloatTypes | kSignedTypes | DType::kUInt16 | DType::kUInt32;

template <class T>
void CheckRange(T start, T limit, T delta) {
  TR_REQUIRE(delta != 0, "delta must not be 0");
  TR_REQUIRE(delta > 0 ? start <= limit : start >= limit, "steps of {} from {} never reach {}",
             delta, start, limit);
}

int64_t IntegerRangeSize(int64_t start, int64_t limit, int64_t delta) {
  CheckRange(start, limit, delta);
  const uint64_t distance = delta > 0 ? limit - start : start - limit;
  const uint64_t step = delta > 0 ? delta : -delta;
  const uint64_t size = distance / step + (distance % step != 0);
  TR_REQUIRE(size <= INT64_MAX, "a range of {} elements is too long", size);
  return static_cast<int64_t>(size);
}

// Every step rounds to T, as in TensorFlow: otherwise the length could differ by one.
template <class T>
int64_t FloatRangeSize(T start, T limit, T delta) {
  CheckRange<Wide<T>>(start, limit, delta);
  const double size = std::ceil(std::abs(Wide<T>(T(T(limit - start) / delta))));
  TR_REQUIRE(size < 0x1p63, "a range of {} elements is too long", size);
  return static_cast<int64_t>(size);
}

void RangeShape(ShapeContext& c) {
  RequireScalarOrSingleton(c.shape(0), "start");
  RequireScalarOrSingleton(c.shape(1), "limit");
  RequireScalarOrSingleton(c.shape(2), "delta");
  const Tensor *start = c.value(0), *limit = c.value(1), *delta = c.value(2);
  if (!start || !limit || !delta) return c.set_shape(0, {kUnknownDim});
  if (kIntegerTypes.contains(c.dtype(0))) {
    return c.set_shape(
        0, {IntegerRangeSize(start->AsInteger(), limit->AsInteger(), delta->AsInteger())});
  }
  c.set_shape(0, {Dispatch<kFloatTypes>(c.dtype(0), [&]<class T>() {
                return FloatRangeSize(*start->data<T>(), *limit->data<T>(), *delta->data<T>());
              })});
}

void RunRange(RunContext& c) {
  Tensor& output = c.output(0);
  Dispatch<kRangeTypes>(c.dtype(0), [&]<class T>() {
    const T start = *c.input(0).data<T>(), delta = *c.input(2).data<T>();
    T* values = output.data<T>();
    for (int64_t i = 0, size = output.size(); i < size; ++i) {
      values[i] = T(start + T(T(static_cast<Wide<T>>(i)) * delta));
    }
  });
}

}  // namespace

OpTable FillOps() {
  static constexpr OpDef kOps[] = {
      {"Fill", "(dims: index_type, value: T) -> (output: T)", "T: type, index_type: index = int32",
       MakeFrom<FillShape, RunFill>},
      {"Empty", "(shape: int32) -> (output: dtype)", "dtype: type, init = false",
       MakeFrom<EmptyShape, RunEmpty>, kStateful, "Gives zeros even without `init`."},
      {"ZerosLike", "(x: T) -> (y: T)", "T: type", MakeFrom<ZerosLikeShape, RunZerosLike>,
       kShapeOnly, "Of variants, takes only tensor lists."},
      {"OnesLike", "(x: T) -> (y: T)", "T: {real, complex, bool}",
       MakeFrom<SameShapeAsInput, RunOnesLike>, kShapeOnly},
      {"Range", "(start: Tidx, limit: Tidx, delta: Tidx) -> (output: Tidx)",
       "Tidx: {floating, index, int16, int8, uint16, uint32} = int32",
       MakeFrom<RangeShape, RunRange>},
  };
  return kOps;
}

}  // namespace tailrace
