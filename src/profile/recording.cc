#include "profile/recording.h"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstring>

#include "base/arithmetic.h"
#include "base/string_map.h"
#include "base/usage.h"
#include "profile/xplane_format.h"

namespace tailrace::profile {
namespace {

// Room for 100,000 events without metadata.
constexpr size_t kMostEventBytes = 100'000 * sizeof(Event);
// Past the first limit new sites have no shapes, and past the second no names either.
constexpr size_t kMostShapedSites = 20'000;
constexpr size_t kMostNamedSites = 40'000;
constexpr std::string_view kOtherName = "other";
constexpr size_t kLongestName = 512;
constexpr size_t kMostShownOperands = 8;

template <class Clock>
int64_t Read() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

uint64_t Hash(uint64_t seed, std::string_view text) {
  return HashCombine(seed, StringHash()(text));
}

uint64_t Hash(uint64_t seed, std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    seed = HashCombine(seed, static_cast<uint64_t>(operand.dtype) << 48);
    for (int64_t dim : operand.shape.dims()) seed = HashCombine(seed + 1, dim);
  }
  return HashCombine(seed, operands.size());
}

// "[1,8] int32[2]": float32 goes without saying.
std::string Describe(std::span<const Operand> operands) {
  std::vector<std::string> words;
  for (const Operand& operand : operands.first(std::min(operands.size(), kMostShownOperands))) {
    words.push_back(operand.dtype == DType::kFloat32
                        ? ToString(operand.shape)
                        : Format("{}{}", operand.dtype, operand.shape));
  }
  if (operands.size() > words.size())
    words.push_back(Format("and {} more", operands.size() - words.size()));
  return words.empty() ? "()" : Join(words, " ");
}

// XProf overlooks an op unless its name is a valid node's, but a path may begin with the name of a
// function, such as "__inference_<lambda>_7/". TensorFlow's profiles leave that out too.
std::string NodeName(const SourceNode& node) {
  std::string name = node.name;
  if (name.starts_with('_')) name.erase(0, name.find('/') + 1);
  const auto is_invalid = [](unsigned char c) {
    return !std::isalnum(c) && !std::strchr("_./>-", c);
  };
  std::replace_if(name.begin(), name.end(), is_invalid, '_');
  return std::isalnum(static_cast<unsigned char>(name[0])) ? name : "./" + name;
}

// A step is named after its last product, or else its last node. It has that node's type too,
// unless there are others like it, as in a layer normalisation.
Site NameOp(std::string_view op, std::span<const SourceNode> sources) {
  const std::string kernel(op);
  if (sources.empty()) return {Site::Kind::kEagerOp, kernel, kernel, kernel};
  const SourceNode* principal = &sources.back();
  int candidates = 0;
  for (const SourceNode& node : sources) {
    if (sources.size() > 1 && node.op != op && !(IsProduct(op) && IsProduct(node.op))) continue;
    principal = &node;
    ++candidates;
  }
  Site site{Site::Kind::kGraphOp, NodeName(*principal), candidates == 1 ? principal->op : kernel,
            kernel};
  if (sources.size() == 1) return site;
  for (const SourceNode& node : sources) {
    if (!site.fused_nodes.empty()) site.fused_nodes += xplane::kNodeSeparator;
    site.fused_nodes += Format("{}:{}", NodeName(node), node.op);
  }
  return site;
}

size_t BytesOf(const Event& event) {
  size_t bytes = sizeof(event);
  if (!event.metadata) return bytes;
  for (const auto& entry : *event.metadata)
    bytes += sizeof(entry) + entry.first.size() + entry.second.size();
  return bytes + sizeof(Metadata);
}

}  // namespace

int64_t NowNs() { return Read<std::chrono::steady_clock>(); }

Recording::Recording(int64_t start_ns) {
  data_.start_ns = start_ns;
  data_.start_unix_ns = Read<std::chrono::system_clock>() - (NowNs() - start_ns);
  ResetPeakBytes();
}

