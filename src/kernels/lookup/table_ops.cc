// The ops that make and use lookup tables.

#include <string>

#include "kernels/kernel_support.h"
#include "kernels/lookup/table.h"
#include "op/resource_table.h"

namespace tailrace {
namespace {

class TableHandle final : public Kernel {
 public:
  enum Kind { kStatic, kMutable, kMutableOfVectors, kDense };

  TableHandle(const Attrs& attrs, Kind kind)
      : kind_(kind), layout_{attrs.Type("key_dtype"), attrs.Type("value_dtype")} {
    constexpr DTypeSet kKeyTypes = kIndexTypes | DType::kString;
    if (!kKeyTypes.contains(layout_.key_dtype)) FailUnsupportedDType(layout_.key_dtype, kKeyTypes);
    DispatchBySize(layout_.value_dtype, []<class T>() {});
    if (attrs.Has("value_shape")) layout_.value_shape = attrs.GetShape("value_shape");
    const int rank = layout_.value_shape.rank();
    TR_REQUIRE(
        layout_.value_shape.is_known() && (kind == kMutableOfVectors ? rank == 1 : rank <= 1),
        "value_shape must be {}a vector of known size, but is {}",
        kind == kDense ? "a scalar or " : "", layout_.value_shape);
    if (!attrs.Has("shared_name")) {
      name_ = ResourceTable::kAnonymousName;
      return;
    }
    container_ = attrs.String("container");
    name_ = attrs.String("shared_name");
    TR_REQUIRE(!name_.starts_with('_'), "shared_name must not start with '_', but is {}",
               Quote(name_));
    // Without sharing, the table is the node's own. Eager calls differ only in their attributes.
    if (!attrs.Bool("use_node_name_sharing")) node_prefix_ = Format("_{:x}_", attrs.Hash());
  }

  void InferShapes(ShapeContext& c) const override {
    if (kind_ == kDense) {
      RequireRankAtMost(MergeShapes(c.shape(0), c.shape(1), "empty_key and deleted_key"), 1,
                        "a key");
    }
    ScalarOutputs(c);
    if (kind_ != kDense || c.shape(0).rank() == 0) c.SetContentShape(0, layout_.value_shape);
  }

  void Run(RunContext& c) const override {
    const std::string node_table = name_.empty() ? node_prefix_ + std::string(c.node_name()) : "";
    const std::string& name = name_.empty() ? node_table : name_;
    Ref<LookupTable> table =
        c.resources().FindOrCreate<LookupTable>(container_, name, [&] { return MakeTable(c); });
    const LookupTable::Layout& found = table->layout();
    TR_REQUIRE(found.key_dtype == layout_.key_dtype && found.value_dtype == layout_.value_dtype,
               "the table {} maps {} to {}, not {} to {}", Quote(name), found.key_dtype,
               found.value_dtype, layout_.key_dtype, layout_.value_dtype);
    *c.output(0).data<ObjectRef>() = std::move(table);
  }

 private:
  Ref<LookupTable> MakeTable(const RunContext& c) const {
    if (kind_ == kStatic) return MakeStaticTable(layout_);
    if (kind_ != kDense) return MakeMutableTable(layout_);
    LookupTable::Layout layout = layout_;
    layout.key_shape = c.shape(0);
    return MakeDenseTable(layout, c.input(0), c.input(1), c.attrs().Int("initial_num_buckets"),
                          c.attrs().Float("max_load_factor"));
  }

