// Tensor lists, in which TF2 loops gather and hand out their per-step tensors.

#include "kernels/kernel_support.h"
#include "kernels/list/items.h"
#include "kernels/list/tensor_list.h"

namespace tailrace {
namespace {

Shape ElementShapeInput(ShapeContext& c, int i) { return c.ShapeValue(i, /*allow_unknown=*/true); }

// The shape function has checked the value.
Shape ElementShapeInput(const RunContext& c, int i) {
  return c.input(i).rank() == 0 ? Shape::Unknown() : Shape(c.input(i).AsIntegers());
}

Shape MergeElementShapes(const Shape& of_list, const Shape& given) {
  return MergeShapes(of_list, given, "the list's elements and element_shape");
}

// All that graph construction knows of the items of input 0, given an element_shape input.
Shape ItemShape(ShapeContext& c, int element_shape) {
  RequireScalar(c.shape(0), "the list");
  return MergeElementShapes(c.ContentShape(0), ElementShapeInput(c, element_shape));
}

Shape ItemShape(const RunContext& c, const TensorList& list, int element_shape) {
  return MergeElementShapes(list.element_shape, ElementShapeInput(c, element_shape));
}

void DescribeList(ShapeContext& c, const Shape& element_shape) {
  c.set_shape(0, {});
  c.SetContentShape(0, element_shape);
}

void SameList(ShapeContext& c) {
  RequireScalar(c.shape(0), "the list");
  DescribeList(c, c.ContentShape(0));
}

const TensorList& InputList(const RunContext& c, DType dtype) {
  const TensorList& list = ObjectAs<TensorList>(c.input(0));
  TR_REQUIRE(list.dtype == dtype, "the list holds {}, not {}", list.dtype, dtype);
  return list;
}

TensorList& OutputList(RunContext& c, Ref<TensorList> list) {
  TensorList& result = *list;
  c.set_output(0, Tensor::OfObject(DType::kVariant, std::move(list)));
  return result;
}

TensorList& NewList(RunContext& c, DType dtype, int element_shape) {
  return OutputList(c, MakeRef<TensorList>(dtype, ElementShapeInput(c, element_shape)));
}

// Passes input 0 on as output 0, and returns it for changing. It is copied only if something
// else can still see it, which keeps a loop that fills a list linear.
TensorList& ChangedList(RunContext& c) {
  Tensor handle = c.TakeInput(0);
  TensorList& list = ObjectAs<TensorList>(handle);
  if (!handle.is_exclusive() || !list.is_unique()) return OutputList(c, MakeRef<TensorList>(list));
  c.set_output(0, std::move(handle));
  return list;
}

void RequireFits(const TensorList& list, const Shape& item_shape) {
  TR_REQUIRE(list.element_shape.IsCompatibleWith(item_shape),
             "an item of shape {} does not fit a list of element shape {}", item_shape,
             list.element_shape);
}

void RequireIndex(const TensorList& list, int64_t index) {
  TR_REQUIRE(InRange(index, list.size()), "index {} is not in a list of {} items", index,
             list.size());
}

int64_t SizeInput(const RunContext& c, int i, std::string_view what, int64_t minimum = 0) {
  const int64_t size = c.input(i).AsInteger();
  TR_REQUIRE(size >= minimum, "{} is {}, but must be at least {}", what, size, minimum);
  return size;
}

// Making lists.

void SizedListShape(ShapeContext& c) {
  RequireScalar(c.shape(1), "the number of elements");
  DescribeList(c, ElementShapeInput(c, 0));
}

void Empty(RunContext& c) {
  NewList(c, c.attrs().Type("element_dtype"), 0).max_size = c.input(1).AsInteger();
}

void Reserve(RunContext& c) {
  NewList(c, c.attrs().Type("element_dtype"), 0).items.resize(SizeInput(c, 1, "num_elements"));
}

void FromTensorShape(ShapeContext& c) {
  const Shape element_shape = ElementShapeInput(c, 1);
  MergeShapes(RowShape(c.shape(0), "tensor"), element_shape, "the tensor's rows and element_shape");
  DescribeList(c, element_shape);
}

void FromTensor(RunContext& c) {
  const Tensor& tensor = c.input(0);
  TensorList& list = NewList(c, tensor.dtype(), 1);
  list.items.reserve(tensor.dim(0));
  for (int64_t i = 0; i < tensor.dim(0); ++i) list.items.push_back(tensor.Row(i));
}

void SplitShape(ShapeContext& c) {
  const Shape element_shape = ElementShapeInput(c, 1);
  MergeShapes(RowShape(c.shape(0), "tensor"), RowShape(element_shape, "an element"),
              "the rows of the tensor and of element_shape");
  WithRank(c.shape(2), 1, "lengths");
  DescribeList(c, element_shape);
}

void Split(RunContext& c) {
  NewList(c, c.dtype(0), 1).items = SplitItems(c.input(0), c.input(2).span<int64_t>());
}

void ScatterRows(const Tensor& rows, const Tensor& indices, int64_t limit, TensorList& list) {
  for (int64_t row = 0; row < indices.size(); ++row) {
    const int64_t index = indices.data<int32_t>()[row];
    TR_REQUIRE(index >= 0, "indices[{}] is {}, but must not be negative", row, index);
    TR_REQUIRE(limit < 0 || index < limit, "index {} is not in a list of {} items", index, limit);
    if (index >= list.size()) list.items.resize(index + 1);
    list.items[index] = rows.Row(row);
  }
}

void ScatterShape(ShapeContext& c) {
  CheckScatterShapes(c.shape(0), c.shape(1));
  if (c.num_inputs() > 3) RequireScalar(c.shape(3), "num_elements");
  DescribeList(c, ElementShapeInput(c, 2));
}

void Scatter(RunContext& c) {
  const int64_t size = c.num_inputs() > 3 ? SizeInput(c, 3, "num_elements", -1) : -1;
  TensorList& list = NewList(c, c.dtype(0), 2);
  list.items.resize(std::max<int64_t>(size, 0));
  ScatterRows(c.input(0), c.input(1), size, list);
}

// Changing lists.

void ScatterIntoShape(ShapeContext& c) {
  CheckScatterShapes(c.shape(1), c.shape(2));
  SameList(c);
}

void ScatterInto(RunContext& c) {
  InputList(c, c.dtype(1));
  ScatterRows(c.input(1), c.input(2), TensorList::kNoLimit, ChangedList(c));
}

class SetItem final : public Kernel {
 public:
  explicit SetItem(const Attrs& attrs) : grows_(attrs.Bool("resize_if_index_out_of_bounds")) {}

