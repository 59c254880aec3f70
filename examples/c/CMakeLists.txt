cmake_minimum_required(VERSION 3.16)
project(Digits LANGUAGES C)

find_package(Tailrace 0.1 REQUIRED)
add_executable(digits digits.c)
target_link_libraries(digits PRIVATE Tailrace::tailrace)
