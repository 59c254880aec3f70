// Datasets that are held in memory, and iterators over them.

#include <vector>

#include "kernels/kernel_support.h"
#include "op/resource_table.h"

namespace tailrace {
namespace {

// The dtypes and shapes of each element's components.
struct Structure {
  std::vector<DType> types;
  std::vector<Shape> shapes;

  static Structure Of(const Attrs& attrs, std::string_view types_attr) {
    Structure declared{attrs.Types(types_attr), attrs.Shapes("output_shapes")};
    TR_REQUIRE(declared.types.size() == declared.shapes.size(),
               "there are {} output_shapes for {} dtypes", declared.shapes.size(),
               declared.types.size());
    return declared;
  }

  void Require(const Structure& actual, std::string_view what) const {
    TR_REQUIRE(actual.types.size() == types.size(), "{} has {} components, not {}", what,
               actual.types.size(), types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      TR_REQUIRE(actual.types[i] == types[i] && actual.shapes[i].IsCompatibleWith(shapes[i]),
                 "component {} of {} is {}{}, not {}{}", i, what, actual.types[i], actual.shapes[i],
                 types[i], shapes[i]);
    }
  }
};

// Element i is row i of each column.
struct Dataset final : Object {
  static constexpr std::string_view kKind = "dataset";
  std::string_view kind() const override { return kKind; }

  Structure structure;
  std::vector<Tensor> columns;
};

struct Iterator final : Object {
  static constexpr std::string_view kKind = "iterator";
  explicit Iterator(Structure declared) : structure(std::move(declared)) {}
  std::string_view kind() const override { return kKind; }

  const Structure structure;
  // Guards the rest.
  Mutex mutex;
  Ref<Dataset> dataset;
  int64_t position = 0;
};

class MakeDataset final : public Kernel {
 public:
  enum Elements { kOne, kEachRow };

  MakeDataset(const Attrs& attrs, Elements elements)
      : declared_(Structure::Of(attrs, "Toutput_types")), elements_(elements) {}

  void InferShapes(ShapeContext& c) const override { c.set_shape(0, {}); }

  void Run(RunContext& c) const override {
    auto dataset = MakeRef<Dataset>();
    for (int i = 0; i < c.num_inputs(); ++i) {
      // The caller may write to a fed tensor before the iterator reads it.
      Tensor column = c.input(i).Clone();
      if (elements_ == kOne) column = column.Reshaped(Shape(column.shape()).Insert(0, 1));
      RequireRankAtLeast(column.shape(), 1, "each component");
      if (i > 0) MergeDims(dataset->columns[0].dim(0), column.dim(0), "the components' lengths");
      dataset->structure.types.push_back(column.dtype());
      dataset->structure.shapes.push_back(column.shape().Slice(1));
      dataset->columns.push_back(std::move(column));
    }
    declared_.Require(dataset->structure, "the dataset");
    c.set_output(0, Tensor::OfObject(DType::kVariant, std::move(dataset)));
  }

 private:
  Structure declared_;
  Elements elements_;
};

void IteratorHandle(RunContext& c) {
  const Structure declared = Structure::Of(c.attrs(), "output_types");
  const std::string& shared_name = c.attrs().String("shared_name");
  Ref<Iterator> iterator = c.resources().FindOrCreate<Iterator>(
      c.attrs().String("container"), shared_name.empty() ? c.node_name() : shared_name,
      [&] { return MakeRef<Iterator>(declared); });
  declared.Require(iterator->structure, "the iterator of this name");
  c.set_output(0, Tensor::OfObject(DType::kResource, std::move(iterator)));
}

void StartIterator(RunContext& c) {
  Ref<Dataset> dataset = Ref<Dataset>::Share(&ObjectAs<Dataset>(c.input(0)));
  Iterator& iterator = ObjectAs<Iterator>(c.input(1));
  iterator.structure.Require(dataset->structure, "the dataset");
  const Lock lock(iterator.mutex);
  std::swap(iterator.dataset, dataset);
  iterator.position = 0;
}

class GetNext final : public Kernel {
 public:
  explicit GetNext(const Attrs& attrs) : declared_(Structure::Of(attrs, "output_types")) {}

  void InferShapes(ShapeContext& c) const override {
    RequireScalar(c.shape(0), "iterator");
    for (int i = 0; i < c.num_outputs(); ++i) c.set_shape(i, declared_.shapes[i]);
  }

  void Run(RunContext& c) const override {
    Iterator& iterator = ObjectAs<Iterator>(c.input(0));
    const Lock lock(iterator.mutex);
    TR_CHECK(iterator.dataset, kFailedPrecondition, "the iterator's MakeIterator has not run");
    const Dataset& dataset = *iterator.dataset;
    TR_CHECK(iterator.position < dataset.columns[0].dim(0), kOutOfRange,
             "the iterator has given all {} of its elements", iterator.position);
    const int64_t row = iterator.position++;
    declared_.Require(dataset.structure, "the next element");
    for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, dataset.columns[i].Row(row));
  }

 private:
  Structure declared_;
};

constexpr std::string_view kFromComponents = "(components: Toutput_types) -> (handle: variant)";
constexpr std::string_view kIteratorAttrs =
    "shared_name: string, container: string, output_types: list(type) >= 1, "
    "output_shapes: list(shape) >= 1";

}  // namespace

OpTable DatasetOps() {
  static constexpr OpDef kOps[] = {
      {"TensorDataset", kFromComponents,
       "Toutput_types: list(type) >= 1, output_shapes: list(shape) >= 1, metadata = ''",
       Make<MakeDataset, MakeDataset::kOne>, kStateful},
      {"TensorSliceDataset", kFromComponents,
       "Toutput_types: list(type) >= 1, output_shapes: list(shape) >= 1, is_files = false, "
       "metadata = '', replicate_on_split = false",
       Make<MakeDataset, MakeDataset::kEachRow>, kStateful},
      {"Iterator", "() -> (handle: resource)", kIteratorAttrs,
       MakeFrom<ScalarOutputs, IteratorHandle>, kStateful},
      {"IteratorV2", "() -> (handle: resource)", kIteratorAttrs,
       MakeFrom<ScalarOutputs, IteratorHandle>, kStateful},
      {"MakeIterator", "(dataset: variant, iterator: resource) -> ()", "",
       MakeFrom<UnknownShapes, StartIterator>, kStateful},
      {"IteratorGetNext", "(iterator: resource) -> (components: output_types)",
       "output_types: list(type) >= 1, output_shapes: list(shape) >= 1", Make<GetNext>, kStateful},
  };
  return kOps;
}

}  // namespace tailrace
