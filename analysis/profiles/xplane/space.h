// An XPlane file, read in place. Malformed bytes raise an Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/function_ref.h"
#include "base/shared_bytes.h"
#include "profile/xplane_format.h"

namespace tailrace::xplane {

struct Stats {
  using Value = std::variant<int64_t, uint64_t, double, std::string_view>;

  bool Has(Stat stat) const { return Find(kStatNames[stat]) != nullptr; }
  // Zero or empty if it is absent or of another kind.
  int64_t Int(Stat stat) const;
  double Real(Stat stat) const;
  std::string_view Text(Stat stat) const;
  const Value* Find(std::string_view name) const;

  std::vector<std::pair<std::string_view, Value>> entries;
};

struct EventType {
  std::string_view name;
  Stats stats;
};

struct TimedEvent {
  const EventType* type = nullptr;
  // From the profile's start.
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  Stats stats;
};

struct Line {
  int64_t id = 0;
  std::string_view name;
  int64_t start_ns = 0;
  std::string_view message;
};

class Plane {
 public:
  explicit Plane(std::string_view message);

  void ForEachEvent(const Line& line, FunctionRef<void(const TimedEvent&)> visit) const;

  std::string_view name;
  Stats stats;
  std::vector<Line> lines;
  std::unordered_map<int64_t, EventType> types;

 private:
  void AddStat(std::string_view message, Stats& to) const;
  std::string_view StatName(int64_t id) const;

  std::unordered_map<int64_t, std::string_view> stat_names_;
};

class Space {
 public:
  explicit Space(const std::string& path);

  // Null if there is none.
  const Plane* Find(std::string_view name) const;
  // Unix time, or 0 if the file does not tell.
  int64_t start_ns() const;
  int64_t stop_ns() const;

  std::vector<Plane> planes;
  Stats environment;
  // The errors and warnings of whatever wrote the file.
  std::vector<std::string_view> complaints;

 private:
  SharedBytes bytes_;
};

}  // namespace tailrace::xplane
