// What ops and functions do besides computing their outputs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/string_map.h"
#include "graph/function_library.h"

namespace tailrace {

// Whether it must run even when nothing reads its outputs.
bool HasEffects(const OpSchema& op);
// Whether it may change a variable that one of its inputs points at.
bool MayWriteVariables(const OpSchema& op);
// Whether it gives a handle to a variable that it finds by name.
bool NamesVariable(const OpSchema& op);

struct FunctionEffects {
  bool writes_variables = false;
  bool names_variables = false;
};

// Examines each function's body once. Safe to use from many threads.
class FunctionAnalysis {
 public:
  explicit FunctionAnalysis(std::shared_ptr<FunctionLibrary> library)
      : library_(std::move(library)) {}

  // Of the function and all that it can call.
  FunctionEffects EffectsOf(const FunctionAttr& function);
  // For each argument, whether the result in the same position is that argument.
  std::vector<bool> UnchangedArguments(const FunctionAttr& function);

 private:
  struct Summary {
    FunctionEffects effects;
    std::vector<FunctionAttr> callees;
    std::vector<bool> unchanged_arguments;
    // Whether `effects` includes those of all that it can call.
    bool is_complete = false;
  };

  Summary& Summarize(const FunctionAttr& function);

  std::shared_ptr<FunctionLibrary> library_;
  Mutex mutex_;
  StringMap<Summary> summaries_;
};

}  // namespace tailrace
