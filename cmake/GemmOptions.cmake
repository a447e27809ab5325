# Options, languages and the settings that every target of the project shares.

# gemm_try looks in ../lib, whatever the distribution's habit.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

set(GEMM_PARTS "kernels;verify;bench;ci/gate" CACHE STRING "Parts to build; ci/gate needs no CUDA")
set(GEMM_KERNEL_FAMILIES "reference;simt;tensor;hopper" CACHE STRING "Kernel folders in libgemm.so")
set(GEMM_CUDA_ARCHITECTURES "80;90a-real" CACHE STRING "GPU architectures to build for")
option(GEMM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GEMM_WERROR "Treat warnings as errors" OFF)
option(GEMM_CHECK_KERNELS "Fail the build when a kernel spills or its wgmma is serialized" OFF)
option(GEMM_CUTLASS "Build the CUTLASS pack against an installed CUTLASS" OFF)
option(GEMM_INSTALL "Generate install and package rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if("kernels" IN_LIST GEMM_PARTS)
  set(CMAKE_CUDA_ARCHITECTURES ${GEMM_CUDA_ARCHITECTURES})
  enable_language(CUDA)
  find_package(CUDAToolkit 13.0 REQUIRED)
endif()
