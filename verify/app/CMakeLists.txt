add_library(gemm_verify_cases STATIC cases.cpp combinations.cpp config_sample.cpp feature_cases.cpp)
target_link_libraries(gemm_verify_cases PUBLIC gemm_subject)

gemm_add_program(gemm_verify
  checks.cpp common_checks.cpp examiner.cpp feature_checks.cpp late_writer.cu main.cpp
  neighbours.cpp options.cpp printer.cpp runner.cpp subjects.cpp)
target_compile_definitions(gemm_verify_code PRIVATE GEMM_VERSION="${PROJECT_VERSION}")
target_link_libraries(gemm_verify_code PRIVATE
  gemm_verify_cases gemm_plumbing gemm_suites CLI11::CLI11 fmt::fmt GTest::gtest)
# The oracle and the kernels do all the work; optimising the rest would only slow the build.
target_compile_options(gemm_verify_cases PRIVATE -O0)
target_compile_options(gemm_verify_code PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
gemm_precompile(gemm_verify_code <fmt/format.h> <gtest/gtest.h>)

if(GEMM_BUILD_TESTS)
  # One process for all kernels: starting CUDA takes longer than most of their tests.
  add_test(NAME gemm_verify.host COMMAND gemm_verify --kernels=cpu_reference)
  add_test(NAME gemm_verify.gpu COMMAND gemm_verify "--gtest_filter=-*/cpu_reference")
  set_tests_properties(gemm_verify.gpu PROPERTIES SKIP_RETURN_CODE 4 RESOURCE_LOCK gpu)
endif()
