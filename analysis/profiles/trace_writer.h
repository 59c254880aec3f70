// Writes events in Chrome's trace format, in the form that Perfetto shows rightly: times are
// numbers, ids are small, and a queue's spans never overlap.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/profiles/timeline.h"
#include "base/file.h"
#include "base/string_map.h"

namespace tailrace::profiles {

class TraceWriter {
 public:
  TraceWriter(const std::string& path, int64_t origin_ns);

  // Later events belong to a new rank, whose processes' names start with the prefix.
  void BeginRank(std::string prefix);
  void Add(const Event& event);
  void Commit();

  int64_t bytes_written() const { return bytes_written_; }

 private:
  // One row of a track. It holds a queue's latest span back, to end it where the next one starts.
  struct Lane {
    int tid = 0;
    std::string held;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
  };
  struct Track {
    std::string name;
    int pid = 0;
    std::vector<Lane> lanes;
    // The spans that are not in the first lane, by their starts, for flows to find.
    std::unordered_map<int64_t, int> moved_tids;
  };
  struct Process {
    int pid = 0;
    StringMap<Track> tracks;
  };

  Track& TrackOf(const Event& event);
  Lane& AddLane(Track& track);
  void AddName(std::string_view kind, int pid, int tid, std::string_view name);
  void AddQueued(const Event& event, int64_t start_ns, Track& track);
  void Release(Lane& lane);
  void EndRank();
  int64_t FlowId(const Event& event);
  void Flush();

  FileWriter file_;
  int64_t origin_ns_;
  std::string text_;
  int64_t bytes_written_ = 0;
  std::string prefix_;
  StringMap<Process> processes_;
  // Perfetto would take a thread with the id of a process for its main one, so no two are equal.
  int last_id_ = 0;
  size_t moved_spans_ = 0;

  // An open hash table of indices into the hashes, from 1: a trace can hold millions of flows.
  std::deque<size_t> flow_hashes_;
  std::vector<uint32_t> flow_slots_;
  int64_t earlier_flows_ = 0;
};

}  // namespace tailrace::profiles
