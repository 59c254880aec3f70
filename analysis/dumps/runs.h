// Finds the runs in a dump's folder.
#pragma once

#include <string>
#include <vector>

#include "debug/tfdbg_format.h"

namespace tailrace::dumps {

struct RunFiles {
  std::string Path(tfdbg::File file, size_t set = 0) const;

  std::string folder;
  // One for each set of six files, earliest first. Later sets add only traces.
  std::vector<std::string> prefixes;

  // Empty if the metadata was read; otherwise why not.
  std::string metadata_damage;
  std::string run_id;
  std::string tensorflow_version;
  std::string file_version;
  double starting_wall_time = 0;
};

// The runs in a folder and in the folders directly inside it, earliest first.
std::vector<RunFiles> ListRuns(const std::string& root);

}  // namespace tailrace::dumps
