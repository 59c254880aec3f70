// What recorded results cannot show: messages, long sequences of changes, and large inputs.

#include <map>
#include <numeric>
#include <thread>

#include "base/parallel.h"
#include "kernels/lookup/table.h"
#include "support/ops.h"
#include "wire/writer.h"

namespace tailrace::test {
namespace {

constexpr int64_t kMillion = 1'000'000;
const LookupTable::Layout kIntegerLayout = {DType::kInt64, DType::kInt64};

Tensor Int64(int64_t value) { return Tensor::Scalar(value); }

Tensor Iota(int64_t count) {
  Tensor numbers(DType::kInt64, {count});
  std::iota(numbers.data<int64_t>(), numbers.data<int64_t>() + count, 0);
  return numbers;
}

int64_t FindOne(const LookupTable& table, int64_t key) {
  Tensor value(DType::kInt64, {});
  table.Find(Int64(key), Int64(-1), value);
  return value.scalar<int64_t>();
}

// The expected text is what TensorFlow 2.19 gives.
TEST(Assert, ShowsItsData) {
  const Error error = ErrorOf([] {
    RunOp("Assert",
          {Tensor::Scalar(false), Tensor::OfString("a\n'é\""),
           Tensor::Of<float>({2, 2}, {1.5f, 2.123456789f, 3, 1e20f}),
           Tensor::Of<int32_t>({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}),
           Tensor::Of<int32_t>({4}, {1, 2, 3, 4}), Tensor(DType::kFloat32, {0})},
          {{"T", std::vector{DType::kString, DType::kFloat32, DType::kInt32, DType::kInt32,
                             DType::kFloat32}}});
  });
  EXPECT_EQ(error.code(), Code::kInvalidArgument);
  EXPECT_TRUE(error.message().ends_with(
      R"(assertion failed: [a\n\'é\"] [[1.5 2.12345672][3...]...] [[[1 2][3...]]...] [1 2 3...] [])"))
      << error.message();
}

TEST(LookupTable, AgreesWithAMapThroughRandomChanges) {
  for (const Ref<LookupTable>& table :
       {MakeMutableTable(kIntegerLayout),
        MakeDenseTable(kIntegerLayout, Int64(-1), Int64(-2), 4, 0.8f)}) {
    std::mt19937 random(1);
    std::map<int64_t, int64_t> expected;
    for (int64_t step = 0; step < 20'000; ++step) {
      // The keys drift, so that deleted buckets pile up.
      const int64_t key = 4 * (step / 50 + random() % 100);
      if (step % 3 == 0) {
        table->Insert(Int64(key), Int64(step));
        expected[key] = step;
      } else if (step % 3 == 1) {
        table->Remove(Int64(key));
        expected.erase(key);
      } else {
        ASSERT_EQ(FindOne(*table, key), expected.contains(key) ? expected[key] : -1) << step;
      }
      ASSERT_EQ(table->size(), expected.size()) << step;
    }
  }
}

TEST(LookupTable, IsSharedBetweenThreads) {
  const Ref<LookupTable> table = MakeMutableTable(kIntegerLayout);
  const auto insert_and_find = [&](int64_t first) {
    for (int64_t key = first; key < 4000; key += 2) {
      table->Insert(Int64(key), Int64(key + 1));
      ASSERT_EQ(FindOne(*table, key), key + 1);
    }
  };
  std::thread other(insert_and_find, 0);
  insert_and_find(1);
  other.join();
  EXPECT_EQ(table->size(), 4000);
}

TEST(LargeInputs, AMillionWordsAreJoinedSplitAndLookedUp) {
  const Tensor numbers = Iota(kMillion);
  const Tensor words = RunOp("AsString", {numbers})[0];
  const Tensor text =
      RunOp("ReduceJoin", {words, Tensor::Scalar(0)}, {{"separator", " "}, {"keep_dims", true}})[0];
  const Tensor tokens = RunOp("StringSplitV2", {text, Tensor::OfString("")})[1];
  EXPECT_TRUE(
      Identical(RunOp("StringToNumber", {tokens}, {{"out_type", DType::kInt64}})[0], numbers));

  const LookupTable::Layout layout = {DType::kString, DType::kInt64};
  const Ref<LookupTable> fixed = MakeStaticTable(layout);
  const Ref<LookupTable> dense =
      MakeDenseTable(layout, Tensor::OfString(""), Tensor::OfString("-"), 4, 0.8f);
  fixed->Import(words, numbers);
  dense->Insert(words, numbers);
  for (const Ref<LookupTable>& table : {fixed, dense}) {
    Tensor found(DType::kInt64, {kMillion});
    table->Find(tokens, Int64(-1), found);
    EXPECT_TRUE(Identical(found, numbers));
  }
}

TEST(LargeInputs, SparseReorderSortsWideIndices) {
  constexpr int64_t kCount = 50'000;
  std::mt19937_64 random(2);
  Tensor indices(DType::kInt64, {kCount, 2});
  std::map<std::pair<int64_t, int64_t>, int64_t> sorted;
  for (int64_t i = 0; i < kCount; ++i) {
    const int64_t row = indices.data<int64_t>()[2 * i] = random() % 300;
    const int64_t column = indices.data<int64_t>()[2 * i + 1] = random() >> 12;
    sorted[{row, column}] = i;
  }
  std::vector<int64_t> expected;
  for (const auto& entry : sorted) expected.push_back(entry.second);
  const Tensor shape = Tensor::Of<int64_t>({2}, {300, int64_t{1} << 52});
  EXPECT_EQ(Values<int64_t>(RunOp("SparseReorder", {indices, Iota(kCount), shape})[1]), expected);
}

// A tf.Example whose int64 feature "n" holds `values`.
std::string EncodeExample(const std::vector<int64_t>& values) {
  std::string list, feature, features, example;
  wire::Writer(list).add_packed_int64(1, values.begin(), values.end());
  wire::Writer(feature).add_bytes(3, list);
  wire::Writer features_writer(features);
  wire::AddMapEntry(features_writer, 1, "n", feature);
  wire::Writer(example).add_bytes(1, features);
  return example;
}

// The values and splits of "n", read as a ragged feature.
std::vector<Tensor> ParseRagged(const Tensor& examples) {
  const Tensor none(DType::kString, {0});
  return RunOp("ParseExampleV2", {examples, none, none, none, Tensor::OfString("n").Reshaped({1})},
               {{"Tdense", std::vector<DType>()},
                {"num_sparse", 0},
                {"sparse_types", std::vector<DType>()},
                {"ragged_value_types", std::vector{DType::kInt64}},
                {"ragged_split_types", std::vector{DType::kInt64}},
                {"dense_shapes", std::vector<Shape>()}});
}

TEST(ParseExample, GivesTheSameOnAnyNumberOfThreads) {
  Tensor examples(DType::kString, {5000});
  std::vector<int64_t> expected;
  for (int64_t i = 0; i < examples.size(); ++i) {
    const std::vector<int64_t> values(i % 4, -i);
    examples.data<TString>()[i] = EncodeExample(values);
    expected.insert(expected.end(), values.begin(), values.end());
  }
  for (const int threads : {1, 3}) {
    const ScopedThreadCount scope(threads);
    EXPECT_EQ(Values<int64_t>(ParseRagged(examples)[0]), expected);
  }
}

TEST(ParseExample, ParsesOrRefusesDamagedBytes) {
  const std::string intact = EncodeExample({1, -2, 300});
  int refused = 0;
  for (size_t at = 0; at < intact.size(); ++at) {
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = intact;
      damaged[at] ^= 1 << bit;
      const Code code = ErrorOf([&] {
                          const std::vector<Tensor> parsed =
                              ParseRagged(Tensor::OfString(damaged).Reshaped({1}));
                          EXPECT_EQ(parsed[1].IntegerAt(1), parsed[0].size());
                        }).code();
      EXPECT_TRUE(code == Code::kOk || code == Code::kInvalidArgument);
      refused += code != Code::kOk;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace tailrace::test
