#include "plan/window.h"

#include "kernels/array/slices.h"

namespace tailrace {
namespace {

std::optional<Window> WindowOfRegion(const Region& region, const Tensor& whole) {
  const Dims strides = whole.shape().Strides();
  const auto size = static_cast<int64_t>(SizeOf(whole.dtype()));
  Window window;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    window.push_back(Span::Of(region.byte_offset() / size / strides[axis] % whole.dim(axis), 1));
  }
  for (int i = 0, axis = 0; i < region.rank(); ++i) {
    if (region.dim(i) == 1) continue;
    const int64_t stride = region.byte_stride(i) / size;
    if (stride <= 0) return std::nullopt;
    while (strides[axis] > stride) ++axis;
    window[axis] = Span::Of(window[axis].begin, region.dim(i), stride / strides[axis]);
  }
  return window;
}

Cut CutOfSplit(const Flow& flow, const Instruction& split, ValueId output) {
  const int input = split.Is("Split") ? 1 : 0;
  const Shape& whole = flow.shape(split.inputs[input]);
  int64_t axis = flow.constant(split.inputs[input == 1 ? 0 : 2])->AsInteger(), begin = 0;
  if (axis < 0) axis += whole.rank();
  for (const ValueId* id = split.outputs.begin(); *id != output; ++id)
    begin += flow.shape(*id)[axis];
  Window window = WholeWindow(whole);
  window[axis] = Span::Of(begin, flow.shape(output)[axis]);
  return {input, window};
}

// Moves a span to the axis `size` long that has as many elements inside each position.
std::optional<Span> Regrouped(Span span, int64_t old_size, int64_t size) {
  if (size == old_size) return span;
  // One position of each group is evenly spaced once the groups are joined, and the reverse.
  if (span.count == 1 && size % old_size == 0)
    return Span::Of(span.begin, size / old_size, old_size);
  if (span.step == size && span.count * size == old_size) return Span::Of(span.begin, 1);
  return std::nullopt;
}

}  // namespace

Window WholeWindow(const Shape& shape) {
  Window window;
  for (int64_t dim : shape.dims()) window.push_back(Span::Of(0, dim));
  return window;
}

Shape ShapeOf(const Window& window) {
  Shape shape;
  for (const Span& span : window) shape.Append(span.count);
  return shape;
}

std::optional<Cut> CutOf(const Flow& flow, const Instruction& instruction, ValueId output) {
  const bool is_split = instruction.Is("Split") || instruction.Is("SplitV");
  if (!is_split && !instruction.Is("StridedSlice") && !instruction.Is("Slice")) return std::nullopt;
  if (!instruction.is_static || flow.shape(output).num_elements() == 0 ||
      !IsPlain(flow.dtype(output))) {
    return std::nullopt;
  }
  const ValueIds& in = instruction.inputs;
  for (size_t i = 0; i < in.size(); ++i) {
    if (i != instruction.Is("Split") && !flow.constant(in[i])) return std::nullopt;
  }
  if (is_split) return CutOfSplit(flow, instruction, output);

  const Tensor &whole = flow.values[in[0]], &begin = flow.values[in[1]];
  if (instruction.Is("Slice")) {
    Window window;
    for (int axis = 0; axis < whole.rank(); ++axis)
      window.push_back(Span::Of(begin.IntegerAt(axis), flow.shape(output)[axis]));
    return Cut{0, window};
  }
  const std::optional<Window> window = WindowOfRegion(
      SubscriptedPart(instruction.attrs(), whole, begin, flow.values[in[2]], flow.values[in[3]]),
      whole);
  return window ? std::optional(Cut{0, *window}) : std::nullopt;
}

std::optional<Window> Reshaped(const Window& window, const Shape& from, const Shape& to) {
  const Dims old_strides = from.Strides(), strides = to.Strides();
  Window result = WholeWindow(to);
  for (int old_axis = 0; old_axis < from.rank(); ++old_axis) {
    if (window[old_axis].count == from[old_axis]) continue;
    int axis = 0;
    while (axis < to.rank() && (strides[axis] != old_strides[old_axis] || to[axis] == 1)) ++axis;
    const std::optional<Span> span =
        axis < to.rank() ? Regrouped(window[old_axis], from[old_axis], to[axis]) : std::nullopt;
    if (!span) return std::nullopt;
    result[axis] = *span;
  }
  // Two narrowed axes that were joined would have hidden one of them.
  if (ShapeOf(result).num_elements() != ShapeOf(window).num_elements()) return std::nullopt;
  return result;
}

}  // namespace tailrace
