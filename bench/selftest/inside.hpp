// How long the kernels of libgemm_inside.so wait before they start their work.
#pragma once

#include <cuda_runtime_api.h>

namespace gemm::selftest {

/// Registers the function that sets the wait of one source's kernels.
struct PlantedWait {
  explicit PlantedWait(cudaError_t (*set)(unsigned cycles));
};

}  // namespace gemm::selftest

/// Sets every kernel's wait. It waits for the device, unless the value stays the same.
extern "C" __attribute__((visibility("default"))) cudaError_t gemm_plant_inside(unsigned cycles);