  Kind kind_;
  LookupTable::Layout layout_;
  std::string container_;
  std::string name_;
  std::string node_prefix_;
};

LookupTable& TableOf(const RunContext& c) { return ObjectAs<LookupTable>(c.input(0)); }

// A handle's content shape is that of one value, and is known only if the keys are scalars.
void FindShape(ShapeContext& c) { c.set_shape(0, Shape(c.shape(1)).Append(c.ContentShape(0))); }

void RunFind(RunContext& c) {
  const LookupTable& table = TableOf(c);
  const Tensor &keys = c.input(1), &fallback = c.input(2);
  table.RequireKeys(keys);
  table.RequireValues(fallback);
  const Shape shape = table.ValuesShape(keys.shape());
  TR_REQUIRE(fallback.shape() == table.layout().value_shape || fallback.shape() == shape,
             "default_value must have shape {} or {}, but has {}", table.layout().value_shape,
             shape, fallback.shape());
  table.Find(keys, fallback, c.AllocateOutput(0, shape));
}

void InitializeShape(ShapeContext& c) {
  MergeShapes(WithRank(c.shape(1), 1, "the keys"), c.shape(2), "the keys and the values");
}

void RunInitialize(RunContext& c) {
  TR_REQUIRE(TableOf(c).is_static(), "only a static table can be initialized");
  TableOf(c).Import(c.input(1), c.input(2));
}

void RunImport(RunContext& c) { TableOf(c).Import(c.input(1), c.input(2)); }

void RunInsert(RunContext& c) {
  TableOf(c).RequireEntries(c.input(1), c.input(2));
  TableOf(c).Insert(c.input(1), c.input(2));
}

void RunRemove(RunContext& c) {
  LookupTable& table = TableOf(c);
  table.RequireKeys(c.input(1));
  table.ValuesShape(c.shape(1));
  table.Remove(c.input(1));
}

void RunExport(RunContext& c) {
  auto [keys, values] = TableOf(c).Export();
  c.set_output(0, std::move(keys));
  c.set_output(1, std::move(values));
}

void RunSize(RunContext& c) { *c.output(0).data<int64_t>() = TableOf(c).size(); }

constexpr std::string_view kGivesHandle = "() -> (table_handle: resource)";
constexpr std::string_view kGivesDenseHandle =
    "(empty_key: key_dtype, deleted_key: key_dtype) -> (table_handle: resource)";
constexpr std::string_view kTakesEntries =
    "(table_handle: resource, keys: Tin, values: Tout) -> ()";
constexpr std::string_view kNamedTable =
    "container = '', shared_name = '', use_node_name_sharing = false, key_dtype: type, "
    "value_dtype: type";
constexpr std::string_view kAnonymousTable = "key_dtype: type, value_dtype: type";
constexpr std::string_view kEntryTypes = "Tin: type, Tout: type";

}  // namespace

OpTable LookupTableOps() {
  static constexpr OpDef kOps[] = {
      {"HashTableV2", kGivesHandle, kNamedTable, Make<TableHandle, TableHandle::kStatic>,
       kStateful},
      {"MutableHashTableV2", kGivesHandle, kNamedTable, Make<TableHandle, TableHandle::kMutable>,
       kStateful},
      {"MutableHashTableOfTensorsV2", kGivesHandle,
       "container = '', shared_name = '', use_node_name_sharing = false, key_dtype: type, "
       "value_dtype: type, value_shape: shape = []",
       Make<TableHandle, TableHandle::kMutableOfVectors>, kStateful},
      {"MutableDenseHashTableV2", kGivesDenseHandle,
       "container = '', shared_name = '', use_node_name_sharing = false, key_dtype: type, "
       "value_dtype: type, value_shape: shape = [], initial_num_buckets = 131072, "
       "max_load_factor = 0.8",
       Make<TableHandle, TableHandle::kDense>, kStateful},
      {"AnonymousHashTable", kGivesHandle, kAnonymousTable, Make<TableHandle, TableHandle::kStatic>,
       kStateful},
      {"AnonymousMutableHashTable", kGivesHandle, kAnonymousTable,
       Make<TableHandle, TableHandle::kMutable>, kStateful},
      {"AnonymousMutableHashTableOfTensors", kGivesHandle,
       "key_dtype: type, value_dtype: type, value_shape: shape = []",
       Make<TableHandle, TableHandle::kMutableOfVectors>, kStateful},
      {"AnonymousMutableDenseHashTable", kGivesDenseHandle,
       "key_dtype: type, value_dtype: type, value_shape: shape = [], "
       "initial_num_buckets = 131072, max_load_factor = 0.8",
       Make<TableHandle, TableHandle::kDense>, kStateful},
      {"InitializeTableV2", "(table_handle: resource, keys: Tkey, values: Tval) -> ()",
       "Tkey: type, Tval: type", MakeFrom<InitializeShape, RunInitialize>, kStateful},
      {"LookupTableFindV2",
       "(table_handle: resource, keys: Tin, default_value: Tout) -> (values: Tout)", kEntryTypes,
       MakeFrom<FindShape, RunFind>, kStateful},
      {"LookupTableInsertV2", kTakesEntries, kEntryTypes, MakeFrom<UnknownShapes, RunInsert>,
       kStateful},
      {"LookupTableImportV2", kTakesEntries, kEntryTypes, MakeFrom<UnknownShapes, RunImport>,
       kStateful},
      {"LookupTableRemoveV2", "(table_handle: resource, keys: Tin) -> ()", "Tin: type",
       MakeFrom<UnknownShapes, RunRemove>, kStateful},
      {"LookupTableExportV2", "(table_handle: resource) -> (keys: Tkeys, values: Tvalues)",
       "Tkeys: type, Tvalues: type", MakeFrom<UnknownShapes, RunExport>, kStateful,
       "Except in a dense table, the entries' order is arbitrary and differs from TensorFlow's."},
      {"LookupTableSizeV2", "(table_handle: resource) -> (size: int64)", "",
       MakeFrom<ScalarOutputs, RunSize>, kStateful},

      // The oldest graphs pass a static table along reference edges.
      {"HashTable", "() -> (table_handle: ref string)", kNamedTable,
       Make<TableHandle, TableHandle::kStatic>, kStateful, "The handle cannot be read as strings."},
      {"InitializeTable", "(table_handle: ref string, keys: Tkey, values: Tval) -> ()",
       "Tkey: type, Tval: type", MakeFrom<InitializeShape, RunInitialize>},
      {"LookupTableFind",
       "(table_handle: ref string, keys: Tin, default_value: Tout) -> (values: Tout)", kEntryTypes,
       MakeFrom<FindShape, RunFind>},
      {"LookupTableSize", "(table_handle: ref string) -> (size: int64)", "",
       MakeFrom<ScalarOutputs, RunSize>},
  };
  return kOps;
}

}  // namespace tailrace
