// The ops that parse tf.Example and tf.SequenceExample. They differ in where their keys come from.

#include <string>
#include <vector>

#include "kernels/example/feature_set.h"
#include "kernels/kernel_support.h"

namespace tailrace {
namespace {

using Keys = SmallVector<std::string_view, 32>;
using Source = FeatureSet::Source;

// The strings of inputs [begin, end).
Keys ReadKeys(const RunContext& c, int begin, int end) {
  Keys keys;
  for (int i = begin; i < end; ++i) {
    for (const TString& key : c.input(i).span<TString>()) keys.push_back(key);
  }
  return keys;
}

void RequireScalarKeys(const ShapeContext& c, int begin, int end) {
  for (int i = begin; i < end; ++i) RequireScalar(c.shape(i), "a key");
}

void RequireSize(const Shape& shape, int64_t size, std::string_view what) {
  TR_REQUIRE(!shape.is_known() || shape.num_elements() == size,
             "there must be {} {}, but their shape is {}", size, what, shape);
}

// Three inputs from `first` on hold the keys.
void RequireKeyVectors(const ShapeContext& c, int first, const FeatureSet& features) {
  RequireSize(c.shape(first), features.sparse_count(), "sparse keys");
  RequireSize(c.shape(first + 1), features.dense_count(), "dense keys");
  RequireSize(c.shape(first + 2), features.ragged_count(), "ragged keys");
}

// Inputs 0 and 1 are the examples and their optional names.
void RequireNamedBatch(const ShapeContext& c) {
  RequireRankAtMost(c.shape(0), 1, "serialized");
  RequireRankAtMost(c.shape(1), 1, "the names");
  if (c.shape(1).num_elements() > 0) MergeShapes(c.shape(0), c.shape(1), "serialized and names");
}

class ParseExample final : public Kernel {
 public:
  explicit ParseExample(const Attrs& attrs) : features_(attrs, Source::kExample, 0) {}

  void InferShapes(ShapeContext& c) const override {
    WithRank(c.shape(0), 1, "serialized");
    WithRank(c.shape(1), 1, "the names");
    RequireNamedBatch(c);
    RequireScalarKeys(c, kFirstKey, first_default());
    features_.InferShapes(c, first_default());
  }

  void Run(RunContext& c) const override {
    features_.Parse(c, ReadKeys(c, kFirstKey, first_default()), first_default());
  }

 private:
  static constexpr int kFirstKey = 2;
  int first_default() const { return kFirstKey + features_.key_count(); }

  FeatureSet features_;
};

class ParseExampleV2 final : public Kernel {
 public:
  explicit ParseExampleV2(const Attrs& attrs) : features_(attrs, Source::kExample, 0) {}

  void InferShapes(ShapeContext& c) const override {
    RequireNamedBatch(c);
    RequireKeyVectors(c, kKeys, features_);
    features_.InferShapes(c, kDefaults);
  }

  void Run(RunContext& c) const override {
    features_.Parse(c, ReadKeys(c, kKeys, kDefaults), kDefaults);
  }

 private:
  static constexpr int kKeys = 2, kDefaults = 5;

  FeatureSet features_;
};

class ParseSingleExample final : public Kernel {
 public:
  explicit ParseSingleExample(const Attrs& attrs)
      : features_(attrs, Source::kExample, 0), keys_(attrs.Strings("sparse_keys")) {
    const std::vector<std::string>& dense = attrs.Strings("dense_keys");
    RequireSize({std::ssize(keys_)}, features_.sparse_count(), "sparse keys");
    RequireSize({std::ssize(dense)}, features_.dense_count(), "dense keys");
    keys_.insert(keys_.end(), dense.begin(), dense.end());
    for (const std::string& key : keys_) key_views_.push_back(key);
  }

  void InferShapes(ShapeContext& c) const override {
    RequireScalar(c.shape(0), "serialized");
    features_.InferShapes(c, 1);
  }

  void Run(RunContext& c) const override { features_.Parse(c, key_views_, 1); }

 private:
  FeatureSet features_;
  std::vector<std::string> keys_;
  Keys key_views_;
};

class ParseSequenceExampleV2 final : public Kernel {
 public:
  explicit ParseSequenceExampleV2(const Attrs& attrs)
      : context_(attrs, Source::kContext, 0),
        lists_(attrs, Source::kListsWithLengths, context_.end_output()) {}

