#include "core/workspace.hpp"

#include <cstdint>

#include "core/cuda_calls.hpp"
#include "gemm/cuda_check.hpp"

namespace gemm {
namespace {

/// The driver frees what the pool holds beyond this whenever the program waits for the GPU.
void set_threshold(cudaMemPool_t pool, uint64_t bytes) {
  succeeded(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
}

}  // namespace

Workspace::Lease::~Lease() {
  if (!owned_ || data_ == nullptr) return;
  const RelaxedCapture relaxed;
  succeeded(cudaFreeAsync(data_, stream_));
}

Workspace::Workspace(int device, size_t limit) : device_(device), limit_(limit) {
  int supported = 0;
  if (device >= 0) {
    succeeded(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device));
  }
  has_pools_ = supported != 0;
}

Workspace::~Workspace() {
  if (!kept_.empty()) free_all();
  if (pool_ != nullptr) succeeded(cudaMemPoolDestroy(pool_));
}

Workspace::Lease Workspace::lease(size_t bytes, cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &capture), "inspecting the stream");
  if (capture != cudaStreamCaptureStatusNone) {
    void* data = nullptr;
    const bool allocated = has_pools_ && succeeded(cudaMallocAsync(&data, bytes, stream));
    return {allocated ? data : nullptr, true, stream};
  }
  StreamId id = 0;
  check_cuda(cudaStreamGetId(stream, &id), "inspecting the stream");
  const auto own = kept_.find(id);
  if (own != kept_.end() && own->second.bytes >= bytes) return {own->second.data, false, stream};

  const RelaxedCapture relaxed;
  if (!open_pool()) return {keep_without_pool(bytes, id), false, stream};
  // A plan may be older than the limit.
  const bool keeps = bytes <= limit_ && (kept_.empty() || own != kept_.end());
  return {keeps ? keep_from_pool(bytes, stream, id) : from_pool(bytes, stream), !keeps, stream};
}

void Workspace::set_limit(size_t bytes) {
  limit_ = bytes;
  if (pool_ != nullptr) set_threshold(pool_, limit_);
  if (held_bytes() > limit_) free_all();
}

bool Workspace::open_pool() {
  if (pool_ != nullptr || !has_pools_) return has_pools_;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device_};
  const cudaError_t result = cudaMemPoolCreate(&pool_, &properties);
  if (succeeded(result)) {
    set_threshold(pool_, limit_);
  } else {
    pool_ = nullptr;
    has_pools_ = result == cudaErrorMemoryAllocation;
  }
  return has_pools_;
}

void* Workspace::from_pool(size_t bytes, cudaStream_t stream) const {
  void* data = nullptr;
  const bool allocated =
      pool_ != nullptr && succeeded(cudaMallocFromPoolAsync(&data, bytes, pool_, stream));
  return allocated ? data : nullptr;
}

void* Workspace::keep_from_pool(size_t bytes, cudaStream_t stream, StreamId id) {
  if (const auto outgrown = kept_.extract(id)) {
    succeeded(cudaFreeAsync(outgrown.mapped().data, stream));
  }
  void* data = from_pool(bytes, stream);
  if (data != nullptr) kept_[id] = {data, bytes};
  return data;
}

void* Workspace::keep_without_pool(size_t bytes, StreamId id) {
  if (bytes > limit_) return nullptr;
  const bool in_the_way = kept_.count(id) != 0 || held_bytes() > limit_ - bytes;
  void* data = nullptr;
  if ((in_the_way && !free_all()) || !succeeded(cudaMalloc(&data, bytes))) return nullptr;
  kept_[id] = {data, bytes};
  return data;
}

size_t Workspace::held_bytes() const {
  uint64_t bytes = 0;
  for (const auto& entry : kept_) bytes += entry.second.bytes;
  if (pool_ != nullptr) {
    succeeded(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &bytes));
  }
  return bytes;
}

bool Workspace::free_all() {
  // A block's stream may be gone by now, so only the whole device can be waited for.
  if (!succeeded(cudaDeviceSynchronize())) return false;
  for (const auto& entry : kept_) succeeded(cudaFree(entry.second.data));
  kept_.clear();
  if (pool_ != nullptr) succeeded(cudaMemPoolTrimTo(pool_, 0));
  return true;
}

}  // namespace gemm
