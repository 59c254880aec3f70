#include "analysis/profiles/ascend/database.h"

#include <sqlite3.h>

#include <cctype>
#include <cmath>
#include <unordered_map>

#include "analysis/profiles/ascend/decimal.h"
#include "analysis/profiles/ascend/paths.h"
#include "analysis/text/text_file.h"
#include "base/error.h"

namespace tailrace::profiles::ascend {
namespace {

// The exports are in WAL mode, where even a read-only connection makes two files.
std::string ImmutableUri(const std::string& path) {
  std::string uri = "file:";
  for (const char c : path) {
    uri += std::isalnum(c & 0xff) ? std::string(1, c) : Format("%{:02x}", c & 0xff);
  }
  return uri + "?immutable=1";
}

std::string StringOf(std::string_view column) {
  return Format("(SELECT value FROM STRING_IDS WHERE id = {})", column);
}

}  // namespace

class Database::Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::string_view Text(int column) const {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
    return {text, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }
  std::optional<int64_t> Integer(int column) const {
    if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER)
      return ParseInteger(Text(column));
    return sqlite3_column_int64(statement_, column);
  }
  int64_t Nanoseconds(int column, double unit_ns = 1e3) const {
    return std::llround(sqlite3_column_double(statement_, column) * unit_ns);
  }

  // From the first two columns. Returns false for work that had not ended.
  bool ReadTimes(int64_t& start_ns, int64_t& duration_ns) const {
    start_ns = Integer(0).value_or(-1);
    duration_ns = Integer(1).value_or(-1) - start_ns;
    return start_ns >= 0 && duration_ns >= 0 && duration_ns <= kLongestDurationNs;
  }

 private:
  sqlite3_stmt* statement_;
};

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  TR_REQUIRE(RegularFileSize(path) > 0, "it is empty");
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(ImmutableUri(path).c_str(), &connection,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  TR_CHECK(result == SQLITE_OK, kDataLoss, "{}", sqlite3_errstr(result));
  // The exports have no views, and one could run for ever.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
}

void Database::Query(const std::string& sql, FunctionRef<void(const Row&)> read) {
  sqlite3_stmt* prepared = nullptr;
  int result = sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  if (result == SQLITE_OK) {
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) read(Row(prepared));
  }
  TR_CHECK(result == SQLITE_DONE, kDataLoss, "{}", sqlite3_errmsg(connection_.get()));
}

bool Database::Has(std::string_view table, std::string_view column) {
  bool has = false;
  Query(Format("PRAGMA table_info({})", table),
        [&](const Row& row) { has |= row.Text(1) == column; });
  return has;
}

std::string_view Database::ColumnOrNull(std::string_view table, std::string_view column) {
  return Has(table, column) ? column : "NULL";
}

std::optional<int64_t> Database::RankId() {
  std::optional<int64_t> id;
  if (!Has("RANK_DEVICE_MAP", "rankId")) return id;
  Query("SELECT rankId FROM RANK_DEVICE_MAP WHERE rankId >= 0 LIMIT 1",
        [&](const Row& row) { id = row.Integer(0); });
  return id;
}

void Database::ReadHost(Host& host) {
  int64_t start = 0;
  int64_t duration = 0;
  if (Has("STEP_TIME", "id")) {
    Query("SELECT startNs, endNs, id FROM STEP_TIME", [&](const Row& row) {
      if (row.ReadTimes(start, duration))
        host.AddMarker({row.Integer(2).value_or(0), start, start + duration});
    });
  }
  if (!Has("CANN_API", "name") || !Has("ENUM_API_TYPE", "name")) return;
  Query(Format("SELECT startNs, endNs, (SELECT name FROM ENUM_API_TYPE WHERE id = a.type), {} FROM "
               "CANN_API a",
               StringOf("a.name")),
        [&](const Row& row) {
          if (row.ReadTimes(start, duration)) host.AddCall(row.Text(2), row.Text(3), duration);
        });
}

