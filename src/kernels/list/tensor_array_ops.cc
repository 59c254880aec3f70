// Tensor arrays, TF1's mutable forerunner of the tensor list. A float "flow" value, passed from
// op to op, keeps the accesses in order.

#include <vector>

#include "base/mutex.h"
#include "kernels/kernel_support.h"
#include "kernels/list/items.h"

namespace tailrace {
namespace {

// Each item is written at most once, and not after it was read.
class TensorArray final : public Object {
 public:
  static constexpr std::string_view kKind = "tensor array";

  TensorArray(const Attrs& attrs, int64_t size)
      : dtype_(attrs.Type("dtype")),
        grows_(attrs.Bool("dynamic_size")),
        clears_after_read_(attrs.Bool("clear_after_read")),
        has_identical_shapes_(attrs.Bool("identical_element_shapes")),
        element_shape_(attrs.GetShape("element_shape")),
        slots_(size) {}

  std::string_view kind() const override { return kKind; }
  bool grows() const { return grows_; }

  int64_t size() const {
    const Lock lock(mutex_);
    RequireOpen();
    return static_cast<int64_t>(slots_.size());
  }

  void RequireDType(DType dtype) const {
    TR_REQUIRE(dtype == dtype_, "the tensor array holds {}, not {}", dtype_, dtype);
  }

  void RefineElementShape(const Shape& shape) {
    const Lock lock(mutex_);
    element_shape_ = MergeShapes(element_shape_, shape, "the array's elements and element_shape");
  }

  void Write(int64_t index, Tensor value) {
    const Lock lock(mutex_);
    RequireOpen();
    if (grows_ && index >= std::ssize(slots_)) slots_.resize(index + 1);
    Slot& slot = SlotAt(index);
    TR_REQUIRE(element_shape_.IsCompatibleWith(value.shape()),
               "an item of shape {} does not fit a tensor array of element shape {}", value.shape(),
               element_shape_);
    TR_REQUIRE(!slot.was_read && !slot.value.is_allocated(),
               "item {} of the tensor array cannot be written, as it was {} already", index,
               slot.was_read ? "read" : "written");
    if (has_identical_shapes_) element_shape_ = value.shape();
    slot.value = std::move(value);
  }

  Tensor Read(int64_t index) {
    const Lock lock(mutex_);
    RequireOpen();
    Slot& slot = SlotAt(index);
    TR_REQUIRE(!slot.was_read || !clears_after_read_,
               "item {} of the tensor array was read already, and clear_after_read is set", index);
    if (!slot.value.is_allocated()) {
      slot.value = Tensor::Zeros(dtype_, RequireKnownItemShape(element_shape_));
    }
    slot.was_read = true;
    return clears_after_read_ ? std::exchange(slot.value, Tensor()) : slot.value;
  }

  void Close() {
    const Lock lock(mutex_);
    RequireOpen();
    is_closed_ = true;
    slots_.clear();
  }

 private:
  struct Slot {
    Tensor value;
    bool was_read = false;
  };

  void RequireOpen() const { TR_REQUIRE(!is_closed_, "the tensor array was closed"); }

  Slot& SlotAt(int64_t index) {
    TR_REQUIRE(InRange(index, slots_.size()), "index {} is not in a tensor array of {} items",
               index, slots_.size());
    return slots_[index];
  }