  void InferShapes(ShapeContext& c) const override {
    RequireNamedBatch(c);
    RequireKeyVectors(c, kContextKeys, context_);
    RequireKeyVectors(c, kListKeys, lists_);
    RequireSize(c.shape(kMayLack), lists_.dense_count(), "missing_assumed_empty flags");
    context_.InferShapes(c, kDefaults);
    lists_.InferShapes(c);
  }

  void Run(RunContext& c) const override {
    context_.Parse(c, ReadKeys(c, kContextKeys, kListKeys), kDefaults);
    lists_.ParseLists(c, ReadKeys(c, kListKeys, kMayLack), c.input(kMayLack).span<bool>());
  }

 private:
  static constexpr int kContextKeys = 2, kListKeys = 5, kMayLack = 8, kDefaults = 9;

  FeatureSet context_;
  FeatureSet lists_;
};

class ParseSingleSequenceExample final : public Kernel {
 public:
  explicit ParseSingleSequenceExample(const Attrs& attrs)
      : context_(attrs, Source::kContext, 0),
        lists_(attrs, Source::kLists, context_.end_output()) {}

  void InferShapes(ShapeContext& c) const override {
    RequireScalar(c.shape(0), "serialized");
    WithRank(c.shape(kOptionalKeys), 1, "feature_list_dense_missing_assumed_empty");
    RequireScalarKeys(c, kContextKeys, first_default());
    const Shape& name = c.shape(c.num_inputs() - 1);
    if (name.num_elements() > 0) RequireScalar(name, "debug_name");
    context_.InferShapes(c, first_default());
    lists_.InferShapes(c);
  }

  void Run(RunContext& c) const override {
    context_.Parse(c, ReadKeys(c, kContextKeys, first_list_key()), first_default());
    const Keys keys = ReadKeys(c, first_list_key(), first_default());
    const Keys optional = ReadKeys(c, kOptionalKeys, kContextKeys);
    SmallVector<bool, 32> may_lack;
    for (const std::string_view key : std::span(keys).subspan(lists_.sparse_count())) {
      may_lack.push_back(std::find(optional.begin(), optional.end(), key) != optional.end());
    }
    lists_.ParseLists(c, keys, may_lack);
  }

 private:
  static constexpr int kOptionalKeys = 1, kContextKeys = 2;
  int first_list_key() const { return kContextKeys + context_.key_count(); }
  int first_default() const { return first_list_key() + lists_.key_count(); }

