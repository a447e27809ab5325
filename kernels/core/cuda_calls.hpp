// Helpers for CUDA calls that must leave no trace in the caller's program.
#pragma once

#include <cuda_runtime_api.h>

namespace gemm {

/// Without it, allocating would invalidate a graph capture that any stream has under way.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// For a call whose failure is handled, and so must not be blamed on a later launch.
inline bool succeeded(cudaError_t result) {
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

}  // namespace gemm
