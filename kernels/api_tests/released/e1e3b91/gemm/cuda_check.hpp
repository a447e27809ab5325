// Turns a CUDA runtime error into a gemm::Error.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "gemm/error.hpp"

namespace gemm {

/// Throws "<action>: <CUDA's description>" unless `result` is cudaSuccess.
inline void check_cuda(cudaError_t result, const char* action) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not be blamed on a later launch.
  throw Error(result == cudaErrorMemoryAllocation ? GEMM_OUT_OF_MEMORY : GEMM_CUDA_ERROR,
              std::string(action) + ": " + cudaGetErrorString(result));
}

}  // namespace gemm
