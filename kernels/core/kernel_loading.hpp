// CUDA loads a kernel at its first use. If the GPU has no room for it then, that kernel fails for
// the rest of the process, so a first use is made only when there is room.
#pragma once

#include <cuda_runtime_api.h>

namespace gemm {

/// Whether the kernel has been let through before on the current device, or there is room now.
/// `kernel` is its function, or any other address that stands for it.
bool may_load(const void* kernel);

/// Throws GEMM_OUT_OF_MEMORY unless may_load().
void require_room_to_load(const void* kernel);

/// Loads a __global__ function, or throws.
cudaFuncAttributes load_kernel(const void* function);

/// An empty __global__ function, compiled for the architectures of this build.
const void* probe_kernel();

/// Whether the code has clusters and dependent launch. A new GPU may be running old PTX.
inline bool is_hopper_code(const cudaFuncAttributes& loaded) { return loaded.ptxVersion >= 90; }

}  // namespace gemm
