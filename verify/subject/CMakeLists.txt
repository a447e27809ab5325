# The kernel under test: loading it, finding its limits, its first checks, and advice when it fails.
add_library(gemm_subject STATIC
  advice.cpp first_checks.cpp gpu.cpp graph.cpp kernel_set.cpp limits.cpp memory_rate.cpp
  python_operation.cpp)
target_link_libraries(gemm_subject PUBLIC gemm_isolation gemm_oracle gemm_program
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(gemm_subject PRIVATE -O0)
