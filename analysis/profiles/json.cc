#include "analysis/profiles/json.h"

#include "analysis/profiles/collectives.h"
#include "analysis/profiles/diff.h"
#include "analysis/text/json.h"
#include "base/format.h"

namespace tailrace::profiles {
namespace {

// Far quicker to compile and to run than lists of fields, of which a long run would need millions.
class Object {
 public:
  Object& Json(std::string_view key, std::string_view json) {
    text_.append(text_.empty() ? "{\"" : ", \"").append(key).append("\": ").append(json);
    return *this;
  }
  Object& Text(std::string_view key, std::string_view text) { return Json(key, JsonString(text)); }
  Object& Texts(std::string_view key, std::span<const std::string> texts) {
    return Json(key, JsonStrings(texts));
  }
  Object& Integer(std::string_view key, std::optional<int64_t> value) {
    return Json(key, value ? std::to_string(*value) : "null");
  }
  Object& Number(std::string_view key, std::optional<double> value) {
    return Json(key, value ? JsonNumber(*value) : "null");
  }
  Object& Microseconds(std::string_view key, std::optional<double> ns) {
    return Number(key, ns ? std::optional(*ns / 1000) : std::nullopt);
  }
  // Null unless both are known.
  Object& Ratio(std::string_view key, double amount, int64_t whole) {
    return Number(key, amount > 0 && whole > 0 ? std::optional(amount / whole) : std::nullopt);
  }
  Object& Times(const Durations& time) {
    return Integer("count", time.count)
        .Microseconds("total_us", time.total_ns)
        .Microseconds("min_us", time.min_ns)
        .Microseconds("avg_us",
                      time.count > 0 ? static_cast<double>(time.total_ns) / time.count : 0)
        .Microseconds("max_us", time.max_ns);
  }
  template <class Item, class Describe>
  Object& List(std::string_view key, const std::vector<Item>& items, Describe describe) {
    Json(key, "[");
    for (const Item& item : items) {
      Object object;
      describe(item, object);
      text_.append(&item == items.data() ? "" : ", ").append(object.Close());
    }
    text_ += ']';
    return *this;
  }

  std::string Close() { return std::move(text_ += '}'); }

 private:
  std::string text_;
};

void DescribeWork(const Rank& rank, Object& json) {
  const int64_t all_ops = TotalTime(rank.ops);
  json.List("ops", rank.ops, [&](const Op& op, Object& row) {
    row.Text("type", op.type)
        .Text("core", op.core)
        .Times(op.time)
        .Number("ratio_percent", all_ops > 0 ? 100.0 * op.time.total_ns / all_ops : 0)
        .Ratio("gflops_per_s", op.flops, op.time.total_ns)
        .Ratio("gb_per_s", op.bytes, op.time.total_ns);
  });
  json.List("nodes", rank.nodes, [](const Node& node, Object& row) {
    row.Text("name", node.name)
        .Text("type", node.type)
        .Texts("fused", node.fused)
        .Text("shapes", node.shapes)
        .Integer("threads", node.threads > 0 ? std::optional(node.threads) : std::nullopt)
        .Times(node.time)
        .Ratio("gflops_per_s", node.flops, node.time.total_ns)
        .Ratio("gb_per_s", node.bytes, node.time.total_ns);
  });
  json.List("apis", rank.apis, [](const Api& api, Object& row) {
    row.Text("level", api.level)
        .Text("name", api.name)
        .Times(api.time)
        .Number("variance", api.variance);
  });
}

void DescribeSteps(const Rank& rank, Object& json) {
  const int64_t origin = rank.steps.empty() ? 0 : rank.steps[0].start_ns.value_or(0);
  json.List("steps", rank.steps, [&](const Step& step, Object& row) {
    row.Integer("step", step.id)
        .Microseconds("start_us",
                      step.start_ns ? std::optional(*step.start_ns - origin) : std::nullopt)
        .Microseconds("computing_us", step.computing_ns)
        .Microseconds("communication_us", step.communication_ns)
        .Microseconds("overlapped_us", step.overlapped_ns)
        .Microseconds("exposed_us", step.exposed_ns())
        .Microseconds("free_us", step.free_ns)
        .Microseconds("stage_us", step.span_ns() - step.bubble_ns)
        .Microseconds("bubble_us", step.bubble_ns)
        .Microseconds("exposed_without_receives_us",
                      std::max<int64_t>(0, step.exposed_ns() - step.bubble_ns))
        .Microseconds("preparing_us", step.preparing_ns);
  });
  json.Integer("unlisted_steps", rank.unlisted_steps);
  json.List("gaps", rank.gaps, [&](const Gap& gap, Object& row) {
    row.Integer("step", gap.step)
        .Microseconds("start_us", gap.start_ns - origin)
        .Microseconds("duration_us", gap.duration_ns)
        .Text("after", gap.after)
        .Text("before", gap.before);
  });
}

void DescribeRank(const Rank& rank, const Waits* waits, Object& json) {
  json.Text("path", rank.path)
      .Integer("rank", rank.id)
      .Text("label", Label(rank))
      .Integer("device", rank.device)
      .Text("source", rank.source == Source::kAscend ? "ascend" : "xplane")
      .Text("producer", rank.producer)
      .Texts("notes", rank.notes)
      .Texts("warnings", rank.warnings)
      .Integer("peak_memory_bytes", rank.peak_memory_bytes)
      .Microseconds("waited_us", waits ? std::optional(waits->waited_ns) : std::nullopt)
      .Microseconds("caused_wait_us", waits ? std::optional(waits->caused_ns) : std::nullopt);
  DescribeSteps(rank, json);
  DescribeWork(rank, json);
}

std::string DiffJson(const Profile& profile, const Profile& other) {
  const Diff diff = Compare(profile, other);
  Object json;
  json.Text("path", other.path).Text("per", diff.is_per_step ? "step" : "run");
  json.List("totals", diff.totals, [](const Change& total, Object& row) {
    row.Text("name", total.name)
        .Microseconds("us", total.ns[0])
        .Microseconds("other_us", total.ns[1]);
  });
  json.List("ops", diff.ops, [](const Change& op, Object& row) {
    row.Text("type", op.name)
        .Number("count", op.count[0])
        .Number("other_count", op.count[1])
        .Microseconds("us", op.ns[0])
        .Microseconds("other_us", op.ns[1]);
  });
  return json.Json("other", ToJson(other)).Close();
}

}  // namespace

std::string ToJson(const Profile& profile, const Profile* other) {
  Object json;
  json.Text("path", profile.path);
  json.List("findings", profile.findings, [](const Finding& finding, Object& row) {
    row.Text("kind", finding.kind).Text("text", finding.text);
  });
  json.Texts("warnings", profile.warnings).Integer("slow_rank", profile.slow_rank);
  json.List("collectives", profile.collectives, [](const Collective& collective, Object& row) {
    row.Text("name", collective.name)
        .Integer("step", collective.step)
        .Integer("participants", collective.participants)
        .Integer("late_rank", collective.late_rank)
        .Microseconds("total_wait_us", collective.total_wait_ns)
        .Microseconds("longest_wait_us", collective.longest_wait_ns);
  });
  json.List("ranks", profile.ranks, [&](const Rank& rank, Object& row) {
    DescribeRank(rank, WaitsOf(profile, &rank - profile.ranks.data()), row);
  });
  if (other) json.Json("diff", DiffJson(profile, *other));
  return json.Close();
}

}  // namespace tailrace::profiles
