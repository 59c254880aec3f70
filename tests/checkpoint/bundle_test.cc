#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "base/crc32c.h"
#include "base/file.h"
#include "checkpoint/bundle_reader.h"
#include "checkpoint/bundle_writer.h"
#include "support/ops.h"

namespace tailrace {
namespace {

using test::ErrorOf;

TEST(Crc32c, MatchesTheStandardCheckValues) {
  EXPECT_EQ(Crc32c(""), 0);
  EXPECT_EQ(Crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(Crc32c(std::string(32, '\xff')), 0x62a8ab43);
}

TEST(Crc32c, StreamsAndPiecesAgreeWithOneByteAtATime) {
  std::mt19937 random(1);
  for (size_t size : {1, 8, 63, 2047, 2048, 2049, 70001}) {
    std::string bytes(size, '\0');
    uint32_t want = 0;
    for (char& byte : bytes) {
      byte = static_cast<char>(random());
      want = PortableCrc32c({&byte, 1}, want);
    }
    const std::string head = bytes.substr(0, size / 3), tail = bytes.substr(size / 3);
    EXPECT_EQ(Crc32c(bytes), want);
    EXPECT_EQ(PortableCrc32c(bytes), want);
    EXPECT_EQ(Crc32c(tail, Crc32c(head)), want);
    EXPECT_EQ(JoinCrc32c(Crc32c(head), Crc32c(tail), tail.size()), want);
  }
}

Tensor Iota(const Shape& shape, int32_t first = 0) {
  Tensor tensor(DType::kInt32, shape);
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + tensor.size(), first);
  return tensor;
}

class Bundle : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    prefix_ = JoinPath(folder_, "model");
    index_ = BundleIndexPath(prefix_);
    shard_ = BundleShardPath(prefix_, 0, 1);
    BundleWriter writer(prefix_);
    writer.Add("numbers", numbers_);
    writer.Add("words", words_);
    writer.Commit();
  }

  void TearDown() override {
    for (const std::string& name : ListDirectory(folder_)) {
      std::remove(JoinPath(folder_, name).c_str());
    }
    std::remove(folder_.c_str());
  }

  Error ReadBoth() const {
    return ErrorOf([&] {
      const BundleReader reader(prefix_);
      EXPECT_TRUE(Identical(reader.Read("numbers"), numbers_));
      EXPECT_TRUE(Identical(reader.Read("words"), words_));
    });
  }

  void ExpectFailure(Code code, const std::string& path, const std::string& cause) const {
    const Error error = ReadBoth();
    EXPECT_EQ(error.code(), code) << error.message();
    EXPECT_NE(error.message().find(path), std::string::npos) << error.message();
    EXPECT_NE(error.message().find(cause), std::string::npos) << error.message();
  }

  const Tensor numbers_ = Iota({4, 4});
  const Tensor words_ =
      Tensor::Of<TString>({2}, {TString(""), TString("longer than a small string")});
  std::string folder_ = testing::TempDir() + "bundle-XXXXXX";
  std::string prefix_, index_, shard_;
};

TEST_F(Bundle, MappedTensorsOutliveTheReaderAndTheFile) {
  const Tensor numbers = BundleReader(prefix_).Read("numbers");
  EXPECT_EQ(numbers.buffer()->kind(), Buffer::Kind::kImmutable);
  BundleWriter(prefix_).Commit();
  EXPECT_TRUE(BundleReader(prefix_).Names().empty());
  EXPECT_TRUE(Identical(numbers, numbers_));
}

TEST_F(Bundle, AnUnfinishedSaveLeavesTheOldCheckpoint) {
  BundleWriter(prefix_).Add("other", numbers_);
  EXPECT_EQ(ReadBoth().code(), Code::kOk);
  EXPECT_EQ(ListDirectory(folder_).size(), 2);
}

