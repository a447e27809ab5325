cmake_minimum_required(VERSION 3.25)
project(gemm VERSION 0.1.0 DESCRIPTION "A performance regression suite for GEMM kernels"
        LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GemmOptions)
include(GemmDependencies)
include(GemmChecks)
include(GemmPack)
set_property(GLOBAL PROPERTY GEMM_PACK_VERSION_SCRIPT "${PROJECT_SOURCE_DIR}/kernels/core/pack.map")

foreach(part IN LISTS GEMM_PARTS)
  add_subdirectory(${part})
endforeach()

if("kernels" IN_LIST GEMM_PARTS)
  add_library(gemm::sdk ALIAS gemm_sdk)
endif()
