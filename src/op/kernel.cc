#include "op/kernel.h"

#include "op/environment.h"
#include "op/op_def.h"
#include "op/packed_weights.h"

namespace tailrace {
namespace {

class FunctionPairKernel final : public Kernel {
 public:
  FunctionPairKernel(ShapeFunction shape, RunFunction run) : shape_(shape), run_(run) {}
  void InferShapes(ShapeContext& c) const override { shape_(c); }
  void Run(RunContext& c) const override { run_(c); }

 private:
  ShapeFunction shape_;
  RunFunction run_;
};

}  // namespace

std::unique_ptr<Kernel> MakeKernel(ShapeFunction shape, RunFunction run) {
  return std::make_unique<FunctionPairKernel>(shape, run);
}

Shape ShapeContext::ShapeValue(int i, bool allow_unknown) {
  const Tensor* dims = value(i);
  const int rank = shape(i).rank();
  if (allow_unknown && rank == 0) {
    TR_REQUIRE(!dims || dims->AsInteger() == -1, "a shape given as a scalar must be -1, not {}",
               dims->AsInteger());
    return Shape::Unknown();
  }
  TR_REQUIRE(rank == 1 || rank < 0, "a shape must be a vector, but input {} has shape {}", i,
             shape(i));
  if (!dims) return facts_ ? facts_->ShapeValue(i) : Shape::OfRank(shape(i)[0]);
  TR_REQUIRE(dims->size() <= kMaxRank, "rank {} is over the limit of {}", dims->size(), kMaxRank);
  const Dims values = dims->AsIntegers();
  for (int64_t dim : values) {
    TR_REQUIRE(dim >= (allow_unknown ? kUnknownDim : 0), "the shape {} has a negative dimension",
               values);
  }
  return Shape(values);
}

const void* PrepareContext::FindPacked(std::span<const int> inputs, const void* type_tag,
                                       uint64_t layout,
                                       FunctionRef<std::shared_ptr<const void>()> build) {
  SmallVector<const Tensor*, 6> sources;
  for (int i : inputs) {
    TR_CHECK(packed_ && constant(i), kInternal, "input {} is packed but is not constant", i);
    sources.push_back(constant(i));
  }
  return packed_->FindOrBuild(sources, type_tag, layout, build);
}

Tensor RunContext::TakeInput(int i) {
  Tensor& slot = *inputs_[i];
  if (slot.is_transient()) return slot.Clone();
  Tensor taken = slot;
  if (!site_.is_last_use.empty() && site_.is_last_use[i]) slot.Deallocate();
  return taken;
}

void RunContext::CheckOutput(int i, DType dtype, const Shape& shape) const {
  const Tensor& expected = outputs_[i];
  TR_REQUIRE(dtype == expected.dtype() && shape.IsCompatibleWith(expected.shape()),
             "output {} is {}{}, but should be {}", i, dtype, shape, expected);
}

Tensor& RunContext::AllocateOutput(int i, const Shape& shape) {
  CheckOutput(i, output_dtype(i), shape);
  TR_REQUIRE(shape.is_known(), "output {} cannot have the shape {}", i, shape);
  outputs_[i].Describe(shape);
  return output(i);
}

void RunContext::set_output(int i, Tensor tensor) {
  TR_CHECK(tensor.is_allocated(), kInternal, "output {} was set to no tensor", i);
  CheckOutput(i, tensor.dtype(), tensor.shape());
  Tensor& slot = outputs_[i];
  if (!slot.is_transient()) {
    slot = tensor.is_transient() ? tensor.Clone() : std::move(tensor);
  } else if (slot.bytes() != tensor.bytes()) {
    std::memmove(slot.bytes(), tensor.bytes(), slot.byte_size());
  }
}

ResourceTable& RunContext::resources() const { return *environment_.resources; }

const Callable& RunContext::function(const FunctionAttr& function) const {
  TR_CHECK(site_.functions, kNotFound, "the function {} is not defined", Quote(function.name));
  return site_.functions->Find(function);
}

void RunContext::FinishUnset(Tensor& tensor) const {
  TR_CHECK(tensor.shape().num_elements() == 0, kInternal, "the kernel did not set output {}",
           &tensor - outputs_.data());
  tensor.Allocate();
}

}  // namespace tailrace
