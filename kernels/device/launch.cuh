// Launching a __global__ function, with clusters and dependent launch where the GPU has them.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "core/kernel_loading.hpp"
#include "gemm/kernel.hpp"

namespace gemm {

struct LaunchShape {
  dim3 grid;
  int threads = 0;
  size_t shared_bytes = 0;
  int cluster_size = 1;  // along x
  /// Start before the previous kernel ends. The function must call wait_for_previous_kernel().
  /// Set it only where is_hopper_code() holds for it: in older code that call does nothing.
  bool overlap_previous = false;
};

template <class... Params>
const void* address_of(void (*function)(Params...)) {
  return reinterpret_cast<const void*>(function);
}

/// Loads `function`, lets it use the shape's shared memory, and describes the launch for a Plan.
template <class... Params>
MainLaunch prepare_launch(void (*function)(Params...), const LaunchShape& shape) {
  const void* address = address_of(function);
  const cudaFuncAttributes attributes = load_kernel(address);
  // The limit belongs to the function, not the plan, so another plan's need is never undercut.
  if (shape.shared_bytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) {
    int device = 0;
    int limit = 0;
    check_cuda(cudaGetDevice(&device), "finding the current device");
    check_cuda(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
               "reading the shared memory limit");
    check_cuda(cudaFuncSetAttribute(address, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    limit - static_cast<int>(attributes.sharedSizeBytes)),
               "raising a kernel's shared memory limit");
  }
  return {address, shape.threads, shape.shared_bytes};
}

template <class... Params, class... Values>
void launch(void (*function)(Params...), const LaunchShape& shape, cudaStream_t stream,
            const Values&... values) {
  cudaLaunchAttribute attributes[2];
  unsigned count = 0;
  if (shape.cluster_size > 1) {
    attributes[count].id = cudaLaunchAttributeClusterDimension;
    attributes[count++].val.clusterDim = {static_cast<unsigned>(shape.cluster_size), 1, 1};
  }
  if (shape.overlap_previous) {
    attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{shape.grid, dim3(shape.threads), shape.shared_bytes,
                                  stream,     attributes,          count};
  check_cuda(cudaLaunchKernelEx(&config, function, values...), "launching a kernel");
}

/// Blocks until the previous kernel of the stream has ended and its writes are visible.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Lets a next kernel launched with `overlap_previous` start and wait.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// In this order, the next kernel may read at once whatever this one does not write.
__device__ __forceinline__ void wait_and_let_next_start() {
  wait_for_previous_kernel();
  let_next_kernel_start();
}

}  // namespace gemm
