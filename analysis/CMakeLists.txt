# Readers of what the runtime's tools write. The command line and the Python module link them; the
# runtime library does not.

tailrace_find_header(RAPIDJSON_INCLUDE rapidjson/reader.h rapidjson-dev)
tailrace_find_header(SQLITE_INCLUDE sqlite3.h libsqlite3-dev)
# The archive goes inside the program and the module, so the wheel needs no SQLite of the system's.
tailrace_find_library(SQLITE_LIBRARY libsqlite3.a libsqlite3-dev)

# Each page asset becomes a string literal: #include "analysis/page/frame.css.inc".
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.css *.js)
foreach(asset ${assets})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${asset})
  file(READ ${PROJECT_SOURCE_DIR}/${asset} text)
  file(CONFIGURE OUTPUT ${embedded}/${asset}.inc CONTENT "R\"asset(@text@)asset\"" @ONLY)
endforeach()

file(GLOB_RECURSE analysis_sources CONFIGURE_DEPENDS *.cc)
add_library(tailrace_analysis STATIC ${analysis_sources})
target_include_directories(tailrace_analysis
  PUBLIC ${PROJECT_SOURCE_DIR} $<TARGET_PROPERTY:tailrace_runtime,INTERFACE_INCLUDE_DIRECTORIES>
  PRIVATE ${embedded})
target_include_directories(tailrace_analysis SYSTEM PRIVATE ${RAPIDJSON_INCLUDE} ${SQLITE_INCLUDE})
target_link_libraries(tailrace_analysis PRIVATE ${SQLITE_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_options(tailrace_analysis PRIVATE $<$<CONFIG:Release>:-O1>)
# These see every byte of gigabytes.
set_source_files_properties(
  text/csv_rows.cc text/json.cc text/json_tokens.cc profiles/ascend/decimal.cc
  profiles/ascend/table.cc profiles/ascend/trace_events.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
# And these every row.
set_source_files_properties(profiles/steps.cc profiles/ascend/csv_files.cc profiles/ascend/kernels.cc
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
