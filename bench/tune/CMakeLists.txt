# Only the timer and the oracle need to be fast; optimising this code would only slow the build.
add_library(gemm_tune_search STATIC gpu_facts.cpp log.cpp search.cpp)
target_link_libraries(gemm_tune_search PUBLIC gemm_measure gemm_suites PRIVATE fmt::fmt)
target_compile_options(gemm_tune_search PRIVATE -O0)

gemm_add_program(gemm_tune campaign.cpp jobs.cpp main.cpp options.cpp records.cpp tuner.cpp)
target_compile_definitions(gemm_tune_code PRIVATE GEMM_VERSION="${PROJECT_VERSION}")
target_compile_options(gemm_tune_code PRIVATE -O0)
target_link_libraries(gemm_tune_code PRIVATE
  gemm_tune_search gemm_bench_app CLI11::CLI11 fmt::fmt)

if(GEMM_BUILD_TESTS)
  gemm_add_pack(tune_choices SOURCES tests/choices_pack.cpp)
  gemm_add_test(gemm_tune_test SOURCES tests/tune_test.cpp LIBRARIES gemm_tune_search)
  target_include_directories(gemm_tune_test PRIVATE "${PROJECT_SOURCE_DIR}/verify"
                                                    "${PROJECT_SOURCE_DIR}/kernels")
  add_dependencies(gemm_tune_test gemm_bench gemm_tune tune_choices test_clock)
endif()
