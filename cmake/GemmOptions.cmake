# Options, languages and the compile settings that every target of the project shares.
include(GNUInstallDirs)

set(GEMM_PARTS "kernels;verify;bench;ci/gate" CACHE STRING "Parts to build; ci/gate needs no CUDA")
set(GEMM_KERNEL_FAMILIES "reference;simt;tensor;hopper" CACHE STRING "Kernel folders in libgemm.so")
set(GEMM_CUDA_ARCHITECTURES "80;90a-real" CACHE STRING "GPU architectures to build for")
option(GEMM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GEMM_WERROR "Treat warnings as errors" OFF)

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

add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
if(GEMM_WERROR)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()

if(GEMM_BUILD_TESTS)
  enable_testing()
  include(GoogleTest)
endif()

# gemm_add_test(<name> SOURCES <files> LIBRARIES <targets>): a GoogleTest program under CTest.
function(gemm_add_test name)
  if(NOT GEMM_BUILD_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  # Optimising test bodies costs far more build time than it saves in running them.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