  void InferShapes(ShapeContext& c) const override { SameList(c); }

  void Run(RunContext& c) const override {
    RequireFits(InputList(c, c.dtype(2)), c.shape(2));
    const int64_t index = c.input(1).AsInteger();
    Tensor item = c.input(2);
    TensorList& list = ChangedList(c);
    if (grows_ && index >= list.size()) list.items.resize(index + 1);
    RequireIndex(list, index);
    list.items[index] = std::move(item);
  }

 private:
  bool grows_;
};

void PushBack(RunContext& c) {
  const TensorList& list = InputList(c, c.dtype(1));
  RequireFits(list, c.shape(1));
  TR_REQUIRE(list.max_size == TensorList::kNoLimit || list.size() < list.max_size,
             "the list is full: max_num_elements is {}", list.max_size);
  // Held before the list is claimed, in case it is the list itself.
  Tensor item = c.input(1);
  ChangedList(c).items.push_back(std::move(item));
}

void PopBackShape(ShapeContext& c) {
  c.set_shape(1, ItemShape(c, 1));
  SameList(c);
}

void PopBack(RunContext& c) {
  TR_REQUIRE(InputList(c, c.output_dtype(1)).size() > 0, "cannot pop from an empty list");
  TensorList& list = ChangedList(c);
  Tensor item = std::move(list.items.back());
  list.items.pop_back();
  if (!item.is_allocated()) {
    item = Tensor::Zeros(list.dtype, RequireKnownItemShape(ItemShape(c, list, 1)));
  }
  c.set_output(1, std::move(item));
}

void ResizeShape(ShapeContext& c) {
  RequireScalar(c.shape(1), "size");
  SameList(c);
}

void Resize(RunContext& c) { ChangedList(c).items.resize(SizeInput(c, 1, "size")); }

// Reading lists.

void Length(RunContext& c) {
  *c.output(0).data<int32_t>() = ObjectAs<TensorList>(c.input(0)).size();
}

void ElementShape(RunContext& c) {
  const Shape& shape = ObjectAs<TensorList>(c.input(0)).element_shape;
  const DType dtype = c.output_dtype(0);
  c.set_output(0, shape.has_rank() ? Tensor::OfIntegers(dtype, {shape.rank()}, shape.dims())
                                   : Tensor::OfIntegers(dtype, {}, Dims{kUnknownDim}));
}

void GetItemShape(ShapeContext& c) { c.set_shape(0, ItemShape(c, 2)); }

void GetItem(RunContext& c) {
  const TensorList& list = InputList(c, c.output_dtype(0));
  const int64_t index = c.input(1).AsInteger();
  RequireIndex(list, index);
  if (list.items[index].is_allocated()) return c.set_output(0, list.items[index]);
  Shape shape = ItemShape(c, list, 2);
  if (!shape.is_known()) shape = RefineByItems(shape, list.items);
  c.set_output(0, Tensor::Zeros(list.dtype, RequireKnownItemShape(shape)));
}

class Stack final : public Kernel {
 public:
  explicit Stack(const Attrs& attrs) : count_(attrs.Int("num_elements")) {}

