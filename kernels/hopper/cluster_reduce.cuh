// Split-K within a cluster: no workspace and no second kernel. The warps' rows are dealt out to the
// blocks. Each warp sends its sums to its twin in the block that owns them, which adds them in
// order.
#pragma once

#include "device/barrier.cuh"
#include "device/divisor.hpp"

namespace gemm::hopper {

/// Every thread of the cluster that has not ended calls it. Returns whether this warp now has its
/// rows' totals. `cols` of its columns exist, and none if its rows do not. `inbox` may be memory
/// that the block has used until now; `delivered` is the warp's own barrier, and has had no use.
template <int count>
__device__ __forceinline__ bool reduce_in_cluster(float (&sums)[count], int cols, uint32_t inbox,
                                                  Barrier delivered, Divisor blocks, int rank,
                                                  int warp) {
  constexpr int quad_bytes = warp_threads * sizeof(float4);  // eight columns of a warp's sums
  constexpr int message_bytes = count / 4 * quad_bytes;
  const int owned = blocks.divide(warp);
  const int owner = warp - owned * blocks.value();
  const int senders = blocks.value() - 1;
  const uint32_t messages = inbox + owned * senders * message_bytes + lane_index() * sizeof(float4);

  if (elect_one()) {
    delivered.init(1);
    fence_barrier_init();
  }
  __syncwarp();
  cluster_arrive_relaxed();
  cluster_wait();
  if (cols <= 0) return false;
  if (rank != owner) {
    const uint32_t target =
        in_block(messages + (rank < owner ? rank : rank - 1) * message_bytes, owner);
#pragma unroll
    for (int i = 0; i < count; i += 4) {
      if (2 * i >= cols) break;
      send_in_cluster(target + i / 4 * quad_bytes, {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]},
                      in_block(delivered.offset, owner));
    }
    return false;
  }

  if (elect_one()) delivered.arrive_expecting(senders * ceil_div(cols, 8) * quad_bytes);
  __syncwarp();
  delivered.wait_for_cluster(0);
  const auto* message = static_cast<const float4*>(__cvta_shared_to_generic(messages));
#pragma unroll 1
  for (int sender = 0; sender < senders; ++sender, message += count / 4 * warp_threads) {
#pragma unroll
    for (int i = 0; i < count; i += 4) {
      const float4 part = message[i / 4 * warp_threads];
      sums[i] += part.x;
      sums[i + 1] += part.y;
      sums[i + 2] += part.z;
      sums[i + 3] += part.w;
    }
  }
  return true;
}

}  // namespace gemm::hopper
