// For the examples that use the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <gemm/cuda_check.hpp>

inline void require_gpu() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess) throw gemm::Error(GEMM_NO_DEVICE, cudaGetErrorString(result));
}
