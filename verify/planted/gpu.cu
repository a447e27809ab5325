// The planted kernels on the GPU, one thread for each element.
#include "planted/machine.hpp"

namespace gemm::planted {
namespace {

__global__ void compute(Product product) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < product.elements()) product.compute(index);
}

__device__ uint64_t now_ns() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void tamper(Product product) {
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
  if (product.fault == Fault::unjoined_stream || product.fault == Fault::unordered_stream) {
    stream = second_stream(stream, product.fault == Fault::unjoined_stream);
  }
  const int threads = product.fault == Fault::too_many_threads ? 2048 : 256;
  const auto blocks = static_cast<unsigned>((product.elements() + threads - 1) / threads);
  compute<<<blocks, threads, 0, stream>>>(product);
  tamper<<<1, 1, 0, stream>>>(product);
}

std::shared_ptr<void> allocate(size_t bytes) {
  void* block = nullptr;
  check_cuda(cudaMalloc(&block, bytes), "allocating a cache");
  return {block, cudaFree};
}

void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "copying C");
}

}  // namespace gemm::planted
