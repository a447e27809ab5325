# libgemm.so as its users call it.
if(NOT GEMM_BUILD_TESTS)
  return()
endif()

# What the docs of a release showed, compiled against today's headers.
add_executable(released_program released/program.cpp)
target_link_libraries(released_program PRIVATE gemm CUDA::toolkit)
add_test(NAME Released.ItsProgramsCompileAndRunToday COMMAND released_program)
gemm_add_pack(released_kernels SOURCES released/kernels.cpp)
add_library(older_pack SHARED released/older_pack.cpp)

gemm_add_test(gemm_api_test
  SOURCES epilogue_test.cpp formats_test.cpp gpu_test.cpp host_test.cpp launcher_test.cpp
          packed_test.cpp released_test.cpp scaled_test.cpp split_test.cpp
  LIBRARIES gemm gemm_host CUDA::cublas)
add_dependencies(gemm_api_test released_kernels older_pack)
# These two fill or measure all of the GPU's memory.
file(CONFIGURE OUTPUT serial.cmake CONTENT
     "set_tests_properties(WholeGpu.FirstUseWhileFull WholeGpu.IdleWorkspace PROPERTIES RUN_SERIAL ON)")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/serial.cmake")

add_executable(gemm_call_cost call_cost.cpp)
target_link_libraries(gemm_call_cost PRIVATE gemm gemm_host CUDA::cublas)
