# tailrace_add_op_library(NAME SOURCE...) makes NAME.so, as `tailrace op build` does.
# find_package(Tailrace) includes this file. It also works by itself, from the source tree.

function(tailrace_add_op_library name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  if(EXISTS ${here}/../include/tailrace/op_imports.h)
    get_filename_component(prefix ${here}/.. ABSOLUTE)
  else()
    get_filename_component(prefix ${here}/../../.. ABSOLUTE)
  endif()

  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE
    ${prefix}/include/tailrace/op ${prefix}/include ${prefix}/lib/tailrace/compat/include)
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE TAILRACE_OP_LIBRARY)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${name} PRIVATE cxx_std_17)
  endif()
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES
    PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
endfunction()
