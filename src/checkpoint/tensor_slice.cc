#include "checkpoint/tensor_slice.h"

#include <bit>
#include <charconv>

namespace tailrace {
namespace {

// Removes everything up to and including the first `separator`, and returns what came before it.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

int64_t ParseSize(std::string_view digits, std::string_view spec) {
  int64_t size = -1;
  const char* end = digits.data() + digits.size();
  TR_REQUIRE(std::from_chars(digits.data(), end, size).ptr == end && size >= 0,
             "the slice {} has {} where a size belongs; a slice looks like '4 6 0,2:-'",
             Quote(spec), Quote(digits));
  return size;
}

int64_t EndOf(Extent extent, int64_t dim) {
  return extent.length == Extent::kWholeAxis ? dim : extent.start + extent.length;
}

// An encoding that sorts as the numbers do: n bytes, big-endian, whose n leading bits are flipped.
void AppendOrdered(std::string& key, int64_t value) {
  const int size = static_cast<int>(std::bit_width<uint64_t>(value < 0 ? ~value : value)) / 7 + 1;
  for (int i = 0; i < size; ++i) {
    const int flipped = std::clamp(size - 8 * i, 0, 8);
    key += static_cast<char>((value >> std::min(8 * (size - 1 - i), 63)) ^ (0xff00 >> flipped));
  }
}

}  // namespace

SliceSpec ParseSliceSpec(std::string_view text) {
  SliceSpec spec;
  std::string_view rest = text;
  while (rest.find(' ') != std::string_view::npos) {
    spec.full_shape.Append(ParseSize(TakeUntil(rest, ' '), text));
  }
  TR_REQUIRE(spec.full_shape.rank() > 0 && spec.full_shape.rank() <= kMaxRank,
             "the slice {} must start with the full tensor's shape, as '4 6 0,2:-' does",
             Quote(text));
  while (!rest.empty()) {
    std::string_view range = TakeUntil(rest, ':');
    Extent extent;
    if (range != "-") {
      extent.start = ParseSize(TakeUntil(range, ','), text);
      extent.length = ParseSize(range, text);
      TR_REQUIRE(extent.length > 0, "the slice {} has an empty range", Quote(text));
    }
    spec.slice.push_back(extent);
  }
  return spec;
}

Shape SliceShape(const TensorSlice& slice, const Shape& full_shape) {
  TR_CHECK(slice.size() == full_shape.rank(), kInternal,
           "a slice of rank {} does not fit the shape {}", slice.size(), full_shape);
  Shape shape = full_shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto [start, length] = slice[axis];
    if (start == 0 && length == Extent::kWholeAxis) continue;
    TR_CHECK(start >= 0 && length >= 0 && length <= full_shape[axis] - start, kInternal,
             "a slice of {} from {} on axis {} does not fit the shape {}", length, start, axis,
             full_shape);
    shape.Set(axis, length);
  }
  return shape;
}

std::string SliceKey(std::string_view name, const TensorSlice& slice) {
  std::string key(1, '\0');
  for (char c : name) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  // The rank is a count of bytes, then the bytes.
  key += static_cast<char>(!slice.empty());
  if (!slice.empty()) key += static_cast<char>(slice.size());
  for (const Extent& extent : slice) {
    AppendOrdered(key, extent.start);
    AppendOrdered(key, extent.length);
  }
  return key;
}

TensorSlice Overlap(const TensorSlice& a, const TensorSlice& b, const Shape& full_shape) {
  TensorSlice part;
  for (int axis = 0; axis < full_shape.rank(); ++axis) {
    const int64_t dim = full_shape[axis];
    const int64_t start = std::max(a[axis].start, b[axis].start);
    const int64_t end = std::min(EndOf(a[axis], dim), EndOf(b[axis], dim));
    part.push_back(end > start ? Extent{start, end - start} : Extent{0, 0});
  }
  return part;
}

void CopyOverlap(const TensorSlice& part, const Tensor& from, const TensorSlice& from_slice,
                 Tensor& to, const TensorSlice& to_slice) {
  const Dims from_strides = from.shape().Strides(), to_strides = to.shape().Strides();
  int64_t from_at = 0, to_at = 0;
  for (size_t axis = 0; axis < part.size(); ++axis) {
    if (part[axis].length == 0) return;
    from_at += (part[axis].start - from_slice[axis].start) * from_strides[axis];
    to_at += (part[axis].start - to_slice[axis].start) * to_strides[axis];
  }
  // Trailing axes that are whole on both sides, and one more, make a contiguous run.
  int outer = static_cast<int>(part.size());
  int64_t run = 1;
  while (outer > 0) {
    const int64_t length = part[--outer].length;
    run *= length;
    if (length != from.dim(outer) || length != to.dim(outer)) break;
  }
  const size_t size = SizeOf(to.dtype());
  for (Dims index(outer);;) {
    CopyElements(to.dtype(), from.bytes() + from_at * size, to.bytes() + to_at * size, run);
    int axis = outer - 1;
    for (; axis >= 0 && index[axis] == part[axis].length - 1; --axis) {
      from_at -= index[axis] * from_strides[axis];
      to_at -= index[axis] * to_strides[axis];
      index[axis] = 0;
    }
    if (axis < 0) return;
    ++index[axis];
    from_at += from_strides[axis];
    to_at += to_strides[axis];
  }
}

}  // namespace tailrace
