// These definitions are linked ahead of the CUDA runtime's.
#include "core/tests/fake_gpu.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace gemm::testing {
namespace {

constexpr size_t default_shared_limit = 48 << 10;
constexpr size_t bytes_to_load = 2 << 20;

FakeGpu* gpu = nullptr;
std::array<char, 64> streams;

std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

bool name_holds(const void* function, const std::string& part) {
  return kernel_names()[function].find(part) != std::string::npos;
}

int code_of(const void* function) { return name_holds(function, "hopper") ? 90 : gpu->code; }

size_t room() { return gpu->free_bytes - std::min(gpu->free_bytes, gpu->held_bytes()); }

size_t total(const std::map<void*, size_t>& blocks) {
  size_t bytes = 0;
  for (const auto& block : blocks) bytes += block.second;
  return bytes;
}

/// As in CUDA 13, a kernel that once found no room never loads.
cudaError_t load(const void* function) {
  if (gpu->shared_limits.count(function) != 0) return cudaSuccess;
  if (code_of(function) > gpu->device.capability ||
      (!gpu->unloadable.empty() && name_holds(function, gpu->unloadable))) {
    return cudaErrorNoKernelImageForDevice;
  }
  if (room() < bytes_to_load) gpu->failed_loads.insert(function);
  if (gpu->failed_loads.count(function) != 0) return cudaErrorUnknown;
  gpu->shared_limits[function] = default_shared_limit;
  return cudaSuccess;
}

cudaError_t allocate(std::map<void*, size_t>& blocks, void** data, size_t bytes) {
  if (bytes > room()) return cudaErrorMemoryAllocation;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing reads it
  *data = reinterpret_cast<void*>(static_cast<uintptr_t>(++gpu->allocations) << 32);
  blocks[*data] = bytes;
  return cudaSuccess;
}

/// The pool reuses nothing, as when every stream is busy.
cudaError_t free_to_pool(void* data) {
  const auto block = gpu->pool_blocks.extract(data);
  if (!block) return cudaErrorInvalidValue;
  gpu->pool_idle_bytes += block.mapped();
  return cudaSuccess;
}

void trim_pool(size_t keep) {
  const size_t in_use = total(gpu->pool_blocks);
  gpu->pool_idle_bytes = std::min(gpu->pool_idle_bytes, keep - std::min(keep, in_use));
}

void record(const cudaLaunchConfig_t& config, const void* function) {
  FakeGpu::Launch launch{kernel_names()[function], false, false};
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    launch.clustered |= config.attrs[i].id == cudaLaunchAttributeClusterDimension;
    launch.dependent |= config.attrs[i].id == cudaLaunchAttributeProgrammaticStreamSerialization;
  }
  const auto fault_if = [&](bool condition, const char* text) {
    if (condition) gpu->faults.push_back(launch.kernel + text);
  };
  const auto loaded = gpu->shared_limits.find(function);
  fault_if(loaded == gpu->shared_limits.end(), " was not loaded by its plan");
  fault_if(loaded != gpu->shared_limits.end() && config.dynamicSmemBytes > loaded->second,
           " takes too much shared memory");
  fault_if(launch.clustered && code_of(function) < 90, " has no code for clusters");
  fault_if(launch.dependent && code_of(function) < 90, " would not wait for the kernel before it");
  fault_if(config.gridDim.x == 0 || std::max(config.gridDim.y, config.gridDim.z) > 65535,
           " has an impossible grid");
  gpu->launches.push_back(std::move(launch));
}

}  // namespace

FakeGpu::FakeGpu(Device facts, int code) : device(std::move(facts)), code(code) {
  // The library remembers what it has loaded on each device.
  static int next_index = 0;
  device.index = next_index++;
  gpu = this;
}

FakeGpu::~FakeGpu() { gpu = nullptr; }

cudaStream_t FakeGpu::stream(size_t number) {
  return reinterpret_cast<cudaStream_t>(&streams.at(number));
}

size_t FakeGpu::held_bytes() const {
  return total(plain_blocks) + total(pool_blocks) + pool_idle_bytes;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
extern "C" {

void __cudaRegisterFunction(void**, const char* function, char*, const char* name) {
  kernel_names()[function] = name;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = gpu != nullptr ? 1 : 0;
  return gpu != nullptr ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int* index) {
  if (gpu == nullptr) return cudaErrorNoDevice;
  *index = gpu->device.index;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  const Device& device = gpu->device;
  device.name.copy(properties->name, sizeof properties->name - 1);
  properties->major = device.capability / 10;
  properties->minor = device.capability % 10;
  properties->multiProcessorCount = device.sm_count;
  properties->sharedMemPerBlockOptin = device.shared_per_block;
  properties->sharedMemPerMultiprocessor = device.shared_per_sm;
  properties->l2CacheSize = static_cast<int>(device.l2_bytes);
  properties->memoryBusWidth = 4000;  // so that the memory's clock in MHz is its GB/s
  properties->clusterLaunch = device.resident_clusters[1] > 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int) {
  const std::map<cudaDeviceAttr, double> known = {
      {cudaDevAttrClockRate, gpu->device.clock_ghz * 1e6},
      {cudaDevAttrMemoryClockRate, gpu->device.memory_gbps * 1e3},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu->device.shared_per_block},
      {cudaDevAttrMemoryPoolsSupported, gpu->has_pools}};
  *value = static_cast<int>(known.at(name));
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveClusters(int* count, const void* function,
                                           const cudaLaunchConfig_t* config) {
  const cudaError_t result = load(function);
  if (result == cudaSuccess) *count = gpu->device.resident_clusters.at(config->gridDim.x);
  return result;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  if (const cudaError_t result = load(function); result != cudaSuccess) return result;
  attributes->ptxVersion = code_of(function);
  attributes->maxDynamicSharedSizeBytes = static_cast<int>(gpu->shared_limits[function]);
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute, int shared_bytes) {
  const cudaError_t result = load(function);
  if (result == cudaSuccess) gpu->shared_limits[function] = shared_bytes;
  return result;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void**) {
  record(*config, function);
  return load(function);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char*, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  const decltype(&cuTensorMapEncodeTiled) encode = [](auto...) { return CUDA_SUCCESS; };
  *function = reinterpret_cast<void*>(encode);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = stream == FakeGpu::capturing_stream() ? cudaStreamCaptureStatusActive
                                                  : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  *id = reinterpret_cast<uintptr_t>(stream);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  ++gpu->waits;
  trim_pool(gpu->pool_threshold);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = room();
  *total = gpu->free_bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  return allocate(gpu->plain_blocks, data, bytes);
}

cudaError_t cudaFree(void* data) {
  return gpu->plain_blocks.erase(data) != 0 ? cudaSuccess : free_to_pool(data);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  if (!gpu->has_pools) return cudaErrorNotSupported;
  *pool = reinterpret_cast<cudaMemPool_t>(gpu);
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* threshold) {
  gpu->pool_threshold = *static_cast<uint64_t*>(threshold);
  return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* reserved) {
  *static_cast<uint64_t*>(reserved) = total(gpu->pool_blocks) + gpu->pool_idle_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t keep) {
  trim_pool(keep);
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return cudaMemPoolTrimTo(pool, 0); }

cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return allocate(gpu->pool_blocks, data, bytes);
}

cudaError_t cudaMallocAsync(void** data, size_t bytes, cudaStream_t) {
  if (!gpu->has_pools) gpu->faults.emplace_back("cudaMallocAsync spoiled a capture");
  return allocate(gpu->pool_blocks, data, bytes);
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t) { return free_to_pool(data); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

}  // namespace gemm::testing
