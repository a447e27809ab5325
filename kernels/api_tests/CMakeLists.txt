# libgemm.so as its users call it.
if(NOT GEMM_BUILD_TESTS)
  return()
endif()

gemm_add_test(gemm_api_test SOURCES gpu_test.cpp host_test.cpp launcher_test.cpp
              LIBRARIES gemm gemm_host)

add_executable(gemm_call_cost call_cost.cpp)
target_link_libraries(gemm_call_cost PRIVATE gemm gemm_host CUDA::cublas)
