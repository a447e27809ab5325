add_library(gemm_oracle STATIC
  block_cache.cpp bound.cpp coding.cpp dequantized.cpp diagnosis.cpp distribution.cpp
  gpu_backend.cu groups.cpp host_backend.cpp operand_set.cpp placement.cpp product_state.cpp
  trial.cpp)
target_include_directories(gemm_oracle PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(gemm_oracle PUBLIC gemm_host PRIVATE fmt::fmt)
