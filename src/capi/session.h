#pragma once

#include <set>

#include "base/string_map.h"
#include "capi/partial_run.h"
#include "model/model.h"
#include "tensorflow/c/c_api.h"

struct TF_Session {
  const tailrace::Ref<tailrace::Session> session;
  // Null unless the session was loaded from a SavedModel.
  const tailrace::Ref<tailrace::Model> model;

  // Guards the rest.
  tailrace::Mutex mutex;
  // The placeholders whose shapes have been contradicted.
  std::set<const tailrace::Node*> warned_inputs;
  // By handle.
  tailrace::StringMap<std::shared_ptr<tailrace::capi::PartialRun>> partial_runs;
  int64_t partial_runs_started = 0;
};
