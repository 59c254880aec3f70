cmake_minimum_required(VERSION 3.17)
project(CustomOp LANGUAGES CXX)

find_package(Tailrace REQUIRED)
tailrace_add_op_library(ops ops.cc)