  const DType dtype_;
  const bool grows_;
  const bool clears_after_read_;
  const bool has_identical_shapes_;
  mutable Mutex mutex_;
  Shape element_shape_;
  std::vector<Slot> slots_;
  bool is_closed_ = false;
};

TensorArray& InputArray(const RunContext& c, DType dtype) {
  TensorArray& array = ObjectAs<TensorArray>(c.input(0));
  array.RequireDType(dtype);
  return array;
}

void CreateShape(ShapeContext& c) {
  RequireScalar(c.shape(0), "size");
  // Graphs record this shape, from the time when a handle was a container and a name.
  c.set_shape(0, {2});
  c.SetContentShape(0, c.attrs().GetShape("element_shape"));
  c.set_shape(1, {});
}

void Create(RunContext& c) {
  const int64_t size = c.input(0).AsInteger();
  TR_REQUIRE(size >= 0, "size is {}, but must not be negative", size);
  const ObjectRef array = MakeRef<TensorArray>(c.attrs(), size);
  for (ObjectRef& element : c.output(0).span<ObjectRef>()) element = array;
  *c.output(1).data<float>() = 0;
}

void FlowShape(ShapeContext& c) { c.set_shape(0, WithRank(c.shape(3), 0, "flow_in")); }

void PassFlow(RunContext& c) { c.set_output(0, c.input(3)); }

void WriteShape(ShapeContext& c) {
  RequireScalar(c.shape(1), "index");
  FlowShape(c);
}

void Write(RunContext& c) {
  InputArray(c, c.dtype(2)).Write(c.input(1).AsInteger(), c.input(2));
  PassFlow(c);
}

void ScatterShape(ShapeContext& c) {
  CheckScatterShapes(c.shape(2), c.shape(1));
  FlowShape(c);
}

void Scatter(RunContext& c) {
  TensorArray& array = InputArray(c, c.dtype(2));
  const std::span<const int32_t> indices = c.input(1).span<int32_t>();
  for (size_t row = 0; row < indices.size(); ++row) array.Write(indices[row], c.input(2).Row(row));
  PassFlow(c);
}

void SplitShape(ShapeContext& c) {
  RequireRankAtLeast(c.shape(1), 1, "value");
  WithRank(c.shape(2), 1, "lengths");
  FlowShape(c);
}

void Split(RunContext& c) {
  TensorArray& array = InputArray(c, c.dtype(1));
  std::vector<Tensor> items = SplitItems(c.input(1), c.input(2).span<int64_t>());
  const int64_t count = std::ssize(items);
  TR_REQUIRE(count == array.size() || (array.grows() && count > array.size()),
             "there are {} lengths for a tensor array of {} items", count, array.size());
  for (int64_t i = 0; i < count; ++i) array.Write(i, std::move(items[i]));
  PassFlow(c);
}

void ReadShape(ShapeContext& c) {
  RequireScalar(c.shape(1), "index");
  c.set_shape(0, c.ContentShape(0));
}

void Read(RunContext& c) {
  c.set_output(0, InputArray(c, c.output_dtype(0)).Read(c.input(1).AsInteger()));
}

void RequireShapeOfNothing(std::span<const Tensor> items, const Shape& shape) {
  TR_CHECK(!items.empty() || shape.is_known(), kUnimplemented,
           "there are no items, so their shape must be fully known, but it is {}", shape);
}

void GatherShape(ShapeContext& c) {
  Shape shape = MergeShapes(c.ContentShape(0), c.attrs().GetShape("element_shape"),
                            "the array's elements and element_shape");
  c.set_shape(0, shape.Insert(0, WithRank(c.shape(1), 1, "indices")[0]));
}

void Gather(RunContext& c) {
  TensorArray& array = InputArray(c, c.output_dtype(0));
  const Shape& element_shape = c.attrs().GetShape("element_shape");
  array.RefineElementShape(element_shape);
  std::vector<Tensor> items;
  items.reserve(c.input(1).size());
  for (int32_t index : c.input(1).span<int32_t>()) items.push_back(array.Read(index));
  RequireShapeOfNothing(items, element_shape);
  StackItems(c, items, element_shape);
}

void ConcatShape(ShapeContext& c) {
  c.set_shape(0, Shape{kUnknownDim}.Append(c.attrs().GetShape("element_shape_except0")));
  c.set_shape(1, {kUnknownDim});
}

void Concat(RunContext& c) {
  TensorArray& array = InputArray(c, c.output_dtype(0));
  std::vector<Tensor> items(array.size());
  std::vector<int64_t> lengths(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    items[i] = array.Read(i);
    RequireRankAtLeast(items[i].shape(), 1, "an item to concatenate");
    lengths[i] = items[i].dim(0);
  }
  const Shape& row_shape = c.attrs().GetShape("element_shape_except0");
  RequireShapeOfNothing(items, row_shape);
  ConcatItems(c, items, lengths, row_shape);
}

void Size(RunContext& c) {
  *c.output(0).data<int32_t>() = ObjectAs<TensorArray>(c.input(0)).size();
}

void Close(RunContext& c) { ObjectAs<TensorArray>(c.input(0)).Close(); }

}  // namespace

OpTable TensorArrayOps() {
  static constexpr OpDef kOps[] = {
      {"TensorArrayV3", "(size: int32) -> (handle: resource, flow: float32)",
       "dtype: type, element_shape: shape = ?, dynamic_size = false, clear_after_read = true, "
       "identical_element_shapes = false, tensor_array_name = ''",
       MakeFrom<CreateShape, Create>, kStateful},
      {"TensorArrayWriteV3",
       "(handle: resource, index: int32, value: T, flow_in: float32) -> (flow_out: float32)",
       "T: type", MakeFrom<WriteShape, Write>, kStateful},
      {"TensorArrayScatterV3",
       "(handle: resource, indices: int32, value: T, flow_in: float32) -> (flow_out: float32)",
       "T: type", MakeFrom<ScatterShape, Scatter>, kStateful},
      {"TensorArraySplitV3",
       "(handle: resource, value: T, lengths: int64, flow_in: float32) -> (flow_out: float32)",
       "T: type", MakeFrom<SplitShape, Split>, kStateful},
      {"TensorArrayReadV3", "(handle: resource, index: int32, flow_in: float32) -> (value: dtype)",
       "dtype: type", MakeFrom<ReadShape, Read>, kStateful},
      {"TensorArrayGatherV3",
       "(handle: resource, indices: int32, flow_in: float32) -> (value: dtype)",
       "dtype: type, element_shape: shape = ?", MakeFrom<GatherShape, Gather>, kStateful},
      {"TensorArrayConcatV3",
       "(handle: resource, flow_in: float32) -> (value: dtype, lengths: int64)",
       "dtype: type, element_shape_except0: shape = ?", MakeFrom<ConcatShape, Concat>, kStateful},
      {"TensorArraySizeV3", "(handle: resource, flow_in: float32) -> (size: int32)", "",
       MakeFrom<ScalarOutputs, Size>, kStateful},
      {"TensorArrayCloseV3", "(handle: resource) -> ()", "", MakeFrom<UnknownShapes, Close>,
       kStateful},
  };
  return kOps;
}

}  // namespace tailrace
