// Adds up the tiles of a cluster's blocks, each summed over its own part of K, without global
// memory. A block finishes one band of rows, and all blocks write that band into its inbox.
#pragma once

#include <cstdint>

#include "device/async_copy.cuh"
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
      asm volatile(
          "mbarrier.init.shared::cta.b64 [%0], 1;\n"
          "fence.mbarrier_init.release.cluster;" ::"r"(barrier())
          : "memory");
    }
    __syncwarp();
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
  }

  /// Exchanges the block's planes of sums with the others, and updates its band of C.
  template <class Out>
  __device__ __forceinline__ void write(TileWriter<Tile, Out>& band, const float* planes) const {
    if (threadIdx.x == 0) expect_sums();
    __syncwarp();
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
    send(planes);
    wait_for_inbox();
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
  __device__ uint32_t barrier() const { return shared_address(inbox_) + sums_bytes; }

  __device__ const float* slot(int sender, int row) const {
    return inbox_ + ((sender << band_log2_) + row) * Tile::n + Place::col();
  }

  __device__ __forceinline__ void send(const float* planes) const {
#pragma unroll 1
    for (int row = Place::row(); row < Tile::m; row += Place::pass_rows) {
      const float4 run = block_run<Tile>(planes, row);
      asm volatile(
          "{ .reg .b32 slot, barrier;\n"
          "  mapa.shared::cluster.u32 slot, %0, %2;\n"
          "  mapa.shared::cluster.u32 barrier, %1, %2;\n"
          "  st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
          " [slot], {%3, %4, %5, %6}, [barrier]; }" ::"r"(
              shared_address(slot(rank(), row & ((1 << band_log2_) - 1)))),
          "r"(barrier()), "r"(row >> band_log2_), "f"(run.x), "f"(run.y), "f"(run.z), "f"(run.w)
          : "memory");
    }
  }

  /// Sums may arrive before this: the barrier cannot complete without this arrival.
  __device__ __forceinline__ void expect_sums() const {
    asm volatile(
        "mbarrier.arrive.expect_tx.relaxed.cta.shared::cta.b64 _, [%0], %1;" ::"r"(barrier()),
        "n"(sums_bytes)
        : "memory");
  }

  /// Also keeps the block alive for as long as others write to it.
  __device__ __forceinline__ void wait_for_inbox() const {
    uint32_t full = 0;
    while (full == 0) {  // NOLINT(bugprone-infinite-loop): the asm writes it
      asm volatile(
          "{ .reg .pred full;\n"
          "  mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 full, [%1], 0;\n"
          "  selp.u32 %0, 1, 0, full; }"
          : "=r"(full)
          : "r"(barrier())
          : "memory");
    }
  }

  int size_;
  int band_log2_;
  float* inbox_;
};

}  // namespace gemm::tensor

#endif
