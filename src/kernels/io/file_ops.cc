// Whole files, and the names of shards.

#include "base/file.h"
#include "kernels/kernel_support.h"
#include "op/file_access.h"

namespace tailrace {
namespace {

void AllScalars(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    TR_REQUIRE(c.shape(i).rank() <= 0, "input {} must be a scalar, but has shape {}", i,
               c.shape(i));
  }
  ScalarOutputs(c);
}

std::string_view Text(const RunContext& c, int i) { return c.input(i).scalar<TString>(); }

void SetText(RunContext& c, std::string_view text) { *c.output(0).data<TString>() = text; }

void RunReadFile(RunContext& c) {
  RequireFileAccess(c, FileUse::kRead, Text(c, 0));
  SetText(c, ReadFile(std::string(Text(c, 0))));
}

void RunWriteFile(RunContext& c) {
  RequireFileAccess(c, FileUse::kWrite, Text(c, 0));
  WriteFile(std::string(Text(c, 0)), Text(c, 1));
}

void ShardedFilename(RunContext& c) {
  SetText(c,
          Format("{}-{:05}-of-{:05}", Text(c, 0), c.input(1).AsInteger(), c.input(2).AsInteger()));
}

void ShardedFilespec(RunContext& c) {
  SetText(c, Format("{}-{}-of-{:05}", Text(c, 0), "?????", c.input(1).AsInteger()));
}

}  // namespace

OpTable FileOps() {
  static constexpr OpDef kOps[] = {
      {"ReadFile", "(filename: string) -> (contents: string)", "",
       MakeFrom<AllScalars, RunReadFile>, kReadsFiles, "Local paths only."},
      {"WriteFile", "(filename: string, contents: string) -> ()", "",
       MakeFrom<AllScalars, RunWriteFile>, kStateful | kWritesFiles,
       "Local paths only. The file is replaced in one step, by renaming."},
      {"ShardedFilename",
       "(basename: string, shard: int32, num_shards: int32) -> (filename: string)", "",
       MakeFrom<AllScalars, ShardedFilename>},
      {"ShardedFilespec", "(basename: string, num_shards: int32) -> (filename: string)", "",
       MakeFrom<AllScalars, ShardedFilespec>},
  };
  return kOps;
}

}  // namespace tailrace
