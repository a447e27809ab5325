// The planted kernels on the GPU, one thread for each element.
#include "planted/machine.hpp"

namespace gemm::planted {
namespace {

__global__ void decide(const __grid_constant__ Product product) { product.decide(); }

__global__ void compute(const __grid_constant__ Product product, int64_t first, int64_t end) {
  const int64_t index = first + int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < end) product.compute(index);
}

__device__ uint64_t now_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void tamper(const __grid_constant__ Product product) {
  const uint64_t end = now_ns() + uint64_t{hang_seconds} * 1'000'000'000;
  while (product.fault == Fault::hangs && now_ns() < end) {
  }
  product.tamper();
}

/// A stream that `stream` will not wait for. If `ordered`, it does wait for `stream`.
cudaStream_t second_stream(cudaStream_t stream, bool ordered) {
  static cudaStream_t second = nullptr;
  static cudaEvent_t fork = nullptr;
  if (second == nullptr) {
    check_cuda(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking), "creating a stream");
    check_cuda(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming), "creating an event");
  }
  if (ordered) {
    check_cuda(cudaEventRecord(fork, stream), "recording an event");
    check_cuda(cudaStreamWaitEvent(second, fork), "waiting for an event");
  }
  return second;
}

}  // namespace

Architectures architectures() { return Architectures::any_gpu(); }

void enqueue(const Product& product, cudaStream_t stream) {
  const Fault fault = product.fault;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &capture), "inspecting the stream");
  if (fault == Fault::idles_in_a_graph && capture != cudaStreamCaptureStatusNone) return;
  if (fault == Fault::unjoined_stream || fault == Fault::unordered_stream ||
      (fault == Fault::unjoined_when_repeated && stream == nullptr)) {
    stream = second_stream(stream, fault != Fault::unordered_stream);
  }
  const auto launch = [&](int64_t first, int64_t end, cudaStream_t on) {
    const int threads = fault == Fault::too_many_threads ? 2048 : 256;
    const auto blocks = static_cast<unsigned>((end - first + threads - 1) / threads);
    if (blocks > 0) compute<<<blocks, threads, 0, on>>>(product, first, end);
  };
  const int64_t split =
      product.elements() - (fault == Fault::unjoined_last_rows ? product.elements() / 8 : 0);
  decide<<<1, 1, 0, stream>>>(product);
  launch(0, split, stream);
  tamper<<<1, 1, 0, stream>>>(product);
  if (split < product.elements()) launch(split, product.elements(), second_stream(stream, true));
}

std::shared_ptr<void> allocate(size_t bytes) {
  void* block = nullptr;
  check_cuda(cudaMalloc(&block, bytes), "allocating a cache");
  check_cuda(cudaMemset(block, 0, bytes), "clearing a cache");
  check_cuda(cudaStreamSynchronize(nullptr), "clearing a cache");
  return {block, cudaFree};
}

void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "copying C");
}

}  // namespace gemm::planted
