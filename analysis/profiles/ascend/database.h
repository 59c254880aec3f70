// The vendor's SQLite exports. On damage a reader throws, having given what it could.
#pragma once

#include <memory>

#include "analysis/profiles/ascend/host.h"
#include "analysis/profiles/ascend/kernels.h"

struct sqlite3;

namespace tailrace::profiles::ascend {

class Database {
 public:
  // Takes no lock and makes no file beside it.
  explicit Database(const std::string& path);

  // These read a profiler's export.
  std::optional<int64_t> RankId();
  void ReadHost(Host& host);
  void GiveKernels(std::span<const StepMarker> markers, KernelSink sink);
  void GiveHostEvents(EventSink sink);

  // These read analysis.db, the vendor's summaries.
  void ReadSteps(std::vector<Rank>& ranks);
  std::vector<CollectiveCall> ReadCalls();

 private:
  class Row;

  void Query(const std::string& sql, FunctionRef<void(const Row&)> read);
  // A run leaves out the tables for which it has no rows, and old ones lack some columns.
  bool Has(std::string_view table, std::string_view column);
  std::string_view ColumnOrNull(std::string_view table, std::string_view column);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tailrace::profiles::ascend
