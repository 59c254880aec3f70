file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS *.cc)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS simd/*.cc)

# Compiled once, then linked into each library, the command line and the tests.
add_library(tailrace_runtime OBJECT ${runtime_sources})
target_include_directories(tailrace_runtime PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tailrace_runtime PUBLIC tailrace_dependencies)
set_source_files_properties(${simd_sources} PROPERTIES COMPILE_OPTIONS
  "$<$<CONFIG:Release>:-O3>;$<$<CONFIG:Sanitize>:-Og>")
# Parsing these is a third of the build. Our own headers stay out, so that files include what they use.
target_precompile_headers(tailrace_runtime PRIVATE
  <algorithm> <array> <atomic> <bit> <chrono> <cmath> <complex> <cstring> <functional> <map> <memory>
  <mutex> <numeric> <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(base/version.cc PROPERTIES COMPILE_DEFINITIONS
  TAILRACE_VERSION_STRING="${TAILRACE_TENSORFLOW_VERSION}+tailrace.${PROJECT_VERSION}")

include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/DropIn.cmake)
