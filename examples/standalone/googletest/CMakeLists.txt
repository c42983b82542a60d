cmake_minimum_required(VERSION 3.20)
project(operator_tests C CXX)

add_subdirectory("${GOOGLETEST}" googletest EXCLUDE_FROM_ALL)
add_executable(saturate_test saturate_test.cpp)
target_link_libraries(saturate_test PRIVATE gtest_main)
