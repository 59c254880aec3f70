#include "eager/kernel_cache.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/arithmetic.h"
#include "op/schema.h"

namespace tailrace {
namespace {

constexpr size_t kSets = 128;
constexpr size_t kWays = 4;

struct Entry {
  uint64_t hash = 0;
  Attrs attrs;
  SmallVector<DType, 4> input_types;
  SmallVector<int, 4> list_lengths;
  std::shared_ptr<const BoundOp> op;

  bool Matches(const KernelKey& key) const {
    const auto equal = [](const auto& a, const auto& b) {
      return std::equal(a.begin(), a.end(), b.begin(), b.end());
    };
    return &op->schema() == &key.schema && equal(input_types, key.input_types) &&
           equal(list_lengths, key.list_lengths) && attrs == key.attrs;
  }
};

// Each set is ordered from the most recently used entry to the least.
using Set = std::array<std::unique_ptr<Entry>, kWays>;
thread_local std::vector<Set> cache;

uint64_t Hash(const KernelKey& key) {
  uint64_t hash = HashCombine(reinterpret_cast<uintptr_t>(&key.schema), key.attrs.Hash());
  for (DType dtype : key.input_types) hash = HashCombine(hash, static_cast<uint64_t>(dtype));
  return hash;
}

std::shared_ptr<const BoundOp> Bind(const KernelKey& key) {
  Attrs attrs = key.attrs;
  key.schema.InferAttrs(key.input_types, key.list_lengths, attrs);
  key.schema.CompleteAttrs(attrs);
  key.schema.CheckInputTypes(attrs, key.input_types);
  const std::vector<DType> output_types = key.schema.OutputTypes(attrs);
  TR_CHECK(std::none_of(output_types.begin(), output_types.end(), IsRef), kUnimplemented,
           "an op with a reference output runs only in a graph; use resource variables");
  return std::make_shared<BoundOp>(key.schema, std::move(attrs));
}

// Tensors can be large, and would stay alive for as long as their entry.
bool HoldsTensor(const Attrs& attrs) {
  return std::any_of(attrs.entries().begin(), attrs.entries().end(), [](const Attr& attr) {
    return attr.value.kind() == AttrKind::kTensor || attr.value.kind() == AttrKind::kTensors;
  });
}

}  // namespace

std::shared_ptr<const BoundOp> FindKernel(const KernelKey& key) {
  std::vector<Set>& sets = cache;
  if (sets.empty()) sets.resize(kSets);
  const uint64_t hash = Hash(key);
  Set& set = sets[hash % kSets];
  for (size_t way = 0; way < kWays && set[way]; ++way) {
    if (set[way]->hash != hash || !set[way]->Matches(key)) continue;
    if (way > 0) std::swap(set[way], set[0]);
    return set[0]->op;
  }
  std::shared_ptr<const BoundOp> op = Bind(key);
  if (HoldsTensor(key.attrs)) return op;
  std::rotate(set.begin(), set.end() - 1, set.end());
  set[0] = std::make_unique<Entry>(Entry{hash, key.attrs, SmallVector<DType, 4>(key.input_types),
                                         SmallVector<int, 4>(key.list_lengths), op});
  return op;
}

void ClearKernelCache() { cache.clear(); }

}  // namespace tailrace
