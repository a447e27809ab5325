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
