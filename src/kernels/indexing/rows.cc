#include "kernels/indexing/rows.h"

#include <utility>

#include "base/arithmetic.h"
#include "base/parallel.h"
#include "kernels/array/moves.h"
#include "tensor/dispatch.h"

namespace tailrace {
namespace {

// How many rows ahead a gather asks for memory.
constexpr int64_t kPrefetchDistance = 8;

}  // namespace

RowList::RowList(int64_t size) : size_(size), memory_(CheckedMul(size, sizeof(int64_t))) {}

RowList::RowList(const Tensor& indices) : RowList(indices.size()) {
  Dispatch<kIntegerTypes>(indices.dtype(),
                          [&]<class T>() { std::copy_n(indices.data<T>(), size_, begin()); });
}

RowList::RowList(const Tensor& indices, const Shape& shape, bool ignore_bad)
    : RowList(indices.shape().Product(0, indices.rank() - 1)) {
  const RowList coordinates(indices);
  const std::span<const int64_t> dims = shape.dims().first(indices.dim(-1));
  const int64_t* index = coordinates.begin();
  for (int64_t& result : *this) {
    int64_t row = 0;
    bool is_inside = true;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      is_inside &= InRange(index[axis], dims[axis]);
      row = row * dims[axis] + index[axis];
    }
    TR_REQUIRE(is_inside || ignore_bad, "the index {} is outside the shape {}",
               std::span(index, dims.size()), shape);
    result = is_inside ? row : kNoRow;
    index += dims.size();
  }
}

void RowList::RequireBelow(int64_t limit, std::string_view what) const {
  for (const int64_t& row : *this) {
    TR_REQUIRE(static_cast<uint64_t>(row) < static_cast<uint64_t>(limit),
               "{}[{}] is {}, but must be in [0, {})", what, &row - begin(), row, limit);
  }
}

void RowList::StoreIn(Tensor& output) const {
  Dispatch<kIndexTypes | DType::kInt16>(output.dtype(), [&]<class T>() {
    const int64_t* row = begin();
    for (T& value : output.span<T>()) {
      TR_REQUIRE(std::in_range<T>(*row), "{} does not fit in {}", *row, output.dtype());
      value = static_cast<T>(*row++);
    }
  });
}

Shape ShapeAfterIndices(const Shape& data, const Shape& indices, std::string_view what) {
  if (!data.has_rank() || !indices.has_rank()) return Shape::Unknown();
  TR_REQUIRE(
      data.rank() >= indices.rank() && data.Slice(0, indices.rank()).IsCompatibleWith(indices),
      "the data's shape {} must start with the shape of {}, {}", data, what, indices);
  return data.Slice(indices.rank());
}

bool IgnoresBadIndices(const Attrs& attrs) {
  if (!attrs.Has("bad_indices_policy")) return false;
  const std::string& policy = attrs.String("bad_indices_policy");
  TR_REQUIRE(policy.empty() || policy == "DEFAULT" || policy == "ERROR" || policy == "IGNORE",
             "bad_indices_policy must be 'DEFAULT', 'ERROR' or 'IGNORE', but is {}", Quote(policy));
  return policy == "IGNORE";
}

void GatherRows(const Tensor& from, Rows rows, int64_t row_size, Tensor& to) {
  GatherRows(from, rows, {.row_size = row_size}, to);
}

void GatherRows(const Tensor& from, Rows rows, const GatherLayout& layout, Tensor& to) {
  if (to.size() == 0) return;
  const DType dtype = to.dtype();
  const int64_t row_bytes = layout.row_size * SizeOf(dtype);
  const int64_t picks = std::ssize(rows) / layout.batches;
  const auto gather = [&](int64_t begin, int64_t end) {
    DispatchMove(dtype, row_bytes, [&, bytes = row_bytes](auto move) {
      std::byte* target = to.bytes() + begin * bytes;
      // A matrix is from[b, o]; a range may start and end in the middle of one.
      int64_t matrix = begin / picks, first = begin % picks;
      int64_t outer = matrix % layout.outer;
      const int64_t* batch_rows = rows.data() + matrix / layout.outer * picks;
      for (int64_t left = end - begin; left > 0; ++matrix, first = 0) {
        const std::byte* source = from.bytes() + matrix * layout.axis_size * bytes;
        const int64_t last = std::min(picks, first + left);
        for (int64_t i = first; i < last; ++i, target += bytes) {
          if constexpr (!std::is_empty_v<decltype(move)>) {
            __builtin_prefetch(source +
                               batch_rows[std::min(i + kPrefetchDistance, last - 1)] * bytes);
          }
          if (batch_rows[i] == kNoRow) [[unlikely]] {
            ZeroElements(dtype, target, layout.row_size);
          } else {
            move(source + batch_rows[i] * bytes, target);
          }
        }
        left -= last - first;
        if (++outer == layout.outer) {
          outer = 0;
          batch_rows += picks;
        }
      }
    });
  };
  ParallelFor(std::ssize(rows) * layout.outer, 2 + MoveCycles(dtype, row_bytes), gather);
}

void ScatterRows(const Tensor& from, int64_t from_stride, Rows rows, int64_t row_size, Tensor& to) {
  if (to.size() == 0) return;
  const int64_t size = SizeOf(to.dtype()), bytes = row_size * size, step = from_stride * size;
  DispatchMove(to.dtype(), bytes,
               [rows, bytes, step, source = from.bytes(), target = to.bytes()](auto move) {
                 const std::byte* next = source;
                 for (const int64_t row : rows) {
                   if (row != kNoRow) move(next, target + row * bytes);
                   next += step;
                 }
               });
}

}  // namespace tailrace
