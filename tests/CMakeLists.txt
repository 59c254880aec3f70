find_package(GTest)
if(NOT GTest_FOUND)
  message(FATAL_ERROR "GoogleTest was not found: install the package libgtest-dev")
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)

# Tests spend their time in the runtime, so their own code is compiled for build speed.
add_compile_options(-O0)

add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC
  . $<TARGET_PROPERTY:tailrace_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(test_support PUBLIC GTest::gtest_main)

# One program for each folder that holds *_test.cc files: tests/plan gives build/bin/plan_test.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE tailrace_runtime test_support)
    add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

add_subdirectory(fuzz)

add_executable(describe_ops ${PROJECT_SOURCE_DIR}/tools/describe_ops.cc)
target_link_libraries(describe_ops PRIVATE tailrace_runtime)
