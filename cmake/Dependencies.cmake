# Finds third-party code. A missing dependency stops the build with its Debian package name.

# Lists a file of each dependency, so that scripts/package can look up its copyright.
set(TAILRACE_DEPENDENCY_LIST ${PROJECT_BINARY_DIR}/dependencies.txt)
file(WRITE ${TAILRACE_DEPENDENCY_LIST} "")

function(tailrace_find_header variable header package)
  find_path(${variable} ${header} PATH_SUFFIXES ${ARGN})
  if(NOT ${variable})
    message(FATAL_ERROR "${header} was not found: install the package ${package}")
  endif()
  file(APPEND ${TAILRACE_DEPENDENCY_LIST} "${${variable}}/${header}\n")
endfunction()

function(tailrace_find_library variable file package)
  find_library(${variable} ${file})
  if(NOT ${variable})
    message(FATAL_ERROR "${file} was not found: install the package ${package}")
  endif()
  file(APPEND ${TAILRACE_DEPENDENCY_LIST} "${${variable}}\n")
endfunction()

find_package(Threads REQUIRED)

tailrace_find_header(HIGHWAY_INCLUDE hwy/highway.h libhwy-dev)
tailrace_find_header(PROTOZERO_INCLUDE protozero/pbf_reader.hpp libprotozero-dev)
tailrace_find_header(FMT_INCLUDE fmt/format-inl.h libfmt-dev)
tailrace_find_header(FAST_FLOAT_INCLUDE fast_float/fast_float.h libfast-float-dev)

# These archives are position-independent, so they go inside the runtime library.
tailrace_find_library(FARMHASH_LIBRARY libfarmhash.a libfarmhash-dev)
tailrace_find_library(SNAPPY_LIBRARY libsnappy.a libsnappy-dev)
tailrace_find_library(ZLIB_LIBRARY libz.a zlib1g-dev)
tailrace_find_library(GIF_LIBRARY libgif.a libgif-dev)

# These are not, so private copies of the shared libraries go beside it.
tailrace_find_library(RE2_LIBRARY re2 libre2-dev)
tailrace_find_library(JPEG_LIBRARY jpeg libjpeg-dev)
tailrace_find_library(PNG_LIBRARY png16 libpng-dev)
include(${CMAKE_CURRENT_LIST_DIR}/PrivateLibraries.cmake)
tailrace_make_private_libraries(${RE2_LIBRARY} ${JPEG_LIBRARY} ${PNG_LIBRARY})

add_library(tailrace_dependencies INTERFACE)
target_include_directories(tailrace_dependencies SYSTEM INTERFACE
  ${HIGHWAY_INCLUDE} ${PROTOZERO_INCLUDE} ${FMT_INCLUDE} ${FAST_FLOAT_INCLUDE})
target_link_libraries(tailrace_dependencies INTERFACE
  ${FARMHASH_LIBRARY} ${SNAPPY_LIBRARY} ${ZLIB_LIBRARY} ${GIF_LIBRARY}
  ${TAILRACE_PRIVATE_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS})
