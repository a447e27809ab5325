#include "subject/gpu.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "gemm/cuda_check.hpp"
#include "gemm/gpu_status.hpp"

namespace gemm::subject {

Device open_gpu(int index) {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0) {
    if (index >= count) {
      throw std::runtime_error(
          fmt::format("--device is {}, but the GPUs here are 0 to {}", index, count - 1));
    }
    check_cuda(cudaSetDevice(index), "opening the GPU");
  }
  const GpuStatus status = gpu_status();
  if (status.kind == GpuStatus::bad_driver) throw std::runtime_error(status.message);
  return status.kind == GpuStatus::usable ? current_device() : Device{-1, status.message};
}

std::shared_ptr<CUstream_st> make_unordered_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

}  // namespace gemm::subject
