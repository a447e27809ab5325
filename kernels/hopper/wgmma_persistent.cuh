// One block stays on each SM and works through a queue of tiles. Its Loaders load the next tile
// while its Consumers compute this one, and finish the one before. Blocks of a cluster multicast
// the operands they share. It may start before the previous kernel ends, and waits for that before
// it touches an operand. Limited by the tensor cores and the power they draw.
#pragma once

#include "hopper/persistent_consumer.cuh"
#include "hopper/persistent_loader.cuh"
#include "hopper/pingpong_consumer.cuh"
#include "hopper/scale_loader.cuh"

namespace gemm::hopper {

template <class Tile>
inline constexpr int persistent_threads = (Tile::consumers + 1) * warpgroup_threads;

template <class Tile, class Loop, class Out, Stores stores>
__global__ void __launch_bounds__(persistent_threads<Tile>, 1)
    wgmma_persistent(const __grid_constant__ PersistentParams<Out> p) {
  constexpr bool trades = trades_registers(Tile::m, Tile::n);
  constexpr bool loads_scales = in_each_step(Loop::scale_use);
  using Scales = ScaleLoader<Tile, Loop, Out>;
  constexpr bool pingpong = stores == Stores::pingpong;
  constexpr int producer_registers = loads_scales ? 56 : Tile::consumers == 2 ? 40 : 32;
  constexpr int consumer_registers = loads_scales ? 224 : Tile::consumers == 2 ? 232 : 160;
  const int warp = warp_index();
  const uint32_t stages = aligned_shared_memory();
  const bool shares = p.sharers > 1;
  const auto ring_of = [&](int sharers) {
    return StageRing(stages + p.barrier_offset, p.stages, sharers,
                     sharers > 1 ? 0 : cluster_rank());
  };

  // Warps 4 to 7 set the ring up. Warps 0 and 1 open it, and wait for nobody else.
  constexpr int openers = 2 * warp_threads;
  const auto wait_for_ring = [&] {
    shares ? cluster_wait() : wait_at<persistent_threads<Tile> - openers>(ring_ready);
  };
  // This comes first in the code, where instructions arrive soonest. The masks tell ptxas the
  // numbers' range, which saves signed divisions.
  if (warp < 2) {
    if (shares) cluster_arrive_relaxed();
    open_ring<Tile>(p, ring_of(p.sharers), stages, warp & 1, [&] {
      shares ? cluster_wait() : wait_at<openers + warpgroup_threads>(ready_to_open);
    });
  } else {
    if (warp / 4 == 1) {
      if (elect_one()) {
        // Prefetching at the kernel's entry, or a map that is not used, delays the first load.
        const TileLoad& load = p.loads[warp & 1];
        if (warp < 6 || load.edge != INT32_MAX) prefetch_map(load.maps[warp / 2 & 1]);
        ring_of(p.sharers).template init<4>(2 + (loads_scales ? Scales::arrivals(p) : 0),
                                            pingpong ? 4 : Tile::consumers * 4, warp & 3);
      }
      __syncwarp();
      if (!shares) arrive_at<openers + warpgroup_threads>(ready_to_open);
    }
    if (shares) cluster_arrive_relaxed();
    wait_for_ring();
  }
  __syncwarp();
  // Otherwise each role waits as late as it can, with its set-up done and its instructions fetched.
  if (Loop::grouped || Loop::follows_scan) wait_for_previous_kernel();

  if (warp < 4) {
    if constexpr (trades) give_up_registers<producer_registers>();
    if constexpr (loads_scales) {
      if (warp < 2) Scales(p, ring_of(p.sharers)).run(warp == 1, may_split(stores));
    }
    if (warp < 2) return;
    Loader<Tile, Loop, stores, Out>(p, ring_of(p.sharers), stages, warp & 1).run();
  } else {
    if (warp == 4 && p.to.by_tma && elect_one()) prefetch_map(p.out_map);
    __syncwarp();
    if constexpr (trades) claim_registers<consumer_registers>();
    // With p.sharers, which would then be kept from the start, the largest tiles spill.
    std::conditional_t<pingpong, PingpongConsumer<Tile, Loop, Out>,
                       Consumer<Tile, Loop, stores, Out>>(p, ring_of(p.schedule.cluster.sharers()),
                                                          stages, (warp - 4) & 15)
        .run();
  }
}

}  // namespace gemm::hopper
