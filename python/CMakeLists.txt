# The extension module tailrace._core. pip installs it; otherwise the package is put together in
# build/python, from links to its sources.

if(TAILRACE_PYTHON)
  set(Python_EXECUTABLE ${TAILRACE_PYTHON})
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Python 3.11 or later was not found: install the package python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -c "import nanobind; print(nanobind.__path__[0])"
                OUTPUT_VARIABLE nanobind OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "nanobind was not found: run ${Python_EXECUTABLE} -m pip install nanobind")
endif()
# pip puts it somewhere new for each build, which would defeat the compiler cache.
file(COPY ${nanobind}/src ${nanobind}/include ${nanobind}/ext DESTINATION nanobind)
set(nanobind ${CMAKE_CURRENT_BINARY_DIR}/nanobind)

add_library(tailrace_nanobind STATIC ${nanobind}/src/nb_combined.cpp)
target_include_directories(tailrace_nanobind SYSTEM PUBLIC
  ${nanobind}/include ${nanobind}/ext/robin_map/include ${Python_INCLUDE_DIRS})
# A domain of our own keeps our types and exception translators from other modules.
target_compile_definitions(tailrace_nanobind PUBLIC NB_DOMAIN=tailrace NB_COMPACT_ASSERTIONS)
target_compile_options(tailrace_nanobind PRIVATE -w PUBLIC $<$<CONFIG:Release>:-O1>)

# An archive is linked after the runtime, so where both hold an inline function, the runtime's
# fully optimised copy is the one that is kept.
file(GLOB native_sources CONFIGURE_DEPENDS native/*.cc)
add_library(tailrace_bindings STATIC ${native_sources})
target_include_directories(tailrace_bindings PRIVATE
  ${PROJECT_SOURCE_DIR} $<TARGET_PROPERTY:tailrace_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tailrace_bindings PRIVATE tailrace_nanobind $<LINK_ONLY:tailrace_analysis>)

set(package ${PROJECT_BINARY_DIR}/python/tailrace)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
Python_add_library(tailrace_python MODULE WITH_SOABI)
target_link_libraries(tailrace_python PRIVATE tailrace_runtime tailrace_bindings)
# nodelete: pool threads and thread-local destructors outlive a dlclose.
target_link_options(tailrace_python PRIVATE LINKER:--version-script=${exports}
                    LINKER:--undefined=PyInit__core LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(tailrace_python PROPERTIES OUTPUT_NAME _core LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${package})
tailrace_use_private_libraries(tailrace_python)

if(SKBUILD)
  set_target_properties(tailrace_cli PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  install(TARGETS tailrace_python tailrace_cli DESTINATION tailrace COMPONENT python)
  install(FILES ${TAILRACE_PRIVATE_LIBRARIES} DESTINATION tailrace COMPONENT python)
  install(FILES tailrace_pytest.py DESTINATION . COMPONENT python)
  # For custom ops.
  install(DIRECTORY ../include DESTINATION tailrace COMPONENT python)
  install(FILES ../cmake/TailraceOp.cmake DESTINATION tailrace/cmake COMPONENT python)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB old_entries ${package}/*)
foreach(entry ${old_entries})
  if(IS_SYMLINK ${entry} AND NOT EXISTS ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tailrace tailrace/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tailrace/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
# What pip would write to register the pytest plugin.
set(plugin ${PROJECT_BINARY_DIR}/python/tailrace_pytest)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tailrace_pytest.py ${plugin}.py SYMBOLIC)
file(WRITE ${plugin}-0.dist-info/METADATA "Metadata-Version: 2.1\nName: tailrace_pytest\nVersion: 0\n")
file(WRITE ${plugin}-0.dist-info/entry_points.txt "[pytest11]\ntailrace = tailrace_pytest\n")
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tailrace ${package}/tailrace SYMBOLIC)
# Only the build's own virtual environment is ours to change.
cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${Python_SITELIB}" is_own_environment)
if(is_own_environment)
  file(WRITE ${Python_SITELIB}/tailrace.pth "${PROJECT_BINARY_DIR}/python\n")
endif()
