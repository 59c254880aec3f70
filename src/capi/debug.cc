#include "tailrace/debug.h"

#include "capi/guard.h"
#include "debug/debugger.h"
#include "debug/host_stack.h"

using tailrace::capi::Array;
using tailrace::capi::Guard;
using tailrace::capi::Text;
namespace debug = tailrace::debug;

struct TR_Stack {
  tailrace::Stack& frames;
};

void TR_EnableCheckNumerics(const char* ignore, unsigned char nan_only, int stack_height_limit,
                            int path_length_limit, TF_Status* status) {
  Guard(status, [&] {
    debug::EnableCheckNumerics(
        {ignore ? ignore : "", nan_only != 0, stack_height_limit, path_length_limit});
  });
}

void TR_DisableCheckNumerics() { Guard(nullptr, debug::DisableCheckNumerics); }

void TR_EnableDumpDebugInfo(const char* dump_root, const char* tensor_debug_mode,
                            int64_t circular_buffer_size, const char* op_regex,
                            const TF_DataType* dtypes, int num_dtypes, const char* run_id,
                            int64_t max_bytes, TF_Status* status) {
  Guard(status, [&] {
    debug::DumpOptions options{
        .root = std::string(Text(dump_root, "dump_root")),
        .mode = debug::ParseDumpMode(Text(tensor_debug_mode, "tensor_debug_mode")),
        .ring_size = circular_buffer_size,
        .op_regex = op_regex ? op_regex : "",
        .run_id = run_id ? run_id : "",
        .max_bytes = max_bytes};
    if (dtypes) options.dtypes.emplace();
    for (TF_DataType dtype : Array(dtypes, num_dtypes, "dtypes")) {
      options.dtypes = *options.dtypes | static_cast<tailrace::DType>(dtype);
    }
    debug::EnableDump(options);
  });
}

void TR_FlushDumpDebugInfo(unsigned char include_executions) {
  Guard(nullptr, [&] { debug::FlushDump(include_executions != 0); });
}

void TR_DisableDumpDebugInfo() { Guard(nullptr, debug::DisableDump); }

void TR_SetStackProvider(TR_StackProvider provider, void* user_data) {
  Guard(nullptr, [&] {
    if (!provider) return debug::SetStackProvider(nullptr);
    debug::SetStackProvider([provider, user_data](tailrace::Stack& frames) {
      TR_Stack stack{frames};
      provider(&stack, user_data);
    });
  });
}

void TR_StackAddFrame(TR_Stack* stack, const char* file, int line, const char* function) {
  Guard(nullptr, [&] {
    if (stack && file) stack->frames.push_back({file, line, function ? function : ""});
  });
}
