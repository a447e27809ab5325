// The float64 product on the GPU, in plain FMAs: it shares no code and no tensor core with the
// kernels that it judges.
#pragma once

#include <cstdint>

#include "oracle/formats.hpp"

namespace gemm::oracle::reference {

constexpr int side = 16;  // a block is side x side threads
constexpr int threads = side * side;
constexpr int per_thread = 8;  // each thread holds per_thread x per_thread sums
constexpr int tile = side * per_thread;
constexpr int depth = 16;
constexpr int loads = tile * depth / threads;

using SharedSlice = double[depth][tile + 1];

/// One thread's share of a tile x depth slice of an operand, on its way to shared memory.
class Slice {
 public:
  __device__ Slice(const Lines& lines, int64_t batch, int64_t first_line)
      : lines_(lines), batch_(batch), first_line_(first_line) {}

  __device__ void fetch(int64_t first_k, int64_t length) {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const int64_t line = first_line_ + line_of(i);
      const int64_t k = first_k + k_of(i);
      const bool exists = line < lines_.count && k < length;
      bits_[i] = exists ? lines_.matrix.load(lines_.offset(batch_, line, k)) : 0;
    }
  }

  __device__ void publish(SharedSlice& shared) const {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      shared[k_of(i)][line_of(i)] = decode(lines_.matrix.storage.element, bits_[i]);
    }
  }

 private:
  // Neighbouring threads read neighbouring addresses, whichever way the operand lies.
  __device__ static int index(int i) { return static_cast<int>(threadIdx.x) + i * threads; }
  __device__ int line_of(int i) const {
    return lines_.k_step == 1 ? index(i) / depth : index(i) % tile;
  }
  __device__ int k_of(int i) const {
    return lines_.k_step == 1 ? index(i) % depth : index(i) / tile;
  }

  const Lines& lines_;
  int64_t batch_, first_line_;
  uint32_t bits_[loads];
};

using Sums = double[per_thread][per_thread];

__device__ inline void accumulate(const SharedSlice& a, const SharedSlice& b, Sums& sums) {
#pragma unroll 2
  for (int k = 0; k < depth; ++k) {
#pragma unroll
    for (int i = 0; i < per_thread; ++i) {
#pragma unroll
      for (int j = 0; j < per_thread; ++j) {
        sums[i][j] += a[k][threadIdx.x / side + i * side] * b[k][threadIdx.x % side + j * side];
      }
    }
  }
}

ORACLE_ANYWHERE int64_t tiles_of(const Lines& lines) { return (lines.count + tile - 1) / tile; }

/// One block for each tile of each matrix of the batch.
__global__ void __launch_bounds__(threads) multiply(const __grid_constant__ Reference job) {
  __shared__ SharedSlice shared_a;
  __shared__ SharedSlice shared_b;
  const int64_t first_col = blockIdx.x % tiles_of(job.b) * tile;
  const int64_t first_row = blockIdx.x / tiles_of(job.b) % tiles_of(job.a) * tile;
  const int64_t batch = blockIdx.x / tiles_of(job.b) / tiles_of(job.a);

  Slice a(job.a, batch, first_row);
  Slice b(job.b, batch, first_col);
  Sums sums = {};
  for (int64_t k = 0; k < job.k + depth; k += depth) {
    a.fetch(k, job.k);
    b.fetch(k, job.k);
    if (k > 0) accumulate(shared_a, shared_b, sums);  // The slice before hides these loads.
    __syncthreads();
    a.publish(shared_a);
    b.publish(shared_b);
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
#pragma unroll
    for (int j = 0; j < per_thread; ++j) {
      const int64_t row = first_row + threadIdx.x / side + i * side;
      const int64_t col = first_col + threadIdx.x % side + j * side;
      if (row < job.a.count && col < job.b.count) job.at(batch, row, col) = sums[i][j];
    }
  }
}

constexpr int lines_per_block = threads / 32;

/// One warp for each line of each matrix of the batch.
__global__ void __launch_bounds__(threads) measure_lines(Lines lines, int64_t length, int64_t all) {
  const int64_t index = int64_t{blockIdx.x} * lines_per_block + threadIdx.x / 32;
  if (index >= all) return;
  const int64_t first = lines.offset(index / lines.count, index % lines.count, 0);
  double fourth_powers = 0;
  for (int64_t k = threadIdx.x % 32; k < length; k += 32) {
    const double value = value_at(lines.matrix, first + k * lines.k_step);
    fourth_powers += value * value * value * value;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    fourth_powers += __shfl_down_sync(~0U, fourth_powers, distance);
  }
  if (threadIdx.x % 32 == 0) lines.norms[index] = sqrt(sqrt(fourth_powers));
}

}  // namespace gemm::oracle::reference
