# Readers of what the runtime's tools write. The command line and the Python module link them; the
# runtime library does not.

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
target_compile_options(tailrace_analysis PRIVATE $<$<CONFIG:Release>:-O1>)
