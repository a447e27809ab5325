#include "gemm/device.hpp"

#include <cuda_runtime.h>

#include "core/gpu_status.hpp"
#include "core/kernel_loading.hpp"
#include "gemm/cuda_check.hpp"

namespace gemm {
namespace {

/// For a GPU that shares the host's memory and states no clock for it. The cost model divides by
/// it.
constexpr double unstated_gbps = 200;

/// Never launched: it stands for any kernel whose block fills an SM.
__global__ void occupancy_probe() {}

int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, name, device), "reading a device attribute");
  return value;
}

/// Clusters cannot span GPCs, whose sizes differ from card to card, so the driver has to be asked.
void count_resident_clusters(Device& device) {
  device.resident_clusters[1] = device.sm_count;
  if (!may_load(probe_kernel())) return;
  cudaFuncSetAttribute(occupancy_probe, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(device.shared_per_block));
  for (unsigned size = 2; size <= Device::max_cluster_size; ++size) {
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {size, 1, 1};
    const cudaLaunchConfig_t config{dim3(size), dim3(128), device.shared_per_block,
                                    nullptr,    &cluster,  1};
    cudaOccupancyMaxActiveClusters(&device.resident_clusters[size], occupancy_probe, &config);
  }
  cudaGetLastError();  // A size that the driver refuses stays at 0 and is never planned.
}

}  // namespace

const void* probe_kernel() { return reinterpret_cast<const void*>(occupancy_probe); }

Device current_device() {
  Device device;
  int index = 0;
  cudaDeviceProp properties{};
  cudaError_t result = cudaGetDevice(&index);
  if (result == cudaSuccess) result = cudaGetDeviceProperties(&properties, index);
  if (result != cudaSuccess) {
    device.name = explain_failed_start(result).message;
    return device;
  }
  device.index = index;
  device.name = properties.name;
  device.capability = properties.major * 10 + properties.minor;
  device.sm_count = properties.multiProcessorCount;
  device.shared_per_block = properties.sharedMemPerBlockOptin;
  device.shared_per_sm = properties.sharedMemPerMultiprocessor;
  device.l2_bytes = properties.l2CacheSize;
  device.clock_ghz = attribute(cudaDevAttrClockRate, index) * 1e-6;
  const double stated_gbps =
      2e-6 * attribute(cudaDevAttrMemoryClockRate, index) * properties.memoryBusWidth / 8;
  device.memory_gbps = stated_gbps > 0 ? stated_gbps : unstated_gbps;
  if (properties.clusterLaunch != 0) count_resident_clusters(device);
  return device;
}

}  // namespace gemm
