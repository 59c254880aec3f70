// What a model holds and what it would run, found without running any of it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/model.h"

namespace tailrace::cli {

// The ops that some runs reach, through functions too.
struct OpUse {
  std::map<std::string, int> counts;
  // Op names, sorted.
  std::vector<std::string> unsupported;
  std::vector<std::string> reading_files;
  std::vector<std::string> writing_files;
};

struct Survey {
  int64_t graph_bytes = 0;
  int64_t function_count = 0;
  int64_t checkpoint_tensors = 0;
  int64_t checkpoint_bytes = 0;
  // One for each of the model's signatures, then all of them together.
  std::vector<OpUse> signatures;
  OpUse all_signatures;
  // Restoring the model's own checkpoint does not count as reading files.
  OpUse loading;
};

// Fails if the checkpoint is damaged.
Survey SurveyModel(const Model& model);

}  // namespace tailrace::cli
