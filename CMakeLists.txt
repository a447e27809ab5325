cmake_minimum_required(VERSION 3.25)
project(gemm VERSION 0.1.0 DESCRIPTION "A performance regression suite for GEMM kernels"
        LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GemmOptions)
include(GemmDependencies)

foreach(part IN LISTS GEMM_PARTS)
  add_subdirectory(${part})
endforeach()
