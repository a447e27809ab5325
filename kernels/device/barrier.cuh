// Hopper's shared-memory barriers, clusters and register hand-over. Shared memory is addressed by
// its 32-bit offset throughout.
#pragma once

#include <cstdint>

#include "device/math.hpp"

namespace gemm {

inline constexpr int warpgroup_threads = 128;

/// The shuffle tells the compiler that the value is the same across the warp.
__device__ __forceinline__ int warp_index() {
  const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / warp_threads), 0);
  __builtin_assume(warp >= 0);
  return warp;
}

__device__ __forceinline__ int lane_index() { return static_cast<int>(threadIdx.x % warp_threads); }

/// lane_index(), read anew. It stops the compiler from computing a rare path's addresses ahead of
/// the main loop, where they would take the registers that the sums and the held outputs need.
__device__ __forceinline__ int fresh_lane_index() {
  uint32_t lane = 0;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  return static_cast<int>(lane % warp_threads);
}

/// This block's rank in its cluster.
__device__ __forceinline__ int cluster_rank() {
  int rank = 0;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

/// True in one lane of a converged warp, and in the same one each time.
__device__ __forceinline__ bool elect_one() {
  uint32_t elected = 0;
  asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

/// Where `offset` of block `rank` of the cluster lies, for shared::cluster accesses.
__device__ __forceinline__ uint32_t in_block(uint32_t offset, int rank) {
  uint32_t mapped = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(offset), "r"(rank));
  return mapped;
}

/// A block's named barriers, at which `threads` threads meet. Number 0 is __syncthreads.
template <int threads>
__device__ __forceinline__ void wait_at(int name) {
  asm volatile("barrier.sync %0, %1;" ::"r"(name), "n"(threads) : "memory");
}

template <int threads>
__device__ __forceinline__ void arrive_at(int name) {
  asm volatile("barrier.arrive %0, %1;" ::"r"(name), "n"(threads) : "memory");
}

/// An mbarrier. A phase ends when its arrivals and its expected bytes have all come.
struct Barrier {
  static constexpr int bytes = 8;

  uint32_t offset;

  __device__ void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(offset), "r"(arrivals) : "memory");
  }
  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(offset) : "memory");
  }
  /// Predicated, since a branch on the lane would cost a main loop its uniform registers.
  __device__ void arrive_in_block_if(bool condition, int rank) const {
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %1, 0; @p mbarrier.arrive.shared::cluster.b64 _, [%0];}" ::
            "r"(in_block(offset, rank)),
        "r"(static_cast<int>(condition))
        : "memory");
  }
  __device__ void arrive_expecting(int incoming_bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(offset),
                 "r"(incoming_bytes)
                 : "memory");
  }
  /// Waits for the phase of this parity to end. A new barrier lets parity 1 through.
  __device__ void wait(uint32_t parity) const {
    asm volatile(
        "{.reg .pred done;\n"
        "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra retry;}" ::"r"(offset),
        "r"(parity)
        : "memory");
  }
  /// The same for bytes that come from send_in_cluster().
  __device__ void wait_for_cluster(uint32_t parity) const {
    asm volatile(
        "{.reg .pred done;\n"
        "retry: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;\n"
        "@!done bra retry;}" ::"r"(offset),
        "r"(parity)
        : "memory");
  }
};

/// Writes 16 bytes into another block, and counts them at a barrier there. Both are from
/// in_block().
__device__ __forceinline__ void send_in_cluster(uint32_t target, float4 values, uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32"
      " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(target),
      "f"(values.x), "f"(values.y), "f"(values.z), "f"(values.w), "r"(barrier)
      : "memory");
}

/// Orders this thread's shared-memory writes before later TMA and wgmma accesses.
__device__ __forceinline__ void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Makes new barriers visible to TMA and the cluster, once a block or cluster barrier follows.
__device__ __forceinline__ void fence_barrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

/// Arrives at the cluster's barrier without publishing this thread's writes.
__device__ __forceinline__ void cluster_arrive_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ __forceinline__ void cluster_wait() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// Every thread of a warpgroup calls these together.
template <int registers>
__device__ __forceinline__ void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(registers));
}
template <int registers>
__device__ __forceinline__ void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(registers));
}

}  // namespace gemm