TEST_F(Bundle, HoldsManyBlocksAndLargeTensors) {
  const Tensor large = Iota({900'001});
  BundleWriter writer(prefix_);
  writer.Add("large", large);
  for (int i = 0; i < 5000; ++i) writer.Add(Format("layer/{}", i), Iota({}, i));
  writer.Commit();
  const BundleReader reader(prefix_);
  EXPECT_EQ(reader.Names().size(), 5001);
  EXPECT_TRUE(Identical(reader.Read("large"), large));
  EXPECT_EQ(reader.Read("layer/4999").AsInteger(), 4999);
}

TEST_F(Bundle, CopiesMisalignedTensors) {
  BundleIndex index = ReadBundleIndex(prefix_);
  BundleEntry entry = DecodeBundleEntry(index.entries["numbers"]);
  ++entry.offset;
  index.entries["numbers"] = EncodeBundleEntry(entry);
  WriteBundleIndex(prefix_, index);
  WriteFile(shard_, "x" + ReadFile(shard_));
  const Tensor numbers = BundleReader(prefix_).Read("numbers");
  EXPECT_TRUE(numbers.is_exclusive());
  EXPECT_TRUE(Identical(numbers, numbers_));
}

TEST_F(Bundle, ReadsSlicesAcrossMergedShards) {
  const std::vector<std::string> parts = {prefix_ + "-a", prefix_ + "-b"};
  for (int i = 0; i < 2; ++i) {
    BundleWriter writer(parts[i]);
    writer.AddSlice("table", ParseSliceSpec(Format("200 3 {},100:-", 100 * i)),
                    Iota({100, 3}, 300 * i));
    writer.Commit();
  }
  EXPECT_EQ(ErrorOf([&] { BundleReader(parts[0]).Read("table"); }).code(), Code::kInvalidArgument);
  MergeBundles(parts, prefix_);

  // The fixture's shard is still there, and stale.
  const BundleReader reader(prefix_);
  EXPECT_EQ(reader.Names(), std::vector<std::string_view>{"table"});
  EXPECT_TRUE(Identical(reader.Read("table"), Iota({200, 3})));
  EXPECT_TRUE(Identical(reader.ReadSlice("table", {{99, 2}, {1, 2}}),
                        Tensor::Of<int32_t>({2, 2}, {298, 299, 301, 302})));
}

TEST_F(Bundle, NamesTheFileAndTheCause) {
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n";
  for (const std::string& path : {index_, shard_}) {
    const std::string bytes = ReadFile(path);
    const Code short_code = path == index_ ? Code::kDataLoss : Code::kOutOfRange;
    std::remove(path.c_str());
    ExpectFailure(Code::kNotFound, path, "missing");
    WriteFile(path, "");
    ExpectFailure(short_code, path, "empty");
    WriteFile(path, bytes.substr(0, 20));
    ExpectFailure(short_code, path, "cut short: it has 20 bytes");
    ExpectFailure(short_code, path,
                  path == index_ ? "at least 48" : Format("needs {}", bytes.size()));
    WriteFile(path, pointer);
    ExpectFailure(Code::kDataLoss, path, "git lfs pull");
    WriteFile(path, "?" + bytes.substr(1));
    ExpectFailure(Code::kDataLoss, path, "checksum");
    WriteFile(path, bytes);
  }
}

TEST_F(Bundle, AFlippedBitIsReportedOrHarmless) {
  for (const std::string& path : {index_, shard_}) {
    const std::string bytes = ReadFile(path);
    for (size_t bit = 0; bit < 8 * bytes.size(); bit += 3) {
      std::string damaged = bytes;
      damaged[bit / 8] ^= 1 << bit % 8;
      WriteFile(path, damaged);
      const Code code = ReadBoth().code();
      // Part of an index is padding.
      EXPECT_TRUE(code == Code::kDataLoss || (code == Code::kOk && path == index_)) << bit;
    }
    WriteFile(path, bytes);
  }
}

TEST_F(Bundle, RefusesEntriesThatContradictThemselves) {
  const BundleIndex good = ReadBundleIndex(prefix_);
  const std::vector<void (*)(BundleEntry&)> changes = {
      [](BundleEntry& e) {
        e.shape = {1 << 20, 1 << 20};
      },
      [](BundleEntry& e) {
        e.shape = {INT64_MAX, 4};
      },
      [](BundleEntry& e) { e.shape = {-1}; },
      [](BundleEntry& e) { e.offset = INT64_MAX; },
      [](BundleEntry& e) { e.size = -1; },
      [](BundleEntry& e) {
        e.slices = {{{3, 9}, {0, 1}}};
      },
  };
  for (const std::string name : {"numbers", "words"}) {
    for (const auto change : changes) {
      BundleIndex index = good;
      BundleEntry entry = DecodeBundleEntry(index.entries[name]);
      change(entry);
      index.entries[name] = EncodeBundleEntry(entry);
      WriteBundleIndex(prefix_, index);
      ExpectFailure(Code::kDataLoss, prefix_, name);
    }
  }
}

TEST(PublicModels, EveryTensorIsReadable) {
  const std::string models = "../shared/models/public";
  if (!IsDirectory(models)) GTEST_SKIP() << models << " is absent";
  int count = 0;
  for (const std::string& model : ListDirectory(models)) {
    const std::string prefix = Format("{}/{}/variables/variables", models, model);
    if (!PathExists(BundleIndexPath(prefix))) continue;
    const BundleReader reader(prefix);
    for (std::string_view name : reader.Names()) {
      EXPECT_EQ(reader.Read(name).shape(), reader.Entry(name).shape) << model << " " << name;
      ++count;
    }
  }
  EXPECT_GT(count, 100);
}

}  // namespace
}  // namespace tailrace
