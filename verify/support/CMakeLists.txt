# What gemm_verify and gemm_tune share.
add_library(gemm_support STATIC kernel_set.cpp worker.cpp)
target_include_directories(gemm_support PUBLIC ..)
target_link_libraries(gemm_support PUBLIC gemm_host PRIVATE fmt::fmt)
target_compile_options(gemm_support PRIVATE -O0)
