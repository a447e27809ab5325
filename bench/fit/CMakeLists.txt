# It plans with the library's own code on the tests' fake GPU, so it is built with them.
if(NOT TARGET gemm_simulated)
  return()
endif()

add_library(gemm_fit_core STATIC least_squares.cpp log.cpp model.cpp)
target_include_directories(gemm_fit_core PUBLIC "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(gemm_fit_core PUBLIC gemm_suites gemm_tune_search fmt::fmt)

add_executable(gemm_fit main.cpp)
target_compile_options(gemm_fit PRIVATE -O0)
target_link_libraries(gemm_fit PRIVATE gemm_fit_core gemm_simulated gemm_bench_app CLI11::CLI11)

if(TARGET gemm_tensor AND TARGET gemm_hopper)
  gemm_add_test(gemm_fit_test SOURCES tests/fit_test.cpp LIBRARIES gemm_fit_core gemm_simulated)
  target_include_directories(gemm_fit_test PRIVATE "${PROJECT_SOURCE_DIR}/verify")
  target_compile_definitions(gemm_fit_test PRIVATE GEMM_DRAW_SHAPES="${CMAKE_CURRENT_SOURCE_DIR}/draw_shapes.py")
  add_dependencies(gemm_fit_test gemm_bench gemm_fit gemm_tune)
endif()
