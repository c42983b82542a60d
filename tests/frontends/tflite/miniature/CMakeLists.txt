cmake_minimum_required(VERSION 3.20)
project(miniature CXX)

add_library(micro tensorflow/lite/micro/interpreter.cc)
target_include_directories(micro PRIVATE .)
target_compile_definitions(micro PRIVATE MINIATURE_LAYOUT)