  FeatureSet context_;
  FeatureSet lists_;
};

}  // namespace

OpTable ExampleOps() {
  static constexpr OpDef kOps[] = {
      {"ParseExample",
       "(serialized: string, names: string, sparse_keys: Nsparse * string, "
       "dense_keys: Ndense * string, dense_defaults: Tdense) -> (sparse_indices: Nsparse * int64, "
       "sparse_values: sparse_types, sparse_shapes: Nsparse * int64, dense_values: Tdense)",
       "Nsparse: int >= 0, Ndense: int >= 0, "
       "sparse_types: list({float32, int64, string}) >= 0, "
       "Tdense: list({float32, int64, string}) >= 0, dense_shapes: list(shape) >= 0",
       Make<ParseExample>},
      {"ParseExampleV2",
       "(serialized: string, names: string, sparse_keys: string, dense_keys: string, "
       "ragged_keys: string, dense_defaults: Tdense) -> (sparse_indices: num_sparse * int64, "
       "sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense, "
       "ragged_values: ragged_value_types, ragged_row_splits: ragged_split_types)",
       "Tdense: list({float32, int64, string}) >= 0, num_sparse: int >= 0, "
       "sparse_types: list({float32, int64, string}) >= 0, "
       "ragged_value_types: list({float32, int64, string}) >= 0, "
       "ragged_split_types: list(index) >= 0, dense_shapes: list(shape) >= 0",
       Make<ParseExampleV2>},
      {"ParseSingleExample",
       "(serialized: string, dense_defaults: Tdense) -> (sparse_indices: num_sparse * int64, "
       "sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense)",
       "num_sparse: int >= 0, sparse_keys: list(string) >= 0, dense_keys: list(string) >= 0, "
       "sparse_types: list({float32, int64, string}) >= 0, "
       "Tdense: list({float32, int64, string}) >= 0, dense_shapes: list(shape) >= 0",
       Make<ParseSingleExample>},
      {"ParseSequenceExampleV2",
       "(serialized: string, debug_name: string, context_sparse_keys: string, "
       "context_dense_keys: string, context_ragged_keys: string, feature_list_sparse_keys: string, "
       "feature_list_dense_keys: string, feature_list_ragged_keys: string, "
       "feature_list_dense_missing_assumed_empty: bool, context_dense_defaults: Tcontext_dense) -> "
       "(context_sparse_indices: Ncontext_sparse * int64, "
       "context_sparse_values: context_sparse_types, "
       "context_sparse_shapes: Ncontext_sparse * int64, context_dense_values: Tcontext_dense, "
       "context_ragged_values: context_ragged_value_types, "
       "context_ragged_row_splits: context_ragged_split_types, "
       "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
       "feature_list_sparse_values: feature_list_sparse_types, "
       "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
       "feature_list_dense_values: feature_list_dense_types, "
       "feature_list_dense_lengths: Nfeature_list_dense * int64, "
       "feature_list_ragged_values: feature_list_ragged_value_types, "
       "feature_list_ragged_outer_splits: feature_list_ragged_split_types, "
       "feature_list_ragged_inner_splits: feature_list_ragged_split_types)",
       "Ncontext_sparse: int >= 0 = 0, Tcontext_dense: list({float32, int64, string}) >= 0 = [], "
       "context_sparse_types: list({float32, int64, string}) >= 0 = [], "
       "context_ragged_value_types: list({float32, int64, string}) >= 0 = [], "
       "context_ragged_split_types: list(index) >= 0 = [], "
       "context_dense_shapes: list(shape) >= 0 = [], Nfeature_list_sparse: int >= 0 = 0, "
       "Nfeature_list_dense: int >= 0 = 0, "
       "feature_list_dense_types: list({float32, int64, string}) >= 0 = [], "
       "feature_list_sparse_types: list({float32, int64, string}) >= 0 = [], "
       "feature_list_ragged_value_types: list({float32, int64, string}) >= 0 = [], "
       "feature_list_ragged_split_types: list(index) >= 0 = [], "
       "feature_list_dense_shapes: list(shape) >= 0 = []",
       Make<ParseSequenceExampleV2>},
      {"ParseSingleSequenceExample",
       "(serialized: string, feature_list_dense_missing_assumed_empty: string, "
       "context_sparse_keys: Ncontext_sparse * string, context_dense_keys: Ncontext_dense * "
       "string, "
       "feature_list_sparse_keys: Nfeature_list_sparse * string, "
       "feature_list_dense_keys: Nfeature_list_dense * string, "
       "context_dense_defaults: Tcontext_dense, debug_name: string) -> "
       "(context_sparse_indices: Ncontext_sparse * int64, "
       "context_sparse_values: context_sparse_types, "
       "context_sparse_shapes: Ncontext_sparse * int64, context_dense_values: Tcontext_dense, "
       "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
       "feature_list_sparse_values: feature_list_sparse_types, "
       "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
       "feature_list_dense_values: feature_list_dense_types)",
       "Ncontext_sparse: int >= 0 = 0, Ncontext_dense: int >= 0 = 0, "
       "Nfeature_list_sparse: int >= 0 = 0, Nfeature_list_dense: int >= 0 = 0, "
       "context_sparse_types: list({float32, int64, string}) >= 0 = [], "
       "Tcontext_dense: list({float32, int64, string}) >= 0 = [], "
       "feature_list_dense_types: list({float32, int64, string}) >= 0 = [], "
       "context_dense_shapes: list(shape) >= 0 = [], "
       "feature_list_sparse_types: list({float32, int64, string}) >= 0 = [], "
       "feature_list_dense_shapes: list(shape) >= 0 = []",
       Make<ParseSingleSequenceExample>},
  };
  return kOps;
}

}  // namespace tailrace
