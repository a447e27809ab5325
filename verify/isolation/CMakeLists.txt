add_library(gemm_isolation STATIC worker.cpp)
target_include_directories(gemm_isolation PUBLIC ..)
target_link_libraries(gemm_isolation PRIVATE fmt::fmt)
