# What programs written for libtensorflow expect to find beside the library.

# Some programs link this name too. The functions are all in libtensorflow, which it loads. It has
# to be a file with its own SONAME: the loader does not accept a link to the other library.
file(CONFIGURE OUTPUT framework.c CONTENT "// This library is empty.\n")
add_library(tensorflow_framework SHARED ${CMAKE_CURRENT_BINARY_DIR}/framework.c)
target_link_libraries(tensorflow_framework PRIVATE tensorflow)
target_link_options(tensorflow_framework PRIVATE LINKER:--no-as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/tensorflow.map)
set_target_properties(tensorflow_framework PROPERTIES SOVERSION 2
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                      LIBRARY_OUTPUT_DIRECTORY ${TAILRACE_COMPAT_DIR}/lib)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/include/*.h)
foreach(header ${headers})
  configure_file(${PROJECT_SOURCE_DIR}/${header} ${TAILRACE_COMPAT_DIR}/${header} COPYONLY)
endforeach()

configure_file(${CMAKE_CURRENT_LIST_DIR}/tensorflow.pc.in
               ${TAILRACE_COMPAT_DIR}/lib/pkgconfig/tensorflow.pc @ONLY)
