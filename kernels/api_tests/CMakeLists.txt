# libgemm.so as its users call it.
if(NOT GEMM_BUILD_TESTS)
  return()
endif()

add_library(released_table_pack SHARED released/table_pack.cpp)
add_library(released_source OBJECT released/source_pack.cpp)
add_executable(released_program released/program.cpp)
foreach(target IN ITEMS released_table_pack released_source released_program)
  target_include_directories(${target} BEFORE PRIVATE released/e1e3b91)
  target_link_libraries(${target} PRIVATE CUDA::toolkit)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_link_libraries(released_program PRIVATE gemm)
add_test(NAME Released.AProgramRunsWithTodaysLibrary COMMAND released_program)
gemm_add_pack(released_source_pack SOURCES released/source_pack.cpp)

gemm_add_test(gemm_api_test
  SOURCES epilogue_test.cpp gpu_test.cpp host_test.cpp launcher_test.cpp released_test.cpp
          scaled_test.cpp split_test.cpp
  LIBRARIES gemm gemm_host CUDA::cublas)
add_dependencies(gemm_api_test released_table_pack released_source_pack)
# These two fill or measure all of the GPU's memory.
file(CONFIGURE OUTPUT serial.cmake CONTENT
     "set_tests_properties(WholeGpu.FirstUseWhileFull WholeGpu.IdleWorkspace PROPERTIES RUN_SERIAL ON)")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/serial.cmake")

add_executable(gemm_call_cost call_cost.cpp)
target_link_libraries(gemm_call_cost PRIVATE gemm gemm_host CUDA::cublas)
