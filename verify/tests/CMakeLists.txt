gemm_add_test(gemm_oracle_test
  SOURCES ../oracle/tests/activation_test.cpp ../oracle/tests/bound_test.cpp
          ../oracle/tests/groups_test.cpp ../oracle/tests/reference_parts_test.cpp
          ../oracle/tests/trial_test.cpp ../app/tests/cases_test.cpp
          ../subject/tests/limits_test.cpp ../subject/tests/memory_rate_test.cpp
  LIBRARIES gemm_verify_cases)
add_dependencies(gemm_oracle_test gemm)

add_library(test_clock MODULE test_clock.cpp)

if("bench" IN_LIST GEMM_PARTS)
  gemm_add_test(gemm_planted_test
    SOURCES declarations_test.cpp fused_test.cpp neighbours_test.cpp planted_test.cpp
            quantized_test.cpp scaled_test.cpp
    LIBRARIES gemm_host nlohmann_json::nlohmann_json)
  target_include_directories(gemm_planted_test PRIVATE ..)
  add_dependencies(gemm_planted_test gemm_bench gemm_tune gemm_verify declarations fused neighbours
                   planted_gpu planted_host quantized scaled)
endif()

if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
add_test(NAME gemm_verify.uneven_tile_does_not_compile
  COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++17 -DTHREAD_ROWS=12 -ptx -o uneven_tile.ptx
          ${host_compiler}
          "-I${PROJECT_SOURCE_DIR}/kernels" "${CMAKE_CURRENT_SOURCE_DIR}/uneven_tile.cu")
set_tests_properties(gemm_verify.uneven_tile_does_not_compile PROPERTIES
  PASS_REGULAR_EXPRESSION "error[^\n]*a block's rows must split evenly among its threads")
