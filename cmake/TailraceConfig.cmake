# What find_package(Tailrace) reads.
include(${CMAKE_CURRENT_LIST_DIR}/TailraceTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/TailraceOp.cmake)