  void InferShapes(ShapeContext& c) const override {
    c.set_shape(0, ItemShape(c, 1).Insert(0, std::max(count_, kUnknownDim)));
  }

  void Run(RunContext& c) const override {
    const TensorList& list = InputList(c, c.output_dtype(0));
    TR_REQUIRE(count_ == kUnknownDim || count_ == list.size(),
               "num_elements is {}, but the list has {} items", count_, list.size());
    StackItems(c, list.items, ItemShape(c, list, 1));
  }

 private:
  int64_t count_;
};

void GatherShape(ShapeContext& c) {
  c.set_shape(0, ItemShape(c, 2).Insert(0, c.shape(1).num_elements()));
}

void Gather(RunContext& c) {
  const TensorList& list = InputList(c, c.output_dtype(0));
  std::vector<Tensor> items;
  items.reserve(c.input(1).size());
  for (int32_t index : c.input(1).span<int32_t>()) {
    RequireIndex(list, index);
    items.push_back(list.items[index]);
  }
  StackItems(c, items, ItemShape(c, list, 2));
}

// TensorListConcat has the element shape in an attribute, and no leading_dims.
template <class Context>
Shape ConcatElementShape(Context& c) {
  return c.num_inputs() > 1 ? ElementShapeInput(c, 1) : c.attrs().GetShape("element_shape");
}

void ConcatShape(ShapeContext& c) {
  const Shape shape = MergeElementShapes(c.ContentShape(0), ConcatElementShape(c));
  c.set_shape(0, RowShape(shape, "an item to concatenate").Insert(0, kUnknownDim));
  c.set_shape(1, {kUnknownDim});
}

// The first dimension of the items that are set, if it is the same for all.
int64_t CommonLength(std::span<const Tensor> items) {
  int64_t common = kUnknownDim;
  for (const Tensor& item : items) {
    if (!item.is_allocated() || item.rank() == 0) continue;
    if (common != kUnknownDim && common != item.dim(0)) return kUnknownDim;
    common = item.dim(0);
  }
  return common;
}

void Concat(RunContext& c) {
  const TensorList& list = InputList(c, c.output_dtype(0));
  const Shape element_shape = ConcatElementShape(c);
  const Shape row_shape = element_shape.Slice(1);
  const bool learns_from_items = !row_shape.is_known();
  const int64_t given_length = element_shape[0];
  const int64_t unset_length =
      given_length < 0 && learns_from_items ? CommonLength(list.items) : given_length;
  std::vector<int64_t> lengths(list.size(), unset_length);
  for (int64_t i = 0; i < list.size(); ++i) {
    if (const Tensor& item = list.items[i]; item.is_allocated()) {
      RequireRankAtLeast(item.shape(), 1, "an item to concatenate");
      lengths[i] = item.dim(0);
      if (learns_from_items) MergeDims(given_length, lengths[i], "the items' first dimensions");
    } else if (unset_length < 0) {
      if (c.num_inputs() > 2 && i < c.input(2).size()) lengths[i] = c.input(2).IntegerAt(i);
      TR_REQUIRE(
          lengths[i] >= 0,
          "item {} was never set, and neither element_shape nor leading_dims gives its length", i);
    }
  }
  ConcatItems(c, list.items, lengths, row_shape);
}

constexpr std::string_view kDType = "element_dtype: type";
constexpr std::string_view kDTypes = "element_dtype: type, shape_type: index";

}  // namespace

OpTable TensorListOps() {
  static constexpr OpDef kOps[] = {
      {"EmptyTensorList",
       "(element_shape: shape_type, max_num_elements: int32) -> (handle: variant)", kDTypes,
       MakeFrom<SizedListShape, Empty>},
      {"TensorListReserve", "(element_shape: shape_type, num_elements: int32) -> (handle: variant)",
       kDTypes, MakeFrom<SizedListShape, Reserve>},
      {"TensorListFromTensor",
       "(tensor: element_dtype, element_shape: shape_type) -> (output_handle: variant)", kDTypes,
       MakeFrom<FromTensorShape, FromTensor>},
      {"TensorListSplit",
       "(tensor: element_dtype, element_shape: shape_type, lengths: int64) -> "
       "(output_handle: variant)",
       kDTypes, MakeFrom<SplitShape, Split>},
      {"TensorListScatter",
       "(tensor: element_dtype, indices: int32, element_shape: shape_type) -> "
       "(output_handle: variant)",
       kDTypes, MakeFrom<ScatterShape, Scatter>},
      {"TensorListScatterV2",
       "(tensor: element_dtype, indices: int32, element_shape: shape_type, num_elements: int32) -> "
       "(output_handle: variant)",
       kDTypes, MakeFrom<ScatterShape, Scatter>},
      {"TensorListScatterIntoExistingList",
       "(input_handle: variant, tensor: element_dtype, indices: int32) -> (output_handle: variant)",
       kDType, MakeFrom<ScatterIntoShape, ScatterInto>},
      {"TensorListSetItem",
       "(input_handle: variant, index: int32, item: element_dtype) -> (output_handle: variant)",
       "element_dtype: type, resize_if_index_out_of_bounds = false", Make<SetItem>},
      {"TensorListPushBack",
       "(input_handle: variant, tensor: element_dtype) -> (output_handle: variant)", kDType,
       MakeFrom<SameList, PushBack>},
      {"TensorListPopBack",
       "(input_handle: variant, element_shape: int32) -> "
       "(output_handle: variant, tensor: element_dtype)",
       kDType, MakeFrom<PopBackShape, PopBack>},
      {"TensorListResize", "(input_handle: variant, size: int32) -> (output_handle: variant)", "",
       MakeFrom<ResizeShape, Resize>},
      {"TensorListLength", "(input_handle: variant) -> (length: int32)", "",
       MakeFrom<ScalarOutputs, Length>},
      {"TensorListElementShape", "(input_handle: variant) -> (element_shape: shape_type)",
       "shape_type: index", MakeFrom<UnknownShapes, ElementShape>},
      {"TensorListGetItem",
       "(input_handle: variant, index: int32, element_shape: int32) -> (item: element_dtype)",
       kDType, MakeFrom<GetItemShape, GetItem>},
      {"TensorListStack",
       "(input_handle: variant, element_shape: int32) -> (tensor: element_dtype)",
       "element_dtype: type, num_elements = -1", Make<Stack>},
      {"TensorListGather",
       "(input_handle: variant, indices: int32, element_shape: int32) -> (values: element_dtype)",
       kDType, MakeFrom<GatherShape, Gather>},
      {"TensorListConcat", "(input_handle: variant) -> (tensor: element_dtype, lengths: int64)",
       "element_dtype: type, element_shape: shape = ?", MakeFrom<ConcatShape, Concat>},
      {"TensorListConcatV2",
       "(input_handle: variant, element_shape: shape_type, leading_dims: int64) -> "
       "(tensor: element_dtype, lengths: int64)",
       kDTypes, MakeFrom<ConcatShape, Concat>},
  };
  return kOps;
}

}  // namespace tailrace
