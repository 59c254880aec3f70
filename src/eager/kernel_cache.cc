#include "eager/kernel_cache.h"

#include <algorithm>
#include <vector>

namespace tailrace {
namespace {

Attrs CheckedAttrs(const KernelKey& key) {
  Attrs attrs = key.inputs.CompleteAttrs(key.schema, key.attrs);
  key.schema.CheckInputTypes(attrs, key.inputs.Types());
  const std::vector<DType> output_types = key.schema.OutputTypes(attrs);
  // A TF1 queue's reference holds only its name, which nothing writes.
  TR_CHECK(std::none_of(output_types.begin(), output_types.end(), IsRef) ||
               key.schema.name.ends_with("Queue"),
           kUnimplemented,
           "an op with a reference output runs only in a graph; use resource variables");
  return attrs;
}

// Tensors can be large, and would stay alive for as long as their entry.
bool HoldsTensor(const Attrs& attrs) {
  return std::any_of(attrs.entries().begin(), attrs.entries().end(), [](const Attr& attr) {
    return attr.value.kind() == AttrKind::kTensor || attr.value.kind() == AttrKind::kTensors;
  });
}

}  // namespace

CachedKernel::CachedKernel(const KernelKey& key)
    : attrs_(key.attrs), inputs_(key.inputs), op_(key.schema, CheckedAttrs(key)) {}

void CachedKernel::Destroy() { delete this; }

KernelCache& KernelCache::Own() {
  struct Closer {
    ~Closer() { Clear(); }
  };
  thread_local Closer closer;
  KernelCache*& cache = PerThread<KernelCache*>();
  if (!cache) cache = new KernelCache;
  return *cache;
}

void KernelCache::Clear() { delete std::exchange(PerThread<KernelCache*>(), nullptr); }

Ref<CachedKernel> KernelCache::Search(const OpSchema& schema, const Attrs& attrs,
                                      const InputSignature& inputs) {
  const KernelKey key = {schema, attrs, inputs};
  const size_t index = SetIndex(key, attrs.Hash());
  for (Set& set = Own().sets_[index]; Ref<CachedKernel> & entry : set) {
    if (!entry || !entry->MatchesInputs(key) || entry->attrs() != attrs) continue;
    std::swap(entry, set[0]);
    return set[0];
  }
  // Making a custom op's kernel runs foreign code, which may clear the cache.
  Ref<CachedKernel> kernel = MakeRef<CachedKernel>(key);
  if (HoldsTensor(key.attrs)) return kernel;
  Set& set = Own().sets_[index];
  std::rotate(set.begin(), set.end() - 1, set.end());
  set[0] = kernel;
  return kernel;
}

}  // namespace tailrace
