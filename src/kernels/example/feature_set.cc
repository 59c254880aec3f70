#include "kernels/example/feature_set.h"

#include <optional>
#include <string>

#include "kernels/array/region.h"
#include "kernels/example/feature_column.h"
#include "kernels/kernel_support.h"
#include "kernels/ragged/row_splits.h"

namespace tailrace {
namespace {

// The fields of Example and SequenceExample.
constexpr uint32_t kFeaturesField = 1, kFeatureListsField = 2;

// Whether a dense feature has any number of rows, and is padded to the batch's longest.
bool IsPadded(const Shape& dense_shape) { return dense_shape.rank() > 0 && dense_shape[0] < 0; }

// Only a batch has splits between its examples. For a lone example TensorFlow gives a dummy.
Shape BatchSplitsShape(const Shape& batch, FeatureSet::Source source) {
  if (!batch.has_rank()) return Shape::Unknown();
  if (batch.rank() == 1) return {AddDims(batch[0], 1)};
  return source == FeatureSet::Source::kExample ? Shape{0} : Shape();
}

}  // namespace

FeatureSet::FeatureSet(const Attrs& attrs, Source source, int first_output)
    : source_(source), first_output_(first_output) {
  const std::string prefix = is_lists()                   ? "feature_list_"
                             : source == Source::kContext ? "context_"
                                                          : "";
  sparse_types_ = attrs.Types(prefix + "sparse_types");
  dense_types_ = attrs.Types(is_lists() ? prefix + "dense_types" : "T" + prefix + "dense");
  dense_shapes_ = attrs.Shapes(prefix + "dense_shapes");
  const auto require_count = [&](const std::string& attr, int64_t count) {
    TR_REQUIRE(!attrs.Has(attr) || attrs.Int(attr) == count, "{} is {}, but there are {} dtypes",
               attr, attrs.Int(attr), count);
  };
  require_count("num_sparse", sparse_count());
  require_count("N" + prefix + "sparse", sparse_count());
  require_count("N" + prefix + "dense", dense_count());
  TR_REQUIRE(dense_shapes_.size() == dense_types_.size(),
             "there are {} {}dense_shapes for {} dtypes", dense_shapes_.size(), prefix,
             dense_count());
  if (attrs.Has(prefix + "ragged_value_types")) {
    ragged_types_ = attrs.Types(prefix + "ragged_value_types");
    const size_t split_types = attrs.Types(prefix + "ragged_split_types").size();
    TR_REQUIRE(split_types == ragged_types_.size(),
               "there are {} {}ragged_split_types for {} dtypes", split_types, prefix,
               ragged_count());
  }
  for (const Shape& shape : dense_shapes_) {
    TR_REQUIRE(shape.Slice(source == Source::kExample && IsPadded(shape) ? 1 : 0).is_known(),
               "too little is known of {} in {}dense_shapes", shape, prefix);
  }
}

void FeatureSet::InferShapes(ShapeContext& c, int first_default) const {
  const Shape& batch = c.shape(0);
  const int64_t sparse_rank = AddDims(batch.rank(), is_lists() ? 2 : 1);
  for (int i = 0; i < sparse_count(); ++i) {
    c.set_shape(SparseOutput(0, i), Shape::OfRank(1).Append(sparse_rank));
    c.set_shape(SparseOutput(1, i), Shape::OfRank(1));
    c.set_shape(SparseOutput(2, i), Shape().Append(sparse_rank));
  }
  for (int i = 0; i < dense_count(); ++i) {
    Shape shape = batch;
    if (is_lists()) shape.Append(kUnknownDim);
    c.set_shape(DenseOutput(0, i), shape.Append(dense_shapes_[i]));
    if (source_ == Source::kListsWithLengths) c.set_shape(DenseOutput(1, i), batch);
    if (is_lists()) continue;
    const Shape& fallback = c.shape(first_default + i);
    if (!fallback.is_known()) continue;
    if (IsPadded(dense_shapes_[i])) {
      TR_REQUIRE(fallback.num_elements() == 1,
                 "default {} pads a feature of shape {}, so it must be one value, but has shape {}",
                 i, dense_shapes_[i], fallback);
    } else {
      TR_REQUIRE(fallback.num_elements() == 0 || fallback == dense_shapes_[i],
                 "default {} must be empty or have shape {}, but has shape {}", i, dense_shapes_[i],
                 fallback);
    }
  }
  for (int i = 0; i < ragged_count(); ++i) {
    c.set_shape(RaggedOutput(0, i), Shape::OfRank(1));
    c.set_shape(RaggedOutput(1, i), BatchSplitsShape(batch, source_));
    if (is_lists()) c.set_shape(RaggedOutput(2, i), Shape::OfRank(1));
  }
}

void FeatureSet::Parse(RunContext& c, std::span<const std::string_view> keys,
                       int first_default) const {
  ForEachKey(c, keys, [&](int key, Cells cells) {
    const int i = key - sparse_count();
    if (IsPadded(dense_shapes_[i])) return WritePadded(c, i, cells, c.input(first_default + i));
    WriteDense(c, i, cells, c.input(first_default + i));
  });
}

void FeatureSet::ParseLists(RunContext& c, std::span<const std::string_view> keys,
                            std::span<const bool> may_lack) const {
  ForEachKey(c, keys, [&](int key, Cells cells) {
    const int i = key - sparse_count();
    WriteDenseList(c, i, cells, may_lack[i]);
  });
}

void FeatureSet::ForEachKey(RunContext& c, std::span<const std::string_view> keys,
                            FunctionRef<void(int key, Cells cells)> write_dense) const {
  const FeatureIndex index(c.input(0).span<TString>(),
                           is_lists() ? kFeatureListsField : kFeaturesField, keys);
  const int first_ragged = sparse_count() + dense_count();
  // Many keys are shared among the threads. With few, each key's examples are.
  const double cycles = key_count() < 2 * ThreadCount() ? 0 : kCyclesPerFeature * c.input(0).size();
  ParallelFor(key_count(), cycles, [&](int64_t key, int64_t end) {
    try {
      for (; key < end; ++key) {
        if (key < sparse_count()) {
          WriteSparse(c, key, index.column(key));
        } else if (key < first_ragged) {
          write_dense(key, index.column(key));
        } else {
          WriteRagged(c, key - first_ragged, index.column(key));
        }
      }
    } catch (Error& error) {
      error.AddContext(Format("feature {}", Quote(keys[key])));
      throw;
    }
  });
}

void FeatureSet::WriteSparse(RunContext& c, int i, Cells cells) const {
  std::optional<FeatureSteps> steps;
  if (is_lists()) steps.emplace(cells);
  const FeatureColumn column(steps ? steps->features : cells, sparse_types_[i]);
  const int64_t total = column.splits().back();
  column.ReadAll(c.AllocateOutput(SparseOutput(1, i), {total}));

  const bool is_batch = c.shape(0).rank() == 1;
  Tensor& dense_shape = c.output(SparseOutput(2, i));
  int64_t* dim = dense_shape.data<int64_t>();
  if (is_batch) *dim++ = std::ssize(cells);
  if (steps) *dim++ = steps->longest;
  *dim = column.max_count();

  int64_t* index =
      c.AllocateOutput(SparseOutput(0, i), {total, dense_shape.size()}).data<int64_t>();
  for (int64_t example = 0; example < std::ssize(cells); ++example) {
    const int64_t first = steps ? steps->splits[example] : example;
    const int64_t end = steps ? steps->splits[example + 1] : example + 1;
    for (int64_t feature = first; feature < end; ++feature) {
      for (int64_t k = 0, count = column.count(feature); k < count; ++k) {
        if (is_batch) *index++ = example;
        if (steps) *index++ = feature - first;
        *index++ = k;
      }
    }
  }
}

void FeatureSet::WriteDense(RunContext& c, int i, Cells cells, const Tensor& fallback) const {
  const FeatureColumn column(cells, dense_types_[i]);
  const int64_t width = dense_shapes_[i].num_elements();
  Tensor& output = c.output(DenseOutput(0, i));
  ParallelFor(column.size(), kCyclesPerFeature + width, [&](int64_t begin, int64_t end) {
    for (int64_t example = begin; example < end; ++example) {
      // An Example also lacks a feature that holds no list.
      if (source_ == Source::kExample ? cells[example].empty() : !cells[example].data()) {
        TR_REQUIRE(fallback.size() > 0, "it is required, but example {} lacks it", example);
        CopyElements(output.dtype(), fallback.bytes(),
                     output.bytes() + example * fallback.byte_size(), width);
      } else {
        TR_REQUIRE(column.count(example) == width,
                   "shape {} needs {} values, but example {} has {}", dense_shapes_[i], width,
                   example, column.count(example));
        column.Read(example, output, example * width);
      }
    }
  });
}

void FeatureSet::WritePadded(RunContext& c, int i, Cells cells, const Tensor& padding) const {
  const FeatureColumn column(cells, dense_types_[i]);
  const int64_t row_size = dense_shapes_[i].Slice(1).num_elements(), width = column.max_count();
  for (int64_t example = 0; example < column.size(); ++example) {
    TR_REQUIRE((row_size > 0 ? column.count(example) % row_size : column.count(example)) == 0,
               "the {} values of example {} do not fit the shape {}", column.count(example),
               example, dense_shapes_[i]);
  }
  const Shape padded = Shape(dense_shapes_[i]).Set(0, row_size > 0 ? width / row_size : 0);
  Tensor& output = c.AllocateOutput(DenseOutput(0, i), Shape(c.shape(0)).Append(padded));
  if (column.splits().back() < output.size()) Region(output).Fill(padding.bytes());
  ParallelFor(column.size(), kCyclesPerFeature + width, [&](int64_t begin, int64_t end) {
    for (int64_t example = begin; example < end; ++example) {
      column.Read(example, output, example * width);
    }
  });
}

void FeatureSet::WriteDenseList(RunContext& c, int i, Cells cells, bool may_lack) const {
  const FeatureSteps steps(cells);
  const FeatureColumn column(steps.features, dense_types_[i]);
  const int64_t width = dense_shapes_[i].num_elements();
  Tensor& output = c.AllocateOutput(
      DenseOutput(0, i), Shape(c.shape(0)).Append(steps.longest).Append(dense_shapes_[i]));
  ZeroElements(output.dtype(), output.bytes(), output.size());
  for (int64_t example = 0; example < std::ssize(cells); ++example) {
    TR_REQUIRE(may_lack || cells[example].data(), "it is required, but example {} lacks it",
               example);
    const int64_t first = steps.splits[example], length = steps.splits[example + 1] - first;
    for (int64_t step = 0; step < length; ++step) {
      TR_REQUIRE(column.count(first + step) == width,
                 "shape {} needs {} values, but step {} of example {} has {}", dense_shapes_[i],
                 width, step, example, column.count(first + step));
      column.Read(first + step, output, (example * steps.longest + step) * width);
    }
    if (source_ == Source::kListsWithLengths) {
      c.output(DenseOutput(1, i)).data<int64_t>()[example] = length;
    }
  }
}

void FeatureSet::WriteRagged(RunContext& c, int i, Cells cells) const {
  std::optional<FeatureSteps> steps;
  if (is_lists()) steps.emplace(cells);
  const FeatureColumn column(steps ? steps->features : cells, ragged_types_[i]);
  column.ReadAll(c.AllocateOutput(RaggedOutput(0, i), {column.splits().back()}));
  const int outer = RaggedOutput(1, i);
  if (c.shape(0).rank() == 1) {
    SetIndexOutput(c, outer, steps ? steps->splits : column.splits());
  } else {
    c.set_output(outer, Tensor::Zeros(c.output_dtype(outer), c.output_shape(outer)));
  }
  if (steps) SetIndexOutput(c, RaggedOutput(2, i), column.splits());
}

}  // namespace tailrace
