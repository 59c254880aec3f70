// Turns the numerics check and the dump on and off, for every thread of the process. The
// environment's variables are read when the library loads.
#pragma once

#include <string>
#include <string_view>

#include "debug/dump_options.h"
#include "debug/numerics.h"

namespace tailrace::debug {

// Replaces earlier settings.
void EnableCheckNumerics(const CheckOptions& options);
void DisableCheckNumerics();

// Fails with INVALID_ARGUMENT for an unknown name, and UNIMPLEMENTED for a mode that TensorFlow
// names but does not offer.
tfdbg::Mode ParseDumpMode(std::string_view name);
// For a dump that a flag or a variable starts: it has no ring, but a size cap.
DumpOptions UnattendedDumpOptions(std::string root, tfdbg::Mode mode);

// While a dump is in progress, the same root changes nothing and another mode or ring size fails,
// unless it was the environment that started it.
void EnableDump(const DumpOptions& options);
void FlushDump(bool include_executions);
// Also happens at exit.
void DisableDump();

}  // namespace tailrace::debug
