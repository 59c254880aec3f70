tailrace_find_header(CLI11_INCLUDE CLI/App.hpp libcli11-dev)
tailrace_find_header(JSON_INCLUDE nlohmann/json.hpp nlohmann-json3-dev)

# An archive is linked after the runtime, so where both hold an inline function, the runtime's
# fully optimised copy is the one that is kept.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cc)
add_library(tailrace_commands STATIC ${cli_sources})
target_include_directories(tailrace_commands PRIVATE
  ${PROJECT_SOURCE_DIR} $<TARGET_PROPERTY:tailrace_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(tailrace_commands SYSTEM PRIVATE ${CLI11_INCLUDE} ${JSON_INCLUDE})
target_link_libraries(tailrace_commands PRIVATE $<LINK_ONLY:tailrace_analysis>)
# The time goes to the runtime, so only the loops over a tensor's elements are worth optimising.
target_compile_options(tailrace_commands PRIVATE $<$<CONFIG:Release>:-O0>)
set_source_files_properties(values/csv_value.cc values/number.cc
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(tailrace_cli)
target_link_libraries(tailrace_cli PRIVATE tailrace_runtime tailrace_commands)
set_target_properties(tailrace_cli PROPERTIES OUTPUT_NAME tailrace)

# `tailrace op build` looks for its headers beside bin/.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
