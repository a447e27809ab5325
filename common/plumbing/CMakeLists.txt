# What every program needs and none is about. Included as "plumbing/<name>.hpp"; it needs no CUDA.
add_library(gemm_plumbing STATIC input_file.cpp output_file.cpp text.cpp)
target_include_directories(gemm_plumbing PUBLIC ..)
target_link_libraries(gemm_plumbing PRIVATE gemm_rapidjson)

gemm_add_test(gemm_plumbing_tests SOURCES tests/plumbing_test.cpp LIBRARIES gemm_plumbing)
