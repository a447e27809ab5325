// One block stays on each SM and works through a queue of tiles. Its Loaders load the next tile
// while its Consumers compute this one, and finish the one before. Blocks of a cluster multicast
// the operands they share. Limited by the tensor cores and the power they draw.
#pragma once

#include "hopper/persistent_consumer.cuh"
#include "hopper/persistent_loader.cuh"

namespace gemm::hopper {

template <class Tile>
inline constexpr int persistent_threads = (Tile::consumers + 1) * warpgroup_threads;

/// Every thread calls it once: it waits until the ring's barriers, and with multicast those of the
/// whole cluster, are ready.
template <class Tile>
__device__ __forceinline__ void meet(const ClusterShape& cluster) {
  if (cluster.sharers() == 1) return wait_at<persistent_threads<Tile>>(ring_ready);
  cluster_arrive_relaxed();
  cluster_wait();
}

template <class Tile, class Loop, class Out, Stores stores>
__global__ void __launch_bounds__(persistent_threads<Tile>, 1)
    wgmma_persistent(const __grid_constant__ PersistentParams<Out> p) {
  constexpr bool trades_registers = Tile::consumers >= 2 && Tile::n >= 128;
  if (threadIdx.x == 0) {
    prefetch_map(p.loads[0].map);
    prefetch_map(p.loads[1].map);
  }
  const int warp = warp_index();
  const uint32_t stages = aligned_shared_memory();
  const int sharers = p.schedule.cluster.sharers();
  const StageRing ring(stages + p.barrier_offset, p.stages, sharers,
                       sharers > 1 ? 0 : cluster_rank());

  // The masks tell ptxas the numbers' range, which saves signed divisions.
  if (warp < 4) {
    if constexpr (trades_registers) give_up_registers<Tile::consumers == 2 ? 40 : 32>();
    Loader<Tile, Loop, stores, Out> loader(p, ring, stages, warp & 3);
    meet<Tile>(p.schedule.cluster);
    loader.run();
  } else {
    if (warp < 8 && elect_one()) ring.init<4>(2, Tile::consumers * 4, warp - 4);
    __syncwarp();
    meet<Tile>(p.schedule.cluster);
    if (p.reduced) let_next_kernel_start();
    if (warp == 4 && p.to.by_tma && elect_one()) prefetch_map(p.out_map);
    if (const TileLoad& load = p.loads[warp % 2]; warp / 2 == 3 && load.edge != INT32_MAX) {
      if (elect_one()) prefetch_map(load.edge_map);
    }
    __syncwarp();
    if constexpr (trades_registers) claim_registers<Tile::consumers == 2 ? 232 : 160>();
    Consumer<Tile, Loop, stores, Out>(p, ring, stages, (warp - 4) & 15).run();
  }
}

}  // namespace gemm::hopper
