// Adds up the tiles of a cluster's blocks, each summed over its own part of K, without global
// memory. A block finishes one band of rows, and all blocks write that band into its inbox.
#pragma once

#include <cstdint>

#include "device/async_copy.cuh"
#include "device/barrier.cuh"
#include "gemm/device.hpp"
#include "tensor/tile_writer.cuh"

#if __CUDA_ARCH__ >= 900

namespace gemm::tensor {

template <class Tile>
class ClusterSum {
 public:
  /// The cluster has 2^`size_log2` blocks along x. The inbox takes TileShape::inbox_bytes().
  __device__ __forceinline__ ClusterSum(int size_log2, unsigned char* inbox)
      : size_(1 << size_log2),
        band_log2_(log2_m() - size_log2),
        inbox_(reinterpret_cast<float*>(inbox)) {}

  /// Tells the other blocks that the inbox is ready, without waiting for them.
  __device__ __forceinline__ void open() const {
    if (threadIdx.x == 0) {
      barrier().init(1);
      fence_barrier_init();
    }
    __syncwarp();
    cluster_arrive_relaxed();
  }

  /// Exchanges the block's planes of sums with the others, and updates its band of C.
  template <class Out>
  __device__ __forceinline__ void write(TileWriter<Tile, Out>& band, const float* planes) const {
    // Sums may arrive before this: the barrier cannot complete without this arrival.
    if (threadIdx.x == 0) barrier().arrive_expecting(sums_bytes);
    __syncwarp();
    cluster_wait();
    send(planes);
    barrier().wait_for_cluster(0);  // also keeps the block alive while others write to it
    band.write_runs([&](int row) {
      float4 total{};
#pragma unroll 1
      for (int sender = 0; sender < size_; sender += 2) {
        add_run(total, slot(sender, row));
        add_run(total, slot(sender + 1, row));
      }
      return total;
    });
  }

 private:
  using Place = RunPlace<Tile>;
  static constexpr int sums_bytes = Tile::m * Tile::n * 4;

  static __device__ int log2_m() { return 31 - __clz(Tile::m); }
  __device__ int rank() const { return blockIdx.x & (size_ - 1); }
  __device__ Barrier barrier() const { return {shared_address(inbox_) + sums_bytes}; }

  __device__ const float* slot(int sender, int row) const {
    return inbox_ + ((sender << band_log2_) + row) * Tile::n + Place::col();
  }

  __device__ __forceinline__ void send(const float* planes) const {
#pragma unroll 1
    for (int row = Place::row(); row < Tile::m; row += Place::pass_rows) {
      const float4 run = block_run<Tile>(planes, row);
      const int owner = row >> band_log2_;
      send_in_cluster(in_block(shared_address(slot(rank(), row & ((1 << band_log2_) - 1))), owner),
                      run, in_block(barrier().offset, owner));
    }
  }

  int size_;
  int band_log2_;
  float* inbox_;
};

}  // namespace gemm::tensor

#endif
