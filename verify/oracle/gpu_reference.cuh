// The float64 product on the GPU, in plain FMAs: it shares no code and no tensor core with the
// kernels that it judges.
#pragma once

#include <cstdint>

#include "oracle/matrix.hpp"
#include "oracle/reference_parts.hpp"

namespace gemm::oracle::reference {

constexpr int side = 16;  // a block is side x side threads
constexpr int threads = side * side;
constexpr int per_thread = 8;  // each thread holds per_thread x per_thread sums
constexpr int tile = side * per_thread;
constexpr int depth = 16;
constexpr int loads = tile * depth / threads;

using SharedSlice = double[depth][tile + 1];

/// One thread's share of a tile x depth slice of an operand, on its way to shared memory. Unless
/// the product `has_blocks`, it is decoded only there, so that the loads are not waited for.
template <bool has_blocks>
class Slice {
 public:
  /// `share` begins at the tile.
  __device__ Slice(const Lines& lines, Lines::Share share) : lines_(lines), share_(share) {}

  __device__ void fetch(int64_t first_k, int64_t length) {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const int64_t line = share_.begin + line_of(i);
      const int64_t k = first_k + k_of(i);
      const bool exists = line < share_.end && k < length;
      if constexpr (has_blocks) {
        values_[i] = exists ? lines_.value<double>(share_.matrix, line, k) : 0;
      } else {
        const int64_t offset = lines_.offset(share_.matrix, line, k);
        bits_[i] = exists ? bits_at(lines_.data, lines_.size, offset) : 0;
        scales_[i] = exists ? lines_.scale(share_.matrix, line, k) : 0;
      }
    }
  }

  __device__ void publish(SharedSlice& shared) const {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      shared[k_of(i)][line_of(i)] =
          has_blocks ? values_[i] : double{scales_[i]} * decode(lines_.element, bits_[i]);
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
  Lines::Share share_;
  uint32_t bits_[loads] = {};
  float scales_[loads] = {};
  double values_[loads] = {};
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

/// With groups, the most that there can be: each may end inside a tile.
ORACLE_ANYWHERE int64_t tiles_of(const Reference& job, const Lines& lines) {
  return (lines.count + tile - 1) / tile + (lines.ends != nullptr ? job.groups : 0);
}

/// The lines from the `index`th tile on. If the groups share them out, it also finds the `product`.
__device__ inline Lines::Share from_tile(const Reference& job, const Lines& lines, int64_t index,
                                         int64_t& product) {
  for (int64_t group = 0; lines.ends != nullptr && group < job.groups; ++group) {
    const Lines::Share share = lines.share_of(product = group);
    const int64_t tiles = (share.end - share.begin + tile - 1) / tile;
    if (index < tiles || group == job.groups - 1) break;
    index -= tiles;
  }
  const Lines::Share share = lines.share_of(product);
  return {share.matrix, share.begin + index * tile, share.end};
}

/// Calls `use` with each of this thread's sums that exists, and its place in the product.
template <class Use>
__device__ void for_each_sum(const Reference& job, int64_t batch, Lines::Share rows,
                             Lines::Share cols, Sums& sums, Use use) {
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
#pragma unroll
    for (int j = 0; j < per_thread; ++j) {
      const int64_t row = rows.begin + threadIdx.x / side + i * side;
      const int64_t col = cols.begin + threadIdx.x % side + j * side;
      if (row < rows.end && col < cols.end) use(sums[i][j], job.at(batch, row, col));
    }
  }
}

/// One block for each of the part's tiles, which are counted through the matrices of the batch.
template <bool has_blocks>
__global__ void __launch_bounds__(threads)
    multiply(const __grid_constant__ Reference job, Part part) {
  __shared__ SharedSlice shared_a;
  __shared__ SharedSlice shared_b;
  const int64_t down = tiles_of(job, job.a), across = tiles_of(job, job.b);
  const int64_t index = part.first_tile + blockIdx.x, batch = index / across / down;
  int64_t product = batch;
  Lines::Share rows = from_tile(job, job.a, index / across % down, product);
  const Lines::Share cols = from_tile(job, job.b, index % across, product);
  rows.matrix = job.a.share_of(product).matrix;
  if (rows.begin >= rows.end || cols.begin >= cols.end) return;

  Slice<has_blocks> a(job.a, rows);
  Slice<has_blocks> b(job.b, cols);
  Sums sums = {};
  if (part.first_k > 0)
    for_each_sum(job, batch, rows, cols, sums, [](double& sum, double& stored) { sum = stored; });
  for (int64_t k = part.first_k; k < part.end_k + depth; k += depth) {
    a.fetch(k, part.end_k);
    b.fetch(k, part.end_k);
    if (k > part.first_k)
      accumulate(shared_a, shared_b, sums);  // The slice before hides these loads.
    __syncthreads();
    a.publish(shared_a);
    b.publish(shared_b);
    __syncthreads();
  }
  for_each_sum(job, batch, rows, cols, sums, [](double& sum, double& stored) { stored = sum; });
}

constexpr int lines_per_block = threads / 32;

/// One warp for each line of each matrix of the batch.
__global__ void __launch_bounds__(threads) measure_lines(Lines lines, int64_t length, int64_t all) {
  const int64_t index = int64_t{blockIdx.x} * lines_per_block + threadIdx.x / 32;
  if (index >= all) return;
  const int64_t matrix = index / lines.count, line = index % lines.count;
  double fourth_powers = 0;
  for (int64_t k = threadIdx.x % 32; k < length; k += 32) {
    const auto value = lines.value<double>(matrix, line, k);
    fourth_powers += value * value * value * value;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    fourth_powers += __shfl_down_sync(~0U, fourth_powers, distance);
  }
  if (threadIdx.x % 32 == 0) lines.norms[index] = sqrt(sqrt(fourth_powers));
}

}  // namespace gemm::oracle::reference