void Recording::AddOp(const OpCall& call, std::span<const SourceNode> sources, const Span& span,
                      int64_t self_ns, int threads) {
  if (span.start_ns < data_.start_ns) return;
  const uint32_t index = SiteOfOp(call, sources);
  auto& [site, totals] = data_.sites[index];
  const Cost cost = site->shapes.empty() ? CostOf(call) : site->cost;
  totals.shortest_ns = totals.calls++ == 0 ? self_ns : std::min(totals.shortest_ns, self_ns);
  totals.longest_ns = std::max(totals.longest_ns, self_ns);
  totals.self_ns += self_ns;
  totals.cost.flops += cost.flops;
  totals.cost.bytes += cost.bytes;
  totals.most_threads = std::max(totals.most_threads, threads);
  Append({span, index, static_cast<int16_t>(threads), false, static_cast<float>(cost.flops),
          static_cast<float>(cost.bytes), HeldBytes()});
}

void Recording::AddCall(std::string_view function, bool is_outermost, const Span& span) {
  if (span.start_ns < data_.start_ns) return;
  data_.outermost_calls += is_outermost;
  const uint32_t site = SiteOfName(Site::Kind::kCall, function.empty() ? "SessionRun" : function);
  Append({.span = span, .site = site, .is_root = is_outermost});
}

void Recording::AddTrace(std::string_view name, Metadata metadata, const Span& span) {
  if (span.start_ns < data_.start_ns) return;
  data_.numbered_steps += std::any_of(metadata.begin(), metadata.end(), [](const auto& entry) {
    return entry.first == xplane::kStatNames[xplane::kStepNumber];
  });
  Event event{span, SiteOfName(Site::Kind::kTrace, name)};
  if (!metadata.empty()) event.metadata = std::make_shared<Metadata>(std::move(metadata));
  Append(std::move(event));
}

uint32_t Recording::SiteOfOp(const OpCall& call, std::span<const SourceNode> sources) {
  const uint64_t type_key = Hash(0, call.op);
  const uint64_t node_key =
      sources.empty() ? type_key
                      : Hash(Hash(type_key + sources.size(), sources[0].op), sources.back().name);
  uint64_t key = Hash(Hash(node_key, call.inputs), call.outputs);
  auto found = site_indices_.find(key);
  if (found != site_indices_.end()) return found->second;

  const bool has_shapes = data_.sites.size() < kMostShapedSites;
  if (!has_shapes) found = site_indices_.find(key = node_key);
  const bool has_name = data_.sites.size() < kMostNamedSites;
  if (!has_name && found == site_indices_.end()) found = site_indices_.find(key = type_key + 1);
  if (found != site_indices_.end()) return found->second;

  Site site = NameOp(call.op, has_name ? sources : sources.first(0));
  if (!has_name) site.name = kOtherName;
  if (has_shapes) {
    site.shapes = Format("{} -> {}", Describe(call.inputs), Describe(call.outputs));
    site.cost = CostOf(call);
  }
  return AddSite(key, std::move(site));
}

uint32_t Recording::SiteOfName(Site::Kind kind, std::string_view name) {
  const uint64_t key = Hash(static_cast<uint64_t>(kind), name);
  if (const auto found = site_indices_.find(key); found != site_indices_.end())
    return found->second;
  if (data_.sites.size() >= kMostNamedSites && name != kOtherName)
    return SiteOfName(kind, kOtherName);
  return AddSite(key, {kind, std::string(name.substr(0, kLongestName))});
}

uint32_t Recording::AddSite(uint64_t key, Site site) {
  data_.sites.push_back({std::make_shared<Site>(std::move(site))});
  return site_indices_[key] = data_.sites.size() - 1;
}

void Recording::Append(Event event) {
  std::deque<Event>& events = data_.events;
  events.push_back(std::move(event));
  event_bytes_ += BytesOf(events.back());
  for (; event_bytes_ > kMostEventBytes; events.pop_front()) {
    event_bytes_ -= BytesOf(events.front());
    data_.complete_since_ns = std::max(data_.complete_since_ns, events.front().span.end_ns);
    ++data_.dropped_events;
  }
}

}  // namespace tailrace::profile