void Database::GiveKernels(std::span<const StepMarker> markers, KernelSink sink) {
  // The device lags behind the host, so a kernel belongs to the step that launched it.
  std::unordered_map<int64_t, std::optional<int64_t>> launching_steps;
  if (markers.size() > 1 && Has("CANN_API", "connectionId")) {
    Query("SELECT connectionId, startNs FROM CANN_API", [&](const Row& row) {
      launching_steps[row.Integer(0).value_or(-1)] = StepAt(markers, row.Integer(1).value_or(0));
    });
  }
  const auto give = [&](const Row& row) {
    KernelRow kernel = {.device = row.Integer(2),
                        .name = row.Text(3),
                        .type = row.Text(4),
                        .core = row.Text(5),
                        .stream = row.Text(6)};
    const auto launch = launching_steps.find(row.Integer(7).value_or(-2));
    if (launch != launching_steps.end()) kernel.step = launch->second;
    if (row.ReadTimes(kernel.start_ns, kernel.duration_ns)) sink(kernel);
  };
  if (Has("COMPUTE_TASK_INFO", "globalTaskId")) {
    Query(Format("SELECT startNs, endNs, deviceId, {}, {}, {}, streamId, {} FROM TASK t CROSS JOIN "
                 "COMPUTE_TASK_INFO c USING (globalTaskId)",
                 StringOf("c.name"), StringOf("c.opType"), StringOf("c.taskType"),
                 ColumnOrNull("TASK", "connectionId")),
          give);
  }
  if (Has("COMMUNICATION_OP", "opName")) {
    Query(
        Format(
            "SELECT startNs, endNs, {}, {}, NULL, 'COMMUNICATION', NULL, {} FROM COMMUNICATION_OP",
            ColumnOrNull("COMMUNICATION_OP", "deviceId"), StringOf("opName"),
            ColumnOrNull("COMMUNICATION_OP", "connectionId")),
        give);
  }
}

void Database::GiveHostEvents(EventSink sink) {
  constexpr int kPythonCall = 50003;
  for (const auto& [table, process] : {std::pair("PYTORCH_API", "Python"), {"CANN_API", "CANN"}}) {
    if (!Has(table, "globalTid")) continue;
    Event event = {.process = process};
    Query(Format("SELECT startNs, endNs, {}, 'Thread ' || (globalTid & 0xffffffff) || IIF({} = {}, "
                 "' (Python calls)', '') FROM {} a",
                 StringOf("a.name"), ColumnOrNull(table, "type"), kPythonCall, table),
          [&](const Row& row) {
            event.name = row.Text(2);
            event.thread = row.Text(3);
            if (row.ReadTimes(event.start_ns, event.duration_ns)) sink(event);
          });
  }
}

void Database::ReadSteps(std::vector<Rank>& ranks) {
  if (!Has("StepTraceTime", "computing")) return;
  Query(
      Format("SELECT step, computing, communication, overlapped, free, bubble, {}, {} FROM "
             "StepTraceTime",
             ColumnOrNull("StepTraceTime", "preparing"), ColumnOrNull("StepTraceTime", "deviceId")),
      [&](const Row& row) {
        Step step = {row.Integer(0),     {},
                     row.Nanoseconds(1), row.Nanoseconds(2),
                     row.Nanoseconds(3), row.Nanoseconds(4),
                     row.Nanoseconds(5)};
        if (!row.Text(6).empty()) step.preparing_ns = row.Nanoseconds(6);
        if (step.span_ns() > 0) RankOf(row.Integer(7), ranks).steps.push_back(step);
      });
}

std::vector<CollectiveCall> Database::ReadCalls() {
  std::vector<CollectiveCall> calls;
  if (!Has("CommAnalyzerTime", "hccl_op_name")) return calls;
  Query(
      "SELECT hccl_op_name, group_name, LTRIM(step, 'step'), elapse_time FROM CommAnalyzerTime "
      "WHERE hccl_op_name NOT LIKE 'Total%'",
      [&](const Row& row) {
        calls.push_back({std::string(row.Text(0)), StringHash()(row.Text(1)), row.Integer(2),
                         row.Nanoseconds(3, 1e6)});
      });
  return calls;
}

}  // namespace tailrace::profiles::ascend
