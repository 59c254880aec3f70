#include "kernels/example/feature_column.h"

#include <bit>

#include "base/parallel.h"
#include "kernels/strings/hashes.h"
#include "kernels/strings/text.h"
#include "wire/reader.h"

namespace tailrace {
namespace {

// Maps, feature lists and value lists each have one repeated field, and this is its number.
constexpr uint32_t kItemsField = 1;

class KeyFinder {
 public:
  explicit KeyFinder(std::span<const std::string_view> keys)
      : keys_(keys), slots_(std::bit_ceil(4 * keys.size() + 1), -1) {
    for (int32_t i = 0; i < std::ssize(keys); ++i) slots_[FindSlot(keys[i])] = i;
  }

  // The key's last position, or -1.
  int32_t Find(std::string_view key) const { return slots_[FindSlot(key)]; }

 private:
  size_t FindSlot(std::string_view key) const {
    for (size_t slot = Fingerprint(key);; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] < 0 || keys_[slots_[slot]] == key) return slot;
    }
  }

  std::span<const std::string_view> keys_;
  std::vector<int32_t> slots_;
};

template <class Visit>
void ForEachItem(std::string_view message, const Visit& visit) {
  for (wire::Reader r(message); r.Next();) {
    if (r.field() == kItemsField) visit(r);
  }
}

std::string_view FindValueList(std::string_view feature, DType dtype) {
  constexpr DType kKinds[] = {DType::kString, DType::kFloat32, DType::kInt64};
  wire::Reader r(feature);
  if (!r.Next()) return {};
  TR_REQUIRE(r.field() <= std::size(kKinds), "expected {} values, but found field {}", dtype,
             r.field());
  TR_REQUIRE(kKinds[r.field() - 1] == dtype, "expected {} values, but found {} values", dtype,
             kKinds[r.field() - 1]);
  return r.Bytes();
}

int64_t CountValues(std::string_view list, DType dtype) {
  int64_t count = 0;
  ForEachItem(list, [&](const wire::Reader& r) {
    if (dtype == DType::kString || !r.is_bytes()) {
      ++count;
    } else if (dtype == DType::kFloat32) {
      count += static_cast<int64_t>(r.Bytes().size() / sizeof(float));
    } else {
      for (const uint8_t byte : r.Bytes()) count += byte < 0x80;  // The last byte of a varint.
    }
  });
  return count;
}

}  // namespace

FeatureIndex::FeatureIndex(std::span<const TString> examples, uint32_t field,
                           std::span<const std::string_view> keys)
    : example_count_(examples.size()), cells_(keys.size() * examples.size()) {
  const KeyFinder finder(keys);
  column_of_.reserve(keys.size());
  for (const std::string_view key : keys) column_of_.push_back(finder.Find(key));
  const auto index_example = [&](int64_t example) {
    for (wire::Reader r(examples[example]); r.Next();) {
      if (r.field() != field) continue;
      ForEachItem(r.Bytes(), [&](const wire::Reader& item) {
        const wire::MapEntry entry = wire::ReadMapEntry(item.Bytes());
        const int32_t key = finder.Find(entry.key);
        if (key >= 0) cells_[key * example_count_ + example] = entry.value;
      });
    }
  };
  const double cycles = kCyclesPerFeature * static_cast<double>(keys.size() + 1);
  ParallelFor(example_count_, cycles, [&](int64_t example, int64_t end) {
    try {
      for (; example < end; ++example) index_example(example);
    } catch (Error& error) {
      error.AddContext(Format("example {} ({})", example, Quote(examples[example])));
      throw;
    }
  });
}

FeatureColumn::FeatureColumn(std::span<const std::string_view> features, DType dtype)
    : lists_(features.size()), splits_(features.size() + 1) {
  ParallelFor(size(), kCyclesPerFeature, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      lists_[i] = FindValueList(features[i], dtype);
      splits_[i + 1] = CountValues(lists_[i], dtype);
    }
  });
  for (int64_t i = 0; i < size(); ++i) {
    max_count_ = std::max(max_count_, splits_[i + 1]);
    splits_[i + 1] += splits_[i];
  }
}

void FeatureColumn::Read(int64_t feature, Tensor& output, int64_t at) const {
  ForEachItem(lists_[feature], [&](const wire::Reader& r) {
    if (output.dtype() == DType::kString) {
      SetText(output.data<TString>()[at++], r.Bytes());
    } else if (output.dtype() == DType::kInt64) {
      r.ForEachInt([&](int64_t value) { output.data<int64_t>()[at++] = value; });
    } else if (r.is_bytes() && r.Bytes().size() % sizeof(float) == 0) {
      std::memcpy(output.data<float>() + at, r.Bytes().data(), r.Bytes().size());
      at += static_cast<int64_t>(r.Bytes().size() / sizeof(float));
    } else {
      r.ForEachReal<float>([&](float value) { output.data<float>()[at++] = value; });
    }
  });
}

void FeatureColumn::ReadAll(Tensor& output) const {
  ParallelFor(size(), kCyclesPerFeature + max_count_, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) Read(i, output, splits_[i]);
  });
}

FeatureSteps::FeatureSteps(std::span<const std::string_view> feature_lists) : splits{0} {
  for (const std::string_view list : feature_lists) {
    ForEachItem(list, [&](const wire::Reader& r) { features.push_back(r.Bytes()); });
    longest = std::max(longest, std::ssize(features) - splits.back());
    splits.push_back(std::ssize(features));
  }
}

}  // namespace tailrace
