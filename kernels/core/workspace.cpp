#include "core/workspace.hpp"

#include <cstdint>

#include "gemm/cuda_check.hpp"

namespace gemm {
namespace {

/// Without it, allocating here would invalidate a capture that another stream has under way.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// A failed allocation is no error: the caller takes a path without workspace.
bool succeeded(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

}  // namespace

Workspace::Lease::~Lease() {
  if (!owned_ || data_ == nullptr) return;
  const RelaxedCapture relaxed;
  succeeded(cudaFreeAsync(data_, stream_));
}

Workspace::~Workspace() {
  if (pool_ == nullptr) return;
  if (kept_ != nullptr) {
    // The block's stream may be gone by now, so only the whole device can be waited for.
    succeeded(cudaDeviceSynchronize());
    succeeded(cudaFree(kept_));
  }
  succeeded(cudaMemPoolDestroy(pool_));
}

void* Workspace::allocate(size_t bytes, cudaStream_t stream) {
  const RelaxedCapture relaxed;
  if (pool_ == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device_};
    if (!succeeded(cudaMemPoolCreate(&pool_, &properties))) return nullptr;
    uint64_t keep_all = UINT64_MAX;
    succeeded(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all));
  }
  void* data = nullptr;
  return succeeded(cudaMallocFromPoolAsync(&data, bytes, pool_, stream)) ? data : nullptr;
}

Workspace::Lease Workspace::lease(size_t bytes, cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &capture), "inspecting the stream");
  if (capture != cudaStreamCaptureStatusNone) {
    void* data = nullptr;
    return {succeeded(cudaMallocAsync(&data, bytes, stream)) ? data : nullptr, true, stream};
  }
  unsigned long long id = 0;
  check_cuda(cudaStreamGetId(stream, &id), "inspecting the stream");
  if (kept_ != nullptr && id != kept_stream_) return {allocate(bytes, stream), true, stream};
  if (bytes > kept_bytes_) {
    {
      const Lease outgrown(kept_, true, stream);
    }
    kept_ = allocate(bytes, stream);
    kept_bytes_ = kept_ == nullptr ? 0 : bytes;
    kept_stream_ = id;
  }
  return {kept_, false, stream};
}

}  // namespace gemm
