// The one interface that eager and planned execution both call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/function_ref.h"
#include "op/attrs.h"
#include "tensor/tensor.h"

namespace tailrace {

class Callable;
class FunctionSource;
class PackedWeights;
class ResourceTable;
struct RunEnvironment;

// What a kernel is given. Inputs and outputs are numbered flat: a list takes one place per item.
class KernelContext {
 public:
  KernelContext(const Attrs& attrs, std::span<Tensor* const> inputs, std::span<Tensor> outputs)
      : attrs_(attrs), inputs_(inputs), outputs_(outputs) {}

  const Attrs& attrs() const { return attrs_; }
  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }

  // An input's dtype, which already agrees with the op's signature, and its shape.
  DType dtype(int i) const { return inputs_[i]->dtype(); }
  const Shape& shape(int i) const { return inputs_[i]->shape(); }
  DType output_dtype(int i) const { return outputs_[i].dtype(); }
  // As the shape function gave it.
  const Shape& output_shape(int i) const { return outputs_[i].shape(); }

 protected:
  const Attrs& attrs_;
  std::span<Tensor* const> inputs_;
  std::span<Tensor> outputs_;
};

// What graph construction knows beyond shapes and constants. Runs and plans have none.
class GraphFacts {
 public:
  virtual Shape ShapeValue(int input) = 0;
  virtual Shape ContentShape(int input) = 0;
  virtual void SetContentShape(int output, const Shape& shape) = 0;

 protected:
  ~GraphFacts() = default;
};

// Input shapes may be partly or wholly unknown, and every output's shape starts unknown.
class ShapeContext : public KernelContext {
 public:
  ShapeContext(const Attrs& attrs, std::span<Tensor* const> inputs, std::span<Tensor> outputs,
               GraphFacts* facts = nullptr)
      : KernelContext(attrs, inputs, outputs), facts_(facts) {}

  // An input's value, or null before it exists. Asking for one that is missing makes a plan call
  // the shape function again on every run, so leave checks of bulk data (indices, say) to Run.
  const Tensor* value(int i) {
    if (inputs_[i]->is_allocated()) return inputs_[i];
    missed_value_ = true;
    return nullptr;
  }
  // An integer vector read as a shape, as far as it is known. Fails on a negative dimension; with
  // `allow_unknown`, -1 is an unknown dimension and the scalar -1 an unknown rank.
  Shape ShapeValue(int i, bool allow_unknown = false);

  void set_shape(int i, const Shape& shape) { outputs_[i].Describe(shape); }

  // The shape of what a resource or variant holds (a variable's value, a list's items). It only
  // informs graph construction: at run time it is unknown.
  Shape ContentShape(int i) const { return facts_ ? facts_->ContentShape(i) : Shape::Unknown(); }
  void SetContentShape(int output, const Shape& shape) const {
    if (facts_) facts_->SetContentShape(output, shape);
  }

  bool missed_value() const { return missed_value_; }

 private:
  GraphFacts* facts_;
  bool missed_value_ = false;
};

// Plain data that Prepare leaves for Run.
struct Params {
  template <class T>
  static constexpr bool kFits = sizeof(T) <= 256 &&
                                alignof(T) <= 8 && std::is_trivially_copyable_v<T>;

  alignas(8) std::byte bytes[256];
};

// Every input shape is known.
class PrepareContext : public KernelContext {
 public:
  PrepareContext(const KernelContext& base, Params& params,
                 std::span<const Tensor* const> constants = {}, PackedWeights* packed = nullptr)
      : KernelContext(base), params_(params), constants_(constants), packed_(packed) {}

  template <class T>
  requires Params::kFits<T> T& MakeParams() { return *new (params_.bytes) T(); }

  // The input's value if it is the same on every run, else null. Always null in eager execution.
  const Tensor* constant(int i) const { return constants_.empty() ? nullptr : constants_[i]; }

  // Data derived from constant inputs, such as weights in a GEMM's layout. It is built once, is
  // shared between plans and threads, and outlives every Run that these params reach. `layout`
  // must tell apart all the ways of packing the same inputs into a T.
  template <class T, class Build>
  const T* Packed(std::span<const int> inputs, uint64_t layout, const Build& build) {
    static constexpr char kTypeTag = 0;
    const auto erased = [&]() -> std::shared_ptr<const void> {
      return std::make_shared<T>(build());
    };
    return static_cast<const T*>(FindPacked(inputs, &kTypeTag, layout, erased));
  }

 private:
  const void* FindPacked(std::span<const int> inputs, const void* type_tag, uint64_t layout,
                         FunctionRef<std::shared_ptr<const void>()> build);

  Params& params_;
  std::span<const Tensor* const> constants_;
  PackedWeights* packed_;
};

// Who is running a kernel.
struct CallSite {
  // In eager execution, the op's name.
  std::string_view node_name;
  FunctionSource* functions = nullptr;
  // Nonzero for each input that nothing reads afterwards. May be empty.
  std::span<const uint8_t> is_last_use = {};
};

// The shape function has passed on these very shapes, with every value that it asked for.
class RunContext : public KernelContext {
 public:
  RunContext(const KernelContext& base, const Params& params, const CallSite& site,
             const RunEnvironment& environment)
      : KernelContext(base), params_(params), site_(site), environment_(environment) {}

  // Only a stateful op, or one that takes or gives a resource or variant, may keep an input
  // after Run. Others hand one on through set_output.
  const Tensor& input(int i) const { return *inputs_[i]; }
  // The input, moved out if nothing else will read it, so that it can become exclusive.
  Tensor TakeInput(int i);

  // The output, allocated with the inferred shape. Plain elements are uninitialised.
  Tensor& output(int i) {
    if (!outputs_[i].is_allocated()) outputs_[i].Allocate();
    return outputs_[i];
  }
  // For an output whose shape depends on the data.
  Tensor& AllocateOutput(int i, const Shape& shape);
  // Hands over an existing tensor, which may be an input or a view of one. Do not write to it
  // afterwards: it may have been copied.
  void set_output(int i, Tensor tensor);

  template <class T>
  requires Params::kFits<T>
  const T& params() const { return *std::launder(reinterpret_cast<const T*>(params_.bytes)); }

  std::string_view node_name() const { return site_.node_name; }
  const RunEnvironment& environment() const { return environment_; }
  ResourceTable& resources() const;
  const Callable& function(const FunctionAttr& function) const;

  // Called after Run: fails if an output with elements was left unset.
  void Finish() {
    for (Tensor& tensor : outputs_) {
      if (!tensor.is_allocated()) [[unlikely]] {
        FinishUnset(tensor);
      }
    }
  }

 private:
  void CheckOutput(int i, DType dtype, const Shape& shape) const;
  void FinishUnset(Tensor& tensor) const;

  const Params& params_;
  const CallSite& site_;
  const RunEnvironment& environment_;
};

// One op with one set of attributes. It is immutable, and many threads may run it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // Checks the inputs' shapes and gives the outputs'. It serves graph construction, planning and
  // eager validation alike, so Run need not repeat its checks.
  virtual void InferShapes(ShapeContext& c) const = 0;
  // Work that depends only on shapes and constants. A plan keeps the result.
  virtual void Prepare(PrepareContext&) const {}
  virtual void Run(RunContext& c) const = 0;
};

}  // namespace tailrace
