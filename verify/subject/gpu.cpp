#include "subject/gpu.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "gemm/cuda_check.hpp"
#include "gemm/gpu_status.hpp"
#include "subject/memory_rate.hpp"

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
  if (status.kind != GpuStatus::usable) return {-1, status.message};
  Device device = current_device();
  int is_integrated = 0;
  cudaDeviceGetAttribute(&is_integrated, cudaDevAttrIntegrated, device.index);
  if (const std::optional<double> of_copy = copy_gbps(device))
    device.memory_gbps = plausible_gbps(device.memory_gbps, *of_copy, is_integrated != 0);
  return device;
}

std::shared_ptr<CUstream_st> make_unordered_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "creating a timing event");
  return {event, cudaEventDestroy};
}

double microseconds_between(const Event& start, const Event& stop) {
  check_cuda(cudaEventSynchronize(stop.get()), "running a timed launch");
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()),
             "reading the timing events");
  return milliseconds * 1e3;
}

}  // namespace gemm::subject
