add_library(gemm_measure STATIC
  checked.cpp device_timer.cpp graph_timer.cpp host_timer.cpp least_time.cpp monitor.cpp peer.cpp
  ranges.cpp roofline.cpp rounds.cpp stopwatch.cpp support_kernels.cu trace.cpp trace_timer.cpp)
target_include_directories(gemm_measure PUBLIC ..)
target_link_libraries(gemm_measure
  PUBLIC gemm_provenance gemm_subject
  PRIVATE CUDA::nvtx3 fmt::fmt ${CMAKE_DL_LIBS})
target_compile_options(gemm_measure PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>")
# Only CUPTI's header is needed, which a toolkit may keep apart; the library is loaded on first use.
find_path(GEMM_CUPTI_INCLUDE_DIR cupti.h REQUIRED
          HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")
target_include_directories(gemm_measure SYSTEM PRIVATE "${GEMM_CUPTI_INCLUDE_DIR}")
cmake_path(SET cupti_libraries NORMALIZE "${GEMM_CUPTI_INCLUDE_DIR}/../lib64")
if(NOT GEMM_WHEEL_TOOLKIT)
  target_link_options(gemm_measure INTERFACE "LINKER:-rpath,${cupti_libraries}")
endif()

gemm_add_test(gemm_measure_test SOURCES tests/measure_test.cpp tests/timer_test.cpp
              LIBRARIES gemm_measure)
gemm_add_test(gemm_cards_test SOURCES tests/cards_test.cpp LIBRARIES gemm_measure)
if(GEMM_BUILD_TESTS)
  add_dependencies(gemm_measure_test gemm)
endif()
