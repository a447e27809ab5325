#include "measure/support_kernels.hpp"

namespace gemm::measure {
namespace {

constexpr int flush_threads = 512;
constexpr int flush_blocks_per_sm = 4;

__global__ void spin(SpinFlags* flags, uint64_t ticket, int64_t max_cycles) {
  const int64_t start = clock64();
  while (flags->released < ticket && flags->expired < ticket) {
    if (clock64() - start > max_cycles) {
      flags->expired = ticket;
      return;
    }
  }
}

__global__ void rest(int64_t cycles) {
  const int64_t start = clock64();
  while (clock64() - start < cycles) __nanosleep(500);
}

__global__ void __launch_bounds__(flush_threads) flush(uint4* zeros, size_t count) {
  unsigned bits = 0;
  const size_t step = size_t{gridDim.x} * flush_threads;
#pragma unroll 4
  for (size_t i = size_t{blockIdx.x} * flush_threads + threadIdx.x; i < count; i += step) {
    const uint4 value = zeros[i];
    bits |= value.x | value.y | value.z | value.w;
  }
  if (bits != 0) zeros->x = bits;  // Never true, but it keeps the loads.
}

}  // namespace

extern "C" __global__ void gemm_measure_mark() {}

void enqueue_mark() { gemm_measure_mark<<<1, 1>>>(); }

void enqueue_rest(int64_t cycles) { rest<<<1, 1>>>(cycles); }

void enqueue_spin(SpinFlags* flags, uint64_t ticket, int64_t max_cycles) {
  spin<<<1, 1>>>(flags, ticket, max_cycles);
}

void enqueue_flush(void* zeros, size_t bytes, int sm_count) {
  flush<<<sm_count * flush_blocks_per_sm, flush_threads>>>(static_cast<uint4*>(zeros),
                                                           bytes / sizeof(uint4));
}

}  // namespace gemm::measure
