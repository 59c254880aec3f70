// Saving and restoring checkpoints.

#include <unistd.h>

#include <vector>

#include "base/path.h"
#include "checkpoint/bundle_reader.h"
#include "checkpoint/bundle_writer.h"
#include "kernels/kernel_support.h"
#include "op/file_access.h"

namespace tailrace {
namespace {

enum Input { kPrefix, kNames, kSliceSpecs, kFirstTensor };

std::string_view TextAt(const Tensor& strings, int64_t i) { return strings.data<TString>()[i]; }

void CheckNameShapes(ShapeContext& c, int num_tensors) {
  TR_REQUIRE(c.shape(kPrefix).num_elements() == 1 || !c.shape(kPrefix).is_known(),
             "prefix must be one string, but has shape {}", c.shape(kPrefix));
  for (int i : {kNames, kSliceSpecs}) {
    const std::string_view what = i == kNames ? "tensor_names" : "shape_and_slices";
    const int64_t count = WithRank(c.shape(i), 1, what)[0];
    TR_REQUIRE(count < 0 || count == num_tensors, "{} has {} items, but there are {} tensors", what,
               count, num_tensors);
  }
}

void SaveShape(ShapeContext& c) { CheckNameShapes(c, c.num_inputs() - kFirstTensor); }

void Save(RunContext& c) {
  RequireCheckpointAccess(c, FileUse::kWrite, TextAt(c.input(kPrefix), 0));
  BundleWriter writer((std::string(TextAt(c.input(kPrefix), 0))));
  for (int i = 0; i < c.num_inputs() - kFirstTensor; ++i) {
    const std::string_view name = TextAt(c.input(kNames), i);
    const std::string_view spec = TextAt(c.input(kSliceSpecs), i);
    if (spec.empty()) {
      writer.Add(name, c.input(kFirstTensor + i));
    } else {
      writer.AddSlice(name, ParseSliceSpec(spec), c.input(kFirstTensor + i));
    }
  }
  writer.Commit();
}

// Slices' shapes stay unknown: a plan would copy tensors of known shape out of the mapped file.
void RestoreShape(ShapeContext& c) { CheckNameShapes(c, c.num_outputs()); }

void Restore(RunContext& c) {
  const std::string prefix(TextAt(c.input(kPrefix), 0));
  RequireCheckpointAccess(c, FileUse::kRead, prefix);
  const BundleReader reader(prefix);
  const auto restore = [&](int i) {
    const std::string_view name = TextAt(c.input(kNames), i);
    const std::string_view spec_text = TextAt(c.input(kSliceSpecs), i);
    if (spec_text.empty()) return c.set_output(i, reader.Read(name));
    const SliceSpec spec = ParseSliceSpec(spec_text);
    const Shape saved_shape = reader.Entry(name).shape;
    TR_REQUIRE(spec.full_shape == saved_shape,
               "{} has shape {} in the checkpoint {}, but the slice {} expects {}", Quote(name),
               saved_shape, Quote(prefix), Quote(spec_text), spec.full_shape);
    c.set_output(i, reader.ReadSlice(name, spec.slice));
  };

  // The reader spreads a large tensor over the threads; the others are dealt out whole.
  constexpr int64_t kLargeBytes = 4 << 20;
  constexpr double kCyclesPerByte = 0.25;
  std::vector<int> large, small;
  double small_bytes = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const std::string_view name = TextAt(c.input(kNames), i);
    const BundleEntry entry = reader.Entry(name);
    TR_REQUIRE(entry.dtype == c.output_dtype(i), "{} is {} in the checkpoint {}, but {} is wanted",
               Quote(name), entry.dtype, Quote(prefix), c.output_dtype(i));
    const bool is_large = entry.size >= kLargeBytes || !entry.slices.empty();
    (is_large ? large : small).push_back(i);
    if (!is_large) small_bytes += entry.size;
  }
  for (int i : large) restore(i);
  if (small.empty()) return;
  ParallelFor(small.size(), small_bytes * kCyclesPerByte / small.size(),
              [&](int64_t begin, int64_t end) {
                for (int64_t k = begin; k < end; ++k) restore(small[k]);
              });
}

void MergeShape(ShapeContext& c) {
  WithRank(c.shape(0), 1, "checkpoint_prefixes");
  RequireScalar(c.shape(1), "destination_prefix");
}

void Merge(RunContext& c) {
  const std::string merged(TextAt(c.input(1), 0));
  RequireCheckpointAccess(c, FileUse::kWrite, merged);
  std::vector<std::string> prefixes;
  for (const TString& prefix : c.input(0).span<TString>()) {
    // Merging moves these files away.
    RequireCheckpointAccess(c, FileUse::kWrite, prefix);
    const std::string index = BundleIndexPath(prefix);
    if (PathExists(index)) {
      prefixes.emplace_back(prefix.view());
    } else {
      TR_REQUIRE(c.attrs().Bool("allow_missing_files"), "the checkpoint file {} is missing",
                 Quote(index));
    }
  }
  TR_REQUIRE(!prefixes.empty(), "there is no checkpoint to merge");
  MergeBundles(prefixes, merged);
  if (!c.attrs().Bool("delete_old_dirs")) return;
  // A folder that still holds anything stays.
  for (const std::string& prefix : prefixes) {
    const std::string folder = FolderOf(prefix);
    if (HasCheckpointAccess(c, FileUse::kWrite, folder)) rmdir(folder.c_str());
  }
}

}  // namespace

OpTable CheckpointOps() {
  static constexpr OpDef kOps[] = {
      {"SaveV2",
       "(prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes) -> ()",
       "dtypes: list(type) >= 1", MakeFrom<SaveShape, Save>, kStateful | kWritesFiles,
       "Variant tensors cannot be saved."},
      {"RestoreV2",
       "(prefix: string, tensor_names: string, shape_and_slices: string) -> (tensors: dtypes)",
       "dtypes: list(type) >= 1", MakeFrom<RestoreShape, Restore>, kStateful | kReadsFiles,
       "Does not read variant tensors, big-endian checkpoints or the V1 format."},
      {"MergeV2Checkpoints", "(checkpoint_prefixes: string, destination_prefix: string) -> ()",
       "delete_old_dirs = true, allow_missing_files = false", MakeFrom<MergeShape, Merge>,
       kStateful | kReadsFiles | kWritesFiles},
  };
  return kOps;
}

}  // namespace tailrace
