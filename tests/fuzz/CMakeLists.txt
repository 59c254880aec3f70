# Archives are linked after the runtime, so its instrumented copies of inline functions are kept.
function(tailrace_add_fuzz_archive name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PRIVATE
    .. ${PROJECT_SOURCE_DIR} $<TARGET_PROPERTY:tailrace_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
endfunction()

tailrace_add_fuzz_archive(fuzz_targets targets)
target_link_libraries(fuzz_targets PRIVATE tailrace_commands)
target_link_options(fuzz_targets INTERFACE LINKER:--wrap=posix_memalign)
target_link_libraries(fuzz_test PRIVATE fuzz_targets)

if(TAILRACE_SANITIZE MATCHES "fuzzer")
  tailrace_add_fuzz_archive(fuzz_mutators mutators)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE tailrace_runtime fuzz_mutators fuzz_targets)
  # libFuzzer's libraries would load before a shared sanitizer runtime, which must come first.
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer -static-libsan)
endif()
