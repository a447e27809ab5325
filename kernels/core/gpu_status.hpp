#pragma once

#include <cuda_runtime_api.h>

#include "gemm/gpu_status.hpp"

namespace gemm {

/// What it means that the first CUDA call gave this error.
GpuStatus explain_failed_start(cudaError_t error);

}  // namespace gemm
