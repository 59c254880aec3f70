cmake_minimum_required(VERSION 3.25)
project(Tailrace VERSION 0.1.0 LANGUAGES C CXX)

# The TensorFlow release whose behaviour Tailrace matches.
set(TAILRACE_TENSORFLOW_VERSION 2.19.1)

option(TAILRACE_BUILD_TESTS "Build the test programs" ON)
set(TAILRACE_PYTHON "" CACHE FILEPATH "A Python with nanobind, to build the package for")
set(TAILRACE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
add_subdirectory(analysis)
if(EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
add_subdirectory(java)
include(cmake/Install.cmake)
if(TAILRACE_PYTHON OR SKBUILD)
  add_subdirectory(python)
endif()
if(TAILRACE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
