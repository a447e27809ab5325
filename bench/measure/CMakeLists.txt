add_library(gemm_measure STATIC
  device_timer.cpp monitor.cpp peer.cpp profile.cpp roofline.cpp rounds.cpp stopwatch.cpp
  support_kernels.cu)
target_include_directories(gemm_measure PUBLIC ..)
target_link_libraries(gemm_measure PUBLIC gemm_host PRIVATE CUDA::nvtx3 ${CMAKE_DL_LIBS})

gemm_add_test(gemm_measure_test SOURCES tests/measure_test.cpp LIBRARIES gemm_measure)
gemm_add_test(gemm_cards_test SOURCES tests/cards_test.cpp LIBRARIES gemm_measure)
