# Warnings, the check of ptxas's output, and tests. Fetched libraries are added before these apply.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra;-lineinfo>")
if(GEMM_WERROR)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# ccache otherwise compares what nvcc preprocesses for the first architecture alone, and after an
# edit under `#if __CUDA_ARCH__ >= 900` hands back the old object.
if(CMAKE_CUDA_COMPILER_LAUNCHER MATCHES "ccache")
  list(PREPEND CMAKE_CUDA_COMPILER_LAUNCHER env CCACHE_DEPEND=1)
endif()

# Without this, ccache keeps no file that is compiled with a precompiled header.
if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache")
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros)
endif()

# gemm_precompile(<target> [<header>...]): parsing the standard library is half the time of a small
# file. It pays from about six files up. ci/lint.sh still checks each file without them.
function(gemm_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <cmath> <filesystem> <fstream>
    <functional> <map> <memory> <optional> <random> <set> <sstream> <string> <vector> ${ARGN})
endfunction()

# Flags for the kernels of libgemm.so.
set(GEMM_KERNEL_CUDA_FLAGS "")
if(GEMM_CHECK_KERNELS)
  set(GEMM_KERNEL_CUDA_FLAGS -Xptxas=--verbose)
  list(PREPEND CMAKE_CUDA_COMPILER_LAUNCHER
       "${PROJECT_SOURCE_DIR}/ci/check-ptxas.sh" "${PROJECT_SOURCE_DIR}/ci/allowed-spills.txt")
endif()

if(GEMM_BUILD_TESTS)
  enable_testing()
  include(GoogleTest)
  # A program, so that its header is compiled with the very flags of the tests.
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_executable(gemm_test_headers EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/test_headers.cpp")
  target_link_libraries(gemm_test_headers PRIVATE GTest::gtest_main)
  target_compile_options(gemm_test_headers PRIVATE -O0)
  gemm_precompile(gemm_test_headers <gtest/gtest.h>)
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
  target_precompile_headers(${name} REUSE_FROM gemm_test_headers)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
