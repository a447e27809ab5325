# Runs kernels in a process of their own, so that the programs outlive a crash or a hang.
add_library(gemm_isolation STATIC worker.cpp)
target_include_directories(gemm_isolation PUBLIC ..)
target_link_libraries(gemm_isolation PRIVATE fmt::fmt)
target_compile_options(gemm_isolation PRIVATE -O0)

gemm_add_test(gemm_isolation_test SOURCES tests/worker_test.cpp LIBRARIES gemm_isolation)
