#include "analysis/profiles/ascend/kernels.h"

#include "base/format.h"

namespace tailrace::profiles::ascend {
namespace {

// Enough to find a straggler, and a bound on memory.
constexpr size_t kMostCalls = 1 << 19;

bool IsUnknown(std::string_view text) { return text.empty() || text == "N/A"; }

// Names look like "aclnnMm_MatMulCommon_MatMulV2", "Default/Conv2D-op8", "trans_TransData_0",
// "Conv2D1_MemSet" and "Conv2D1".
std::string_view TypeInName(std::string_view name) {
  std::string_view type = name.substr(name.rfind('/') + 1);
  if (const size_t number = type.rfind("-op"); number != type.npos) {
    type = type.substr(0, number);
  } else if (type.starts_with("aclnn") || type.ends_with("_MemSet")) {
    type.remove_prefix(type.rfind('_') + 1);
  } else {
    type = type.substr(0, type.find_last_not_of("0123456789_") + 1);
    if (type.starts_with("trans_")) type.remove_prefix(type.find('_') + 1);
  }
  return type.empty() ? name : type;
}

// These carry out a collective that has a row of its own.
bool ServesCommunication(std::string_view name) {
  return name.ends_with("AicpuKernel") || name.ends_with("AivKernel");
}

}  // namespace

bool KernelRow::is_communication() const {
  return core == "HCCL" || core == "COMMUNICATION" ||
         (IsUnknown(core) && name.starts_with("hcom_"));
}

void GiveAsEvent(const KernelRow& row, EventSink sink) {
  std::string thread = row.is_communication() ? "Communication" : "Kernels";
  if (!IsUnknown(row.stream)) thread = "Stream " + std::string(row.stream);
  sink({.process = row.device ? Format("Ascend Hardware (NPU {})", *row.device) : "Ascend Hardware",
        .thread = thread,
        .name = row.name,
        .category = IsUnknown(row.core) ? "" : row.core,
        .start_ns = row.start_ns,
        .duration_ns = row.duration_ns,
        .is_queued = true});
}

Rank& RankOf(std::optional<int64_t> device, std::vector<Rank>& ranks) {
  for (Rank& rank : ranks) {
    if (!rank.device) rank.device = device;
    if (!device || rank.device == device) return rank;
  }
  return ranks.emplace_back(Rank{.device = device});
}

void KernelTally::Add(const KernelRow& row) {
  // A row that names no device, as a collective's may, belongs with the others.
  Device& device =
      !row.device && !devices_.empty() ? devices_.begin()->second : devices_[row.device];
  const std::optional<int64_t> step = row.step ? row.step : StepAt(markers_, row.start_ns);
  const uint32_t name = device.steps.Intern(row.name);
  StepBuilder::Kind kind = StepBuilder::kComputing;
  if (row.is_communication()) {
    kind =
        row.name.starts_with("hcom_receive") ? StepBuilder::kReceive : StepBuilder::kCommunication;
    if (!ServesCommunication(row.name) && device.rank.calls.size() < kMostCalls) {
      device.rank.calls.push_back({std::string(row.name), 0, step, row.duration_ns});
    }
  } else {
    AddComputing(row, name, device);
    if (ServesCommunication(row.name)) return;
  }
  if (keeps_times_) device.steps.Add(step, row.start_ns, row.duration_ns, name, kind);
}

void KernelTally::AddComputing(const KernelRow& row, uint32_t name, Device& device) {
  std::vector<Op>& ops = device.rank.ops;
  std::vector<Node>& nodes = device.rank.nodes;
  device.has_guessed_types |= IsUnknown(row.type);
  const std::string_view type = IsUnknown(row.type) ? TypeInName(row.name) : row.type;
  const std::string_view core = row.core.empty() ? "N/A" : row.core;
  if (name >= device.places.size()) device.places.resize(name + 1);
  auto& [node, op] = device.places[name];
  if (op >= ops.size() || ops[op].type != type || ops[op].core != core) {
    op = device.op_places.try_emplace(std::string(type).append(1, '\0').append(core), ops.size())
             .first->second;
    if (op == ops.size()) ops.push_back({std::string(type), std::string(core)});
  }
  ops[op].time.Add(row.duration_ns);
  if (name == StepBuilder::kOtherNames) return;
  if (node >= nodes.size()) {
    node = nodes.size();
    nodes.push_back({.name = std::string(row.name), .type = std::string(type)});
  }
  nodes[node].time.Add(row.duration_ns);
}

std::vector<Rank> KernelTally::Finish() {
  std::vector<Rank> ranks;
  for (auto& [id, device] : devices_) {
    Rank& rank = ranks.emplace_back(std::move(device.rank));
    rank.device = id;

    device.steps.Finish(rank, markers_);
    if (rank.calls.size() == kMostCalls) {
      rank.notes.push_back(Format("Waits cover only the first {} collectives.", kMostCalls));
    }
    if (device.has_guessed_types) {
      rank.notes.emplace_back(
          "Op types that were not recorded, as at Level0, are taken from the kernels' names.");
    }
  }
  return ranks;
}

}  // namespace tailrace::profiles::ascend
