// Targets that read files. An input is a message whose fields are the files' parts, and checksums
// are added here, because no fuzzer would guess them.
#include <algorithm>

#include "analysis/dumps/diff.h"
#include "analysis/profiles/json.h"
#include "analysis/profiles/trace.h"
#include "base/crc32c.h"
#include "base/file.h"
#include "checkpoint/bundle_reader.h"
#include "checkpoint/encoding.h"
#include "cli/debug/report.h"
#include "fuzz/targets/targets.h"
#include "graph/source_lines.h"
#include "model/model.h"
#include "model/object_graph.h"
#include "tensor/tensor_proto.h"
#include "wire/reader.h"

namespace tailrace::fuzz {
namespace {

std::string Joined(std::string_view input, uint32_t field) {
  std::string bytes;
  for (wire::Reader r(input); r.Next();) {
    if (r.field() == field) bytes += r.Bytes();
  }
  return bytes;
}

enum ModelPart { kEntry = 1, kShard, kIndexBlock, kIndexFooter, kSavedModel, kSourceLines };

// Gives the entry the checksum of its bytes. A string tensor has another among them.
std::string WithChecksum(std::string_view proto, std::string& shard) {
  BundleEntry entry = DecodeBundleEntry(proto);
  std::string_view bytes = std::string_view(shard).substr(entry.offset, entry.size);
  uint32_t checksum = 0;
  if (entry.dtype == DType::kString) {
    for (int64_t count = entry.shape.num_elements(); count > 0; --count) {
      checksum = ChecksumLength(wire::Reader::TakeVarint(bytes), checksum);
    }
    const uint32_t masked = MaskCrc32c(checksum);
    std::memcpy(shard.data() + (bytes.data() - shard.data()), &masked,
                std::min(sizeof(masked), bytes.size()));
  }
  entry.masked_checksum = MaskCrc32c(Crc32c(bytes, checksum));
  return EncodeBundleEntry(entry);
}

// The index is made from the entries if there are any, and otherwise from blocks and a footer.
void PutCheckpoint(const std::string& prefix, std::string_view input) {
  std::string shard = Joined(input, kShard), index;
  SortedTable entries;
  for (wire::Reader r(input); r.Next();) {
    if (r.field() == kEntry) {
      const wire::MapEntry entry = wire::ReadMapEntry(r.Bytes());
      std::string& value = entries[std::string(entry.key)] = entry.value;
      if (!entry.key.empty()) Attempt([&] { value = WithChecksum(entry.value, shard); });
    } else if (r.field() == kIndexBlock) {
      AppendFixed32(index += r.Bytes(), MaskCrc32c(Crc32c(r.Bytes())));
    }
  }
  WriteFile(BundleIndexPath(prefix),
            entries.empty() ? index + Joined(input, kIndexFooter) : EncodeSortedTable(entries));
  WriteFile(BundleShardPath(prefix, 0, 1), shard);
}

// Field n is a record of file n - 1, and field n + 8 is what follows those.
void PutDump(const std::string& folder, std::string_view input) {
  for (uint32_t file = 0; file < tfdbg::kFileCount; ++file) {
    std::string bytes;
    for (wire::Reader r(input); r.Next();) {
      if (r.field() != file + 1) continue;
      std::string length;
      AppendFixed32(length, r.Bytes().size());
      length.resize(tfdbg::kLengthSize);
      for (std::string_view part : {std::string_view(length), r.Bytes()}) {
        AppendFixed32(bytes += part, tfdbg::RecordChecksum(part));
      }
    }
    WriteFile(Format("{}/{}.1.host.{}", folder, tfdbg::kFilePrefix, tfdbg::kFileSuffixes[file]),
              bytes + Joined(input, file + 9));
  }
}

cli::RunReport Report(const dumps::RunFiles& files) {
  cli::RunReport report = {std::make_unique<dumps::Run>(files)};
  report.run->Update();
  report.bad_ops = BadOps(*report.run);
  if (const dumps::Event* bad = FirstEvent(*report.run, dumps::State::kInf)) {
    report.first_bad = Neighbourhood(*report.run, DescribeBad(*report.run, *bad));
  }
  return report;
}

void AnalyseProfile(const std::string& folder) {
  profiles::Profile profile = profiles::ReadProfile(folder);
  ToJson(profile, &profile);
  WriteTrace(profile, JoinPath(folder, "trace.json"));
}

}  // namespace

void ReadCheckpoint(std::string_view input) {
  const std::string prefix = JoinPath(FreshFolder(), "checkpoint");
  PutCheckpoint(prefix, input);
  const BundleReader reader(prefix);
  for (std::string_view name : reader.Names()) {
    Attempt([&] { EncodeTensor(reader.Read(name)); });
    Attempt([&] { EncodeTensor(reader.ReadSlice(name, ParseSliceSpec("4 2 1,2:-").slice)); });
  }
}

// The model is not initialised, because its restore op could name any file.
void ReadModel(std::string_view input) {
  const std::string& folder = FreshFolder();
  WriteFile(JoinPath(folder, "saved_model.pb"), Joined(input, kSavedModel));
  const Ref<Model> model = Model::Load(folder, {.initialise = false});
  for (const Signature& signature : model->signatures()) DescribeSpecs(signature.inputs);

  WriteFile(JoinPath(folder, "lines"), Joined(input, kSourceLines));
  SourceLines(JoinPath(folder, "lines")).Find("node", "");

  PutCheckpoint(JoinPath(folder, "checkpoint"), input);
  const BundleReader checkpoint(JoinPath(folder, "checkpoint"));
  const ObjectGraph objects(model->object_graph(), checkpoint);
  for (int id = 0; id < objects.size(); ++id) {
    objects.Restore(id, *MakeRef<Variable>("variable", DType::kFloat32));
  }
  for (const auto& function : model->graph().library()->All()) {
    Attempt([&] { objects.Captures(function->name()); });
  }
}

void ReadDump(std::string_view input) {
  const std::string& folder = FreshFolder();
  PutDump(folder, input);
  const dumps::RunFiles files = dumps::ListRuns(folder).at(0);
  cli::DebugReport report;
  dumps::Run& run = *report.runs.emplace_back(Report(files)).run;
  for (const dumps::Event* event : run.InTimeOrder()) Attempt([&] { Describe(run, *event, 0); });
  report.diff = Compare(run, *report.other.emplace(Report(files)).run);
  cli::DebugReportJson(report);
}

void ReadXPlane(std::string_view input) {
  const std::string& folder = FreshFolder();
  WriteFile(JoinPath(folder, "host.xplane.pb"), input);
  AnalyseProfile(folder);
}

// A field's number is a file's place in this list, from 1.
void ReadAscend(std::string_view input) {
  constexpr std::string_view kFiles[] = {"0/kernel_details.csv",   "0/trace_view.json",
                                         "0/op_statistic.csv",     "0/step_trace_time.csv",
                                         "0/api_statistic.csv",    "0/communication.json",
                                         "0/analysis.db",          "0/ascend_pytorch_profiler.db",
                                         "0/profiler_info_0.json", "0/host/start_info",
                                         "1/op_summary_0_1.csv",   "1/msprof_0_1.json"};
  const std::string& folder = FreshFolder();
  for (wire::Reader r(input); r.Next();) {
    if (r.field() <= std::size(kFiles))
      WriteFile(JoinPath(folder, kFiles[r.field() - 1]), r.Bytes());
  }
  AnalyseProfile(folder);
}

}  // namespace tailrace::fuzz
